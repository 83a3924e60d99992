package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

const loopUnit = "好的，执行。"

func TestCommands_OutputAndExitCode(t *testing.T) {
	t.Parallel()
	healthy := tempFile(t, "healthy.txt", mock.Prose(mock.English, 1, 2000))
	stutter := tempFile(t, "stutter.txt", mock.Prose(mock.English, 1, 200)+strings.Repeat("Wait, ", 5))
	looping := tempFile(t, "loop.txt", strings.Repeat(loopUnit, 1000))
	capped := tempFile(t, "c.yaml", "fuses: {hard_cap_chars: 100}")
	for _, c := range []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{args: []string{"version"}, stdout: "loopproxy "},
		{args: []string{"completion", "zsh"}, stdout: "#compdef loopproxy"},
		{args: []string{"__complete", "scan", "--sensitivity", ""}, stdout: "low\nnormal\nhigh\n"},
		{args: []string{"sacn"}, code: 2, stderr: "loopproxy: scan"},
		{args: []string{"--port=1"}, code: 2, stderr: "unknown flag: --port; see 'loopproxy --help'"},
		{args: []string{"serve", "--mode=on"}, code: 2, stderr: `mode (flag --mode): "on" is not one of`},
		{args: []string{"config", "--mode=observe"}, stdout: "# flag --mode"},
		{args: []string{"config", "--upstream=http://localhost:8787"}, code: 2, stderr: "own listen address"},
		{args: []string{"run"}, code: 2, stderr: "run needs a command"},
		{args: []string{"scan"}, code: 2, stderr: "scan needs a file"},
		{args: []string{"scan", healthy, stutter}, stdout: "No loops found."},
		{args: []string{"scan", looping}, code: 1, stdout: loopUnit + loopUnit},
		{args: []string{"scan", "--preset=strict", stutter}, code: 1, stdout: "would have cut 1 passage"},
		{args: []string{"scan", "--config", capped, healthy}, code: 1, stdout: "hard-cap"},
		{args: []string{"scan", "absent.txt", looping}, code: 2, stdout: "would have cut 1 passage", stderr: "absent.txt: "},
		{args: []string{"scan", "--format=csv", healthy}, code: 2, stderr: `unknown format "csv"`},
	} {
		p := loopproxy(t, nil, c.args...).expectExit(t, c.code)
		expectIn(t, &p.stdout, c.stdout)
		expectIn(t, &p.stderr, c.stderr)
	}
}

func TestServe_RefusesWhatItCannotUse(t *testing.T) {
	t.Parallel()
	_, taken := upstreamOf(t, mock.Script())
	free := []string{"LOOPPROXY_LISTEN=127.0.0.1:0", "LOOPPROXY_UPSTREAM=" + taken}
	p := loopproxy(t, free, "--metrics-listen", strings.TrimPrefix(taken, "http://")).expectExit(t, 2)
	expectIn(t, &p.stderr, "metrics_listen (flag --metrics-listen): ")
	p = loopproxy(t, append(free, "LOOPPROXY_CAPTURE_DIR="+tempFile(t, "file", ""))).expectExit(t, 2)
	expectIn(t, &p.stderr, "capture_dir (variable LOOPPROXY_CAPTURE_DIR): cannot be written")
}

func TestServe_SavesACutThatScanReads(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script(mock.ThinkForever(loopUnit)), mock.Script(mock.Say("Done")))
	dir := filepath.Join(t.TempDir(), "cuts")
	p, url, _ := serving(t, upstream, "LOOPPROXY_CAPTURE_DIR="+dir, "DSH_MAX_THINKING_CHARS=120000")
	expectIn(t, must(askPlainly(url).rest()), "Done")
	p.stderr.await(t, "saved the cut attempt")
	expectIn(t, &p.stderr, "DSH_MAX_THINKING_CHARS sets fuses.max_thinking_chars to 120000")
	rule := p.stderr.await(t, `"rule":"(.+?)"`)
	expectIn(t, &loopproxy(t, nil, "scan", dir).expectExit(t, 1).stdout, rule+" in reasoning")
}

func TestServe_PublishesNoKeyAndNoText(t *testing.T) {
	t.Parallel()
	const marker = "XQZMARK"
	_, upstream := upstreamOf(t, mock.Script(mock.ThinkForever(marker+" again. ")), mock.Failure(500, marker),
		mock.Script(mock.Say(marker), mock.Raw("data: "+marker+"\n\n"), mock.ErrorFrame(marker)))
	environ := []string{
		"LOOPPROXY_LOG_LEVEL=debug", "LOOPPROXY_FALLBACK_KEY=sk-" + marker, "DEEPSEEK_API_KEY=sk-" + marker,
		"LOOPPROXY_FALLBACK_UPSTREAM=" + upstream, "LOOPPROXY_CAPTURE_DIR=" + t.TempDir(),
	}
	p, url, metricsURL := serving(t, upstream, environ...)
	for range 2 {
		_, _ = ask(url, "sk-"+marker, marker).rest() // a retry that fails may break the connection
	}
	fetch(url + "/files/" + marker + "?key=" + marker)
	p.stderr.await(t, `"msg":"trip"`)
	_, metrics := fetch(metricsURL + "/metrics")
	expectIn(t, metrics, "loopproxy_trips_total")
	_ = p.Process.Signal(os.Kill) // only so that the log is complete
	_ = p.Wait()

	settings := loopproxy(t, environ, "config").expectExit(t, 0)
	refusal := loopproxy(t, environ, "--upstream=https://me:"+marker+"@a.test").expectExit(t, 2)
	for _, output := range []any{metrics, &p.stderr, &p.stdout, &settings.stdout, &settings.stderr, &refusal.stderr} {
		expectNotIn(t, output, marker)
	}
	expectNotIn(t, &p.stderr, "token=")
}

func TestServe_SaysThatRequestsGetAQuarterOfAMemoryLimit(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	p, _, _ := serving(t, upstream, "GOMEMLIMIT=256MiB")
	p.stderr.await(t, `only a quarter of it","memory_limit":"256 MiB"`)
}
