package scan

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/route"
)

var (
	healthy = mock.Prose(mock.English, 1, 600) + "\n" + mock.Prose(mock.Chinese, 2, 400) + "\n"
	loop    = strings.Repeat("好的，执行。\n", 500)
)

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func options(stdin string, stdout, stderr io.Writer) Options {
	return Options{
		Settings: check(route.GuardSettings(config.Default())), Steps: config.Default().Steps, Format: FormatAuto,
		Stdin: strings.NewReader(stdin), Stdout: stdout, Stderr: stderr,
	}
}

// scanJSON returns the results and the faults.
func scanJSON(t *testing.T, stdin string, paths ...string) ([]result, string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	opts := options(stdin, &stdout, &stderr)
	opts.JSON = true
	totals := check(Run(t.Context(), paths, opts))
	var results []result
	for line := range bytes.Lines(stdout.Bytes()) {
		results = append(results, result{})
		if err := json.Unmarshal(line, &results[len(results)-1]); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	if lines := strings.Count(stderr.String(), "\n") - strings.Count(stderr.String(), "scanning file"); totals.Faults != lines {
		t.Errorf("%d faults counted, but printed: %s", totals.Faults, &stderr)
	}
	return results, stderr.String()
}

func scanClean(t *testing.T, stdin string) []result {
	t.Helper()
	results, faults := scanJSON(t, stdin, Stdin)
	if faults != "" {
		t.Fatal(faults)
	}
	return results
}

// outline spells results as "reasoning text!", where ! is a cut.
func outline(results []result) string {
	var words []string
	for _, r := range results {
		words = append(words, r.Channel+map[bool]string{true: "!"}[r.cut()])
	}
	return strings.Join(words, " ")
}

func jsonLine(value any) string { return string(check(json.Marshal(value))) + "\n" }

func record(id any, channel, text string) string {
	return jsonLine(map[string]any{"id": id, "channel": channel, "text": text})
}

// inFrames packs each line into a zstd frame of its own, as DSH does with each batch.
func inFrames(lines string) string {
	encoder := check(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)))
	var frames []byte
	for line := range strings.Lines(lines) {
		frames = encoder.EncodeAll([]byte(line), frames)
	}
	return string(frames)
}

// captured is the stream that a client of the path would save.
func captured(path string, steps ...mock.Step) string {
	const body = `{"model":"m","stream":true,"max_tokens":256000,"input":"hi","messages":[{"role":"user","content":"hi"}]}`
	upstream := httptest.NewServer(mock.New(mock.Sequence(mock.Script(steps...))))
	defer upstream.Close()
	request := check(http.NewRequest(http.MethodPost, upstream.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer sk-made-up")
	response, err := upstream.Client().Do(request)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return string(check(io.ReadAll(response.Body)))
}

func makeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}
