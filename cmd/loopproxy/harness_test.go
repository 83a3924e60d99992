package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"loopproxy/internal/mock"
)

// patience is only ever used up by a test that is failing.
const patience = time.Minute

// roles are the programs that the test binary becomes when its first argument names one.
var roles = map[string]func(){"as-loopproxy": main}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		role := roles[os.Args[1]]
		os.Args = os.Args[1:]
		role()
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A transcript collects a process's output and lets a test wait for some of it.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

// await returns the pattern's last group, once it matches.
func (tr *transcript) await(t *testing.T, pattern string) string {
	t.Helper()
	expr := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if match := expr.FindStringSubmatch(tr.String()); match != nil {
			return match[len(match)-1]
		}
	}
	t.Fatalf("%q never appeared in:\n%s", pattern, tr)
	return ""
}

// A process is the real program, from main on, in a process of its own and with only the given environment.
type process struct {
	*exec.Cmd
	stdout, stderr transcript
}

func loopproxy(t *testing.T, environ []string, args ...string) *process {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{Cmd: exec.CommandContext(ctx, must(os.Executable()), append([]string{"as-loopproxy"}, args...)...)}
	p.Env = append([]string{"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}, environ...)
	p.Stdout, p.Stderr, p.WaitDelay = &p.stdout, &p.stderr, time.Second
	t.Cleanup(func() {
		cancel()
		_ = p.Wait() // most have been waited for
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			t.Error(&p.stderr)
		}
	})
	return p
}

func (p *process) start(t *testing.T) *process {
	t.Helper()
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// expectExit starts the process if need be, and waits for it.
func (p *process) expectExit(t *testing.T, code int) *process {
	t.Helper()
	if p.Process == nil {
		p.start(t)
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		t.Fatalf("%v: want exit code %d, got %v\n%s%s", p.Args[2:], code, err, &p.stdout, &p.stderr)
	}
	return p
}

// serving starts a proxy on free ports and returns its two URLs.
func serving(t *testing.T, upstream string, environ ...string) (p *process, url, metricsURL string) {
	t.Helper()
	p = loopproxy(t, environ, "--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", "--upstream="+upstream).start(t)
	return p, p.stderr.await(t, `"msg":"listening","url":"(.*?)"`), p.stderr.await(t, `"metrics_url":"(.*?)"`)
}

func upstreamOf(t *testing.T, replies ...mock.Reply) (*mock.Server, string) {
	script := mock.Sequence(replies...)
	upstream := mock.New(func(r mock.Request) mock.Reply {
		if r.Dialect == "" {
			return mock.Failure(http.StatusNotFound, "no such path")
		}
		return script(r)
	})
	listener := httptest.NewServer(upstream)
	t.Cleanup(listener.Close)
	return upstream, listener.URL
}

// A stream is a chat answer whose headers have arrived.
type stream struct{ body io.ReadCloser }

func ask(baseURL, key, prompt string) stream {
	body := fmt.Sprintf(`{"model":"deepseek-v4-flash","stream":true,"messages":[{"role":"user","content":%q}]}`, prompt)
	request := must(http.NewRequest(http.MethodPost, baseURL+"/chat/completions", strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	return stream{must(http.DefaultClient.Do(request)).Body} //nolint:bodyclose // rest closes it
}

func askPlainly(baseURL string) stream { return ask(baseURL, "sk-made-up", "Hello") }

func (s stream) rest() (string, error) {
	defer s.body.Close()
	body, err := io.ReadAll(s.body)
	return string(body), err
}

func fetch(url string) (status int, body string) {
	response, err := http.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	return writeFile(t, filepath.Join(t.TempDir(), name), content)
}

func expectIn(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if whole := fmt.Sprint(text); !strings.Contains(whole, part) {
			t.Errorf("%q is missing from:\n%s", part, whole[max(0, len(whole)-3000):])
		}
	}
}

func expectNotIn(t *testing.T, text any, part string) {
	t.Helper()
	for line := range strings.Lines(fmt.Sprint(text)) {
		if strings.Contains(line, part) {
			t.Errorf("%q is in: %s", part, line)
			return
		}
	}
}
