//go:build unix

package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"loopproxy/internal/mock"
)

func (p *process) signal(t *testing.T, sig os.Signal) {
	t.Helper()
	if err := p.Process.Signal(sig); err != nil {
		t.Fatal(err)
	}
}

// onTerminal starts the process in the foreground of a new terminal, whose screen goes to its stdout.
func (p *process) onTerminal(t *testing.T) (keyboard io.Writer) {
	p.Stdout, p.Stderr = nil, nil
	tty := must(pty.Start(p.Cmd))
	t.Cleanup(func() { tty.Close() })
	go func() { _, _ = io.Copy(&p.stdout, tty) }() // it ends in an error when the terminal closes
	return tty
}

func TestServe_DrainLetsAnOpenStreamFinish(t *testing.T) {
	t.Parallel()
	resume := make(chan struct{})
	_, upstream := upstreamOf(t, mock.Script(mock.Say("One"), mock.Wait(resume), mock.Say("Two")))
	p, url, metricsURL := serving(t, upstream)
	probe := []string{"LOOPPROXY_METRICS_LISTEN=" + strings.TrimPrefix(metricsURL, "http://")}
	loopproxy(t, probe, "healthcheck", "--ready").expectExit(t, 0)
	if status, _ := fetch(metricsURL + "/models"); status != http.StatusNotFound {
		t.Errorf("the metrics listener must not proxy, but answered %d", status)
	}
	open := askPlainly(url)

	p.signal(t, syscall.SIGTERM)
	p.stderr.await(t, "draining")
	loopproxy(t, probe, "healthcheck").expectExit(t, 0)
	expectIn(t, &loopproxy(t, probe, "healthcheck", "--ready").expectExit(t, 1).stderr, "503")
	if status, _ := fetch(url + "/readyz"); status == http.StatusOK {
		t.Error("the proxy's own port is still ready")
	}

	close(resume)
	expectIn(t, must(open.rest()), "One", "Two", "[DONE]")
	p.expectExit(t, 0)
}

func TestServe_StreamThatOutlastsTheDrainIsBroken(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		timeout      string
		secondSignal bool
		code         int
	}{{timeout: "10ms"}, {timeout: "1h", secondSignal: true, code: 1}} {
		_, upstream := upstreamOf(t, mock.Script(mock.Think("Hmm"), mock.Stall()))
		p, url, _ := serving(t, upstream, "LOOPPROXY_DRAIN_TIMEOUT="+c.timeout)
		open := askPlainly(url)
		p.signal(t, syscall.SIGTERM)
		if p.stderr.await(t, "draining"); c.secondSignal {
			p.signal(t, syscall.SIGINT)
		}
		// Clients retry a broken connection, but take a clean end for the model's last word.
		if body, err := open.rest(); err == nil {
			t.Errorf("%+v: the stream ended cleanly: %s", c, body)
		}
		p.expectExit(t, c.code)
	}
}

func TestServe_ReloadAppliesOnlyGoodSettingsAndOnlyToNewStreams(t *testing.T) {
	t.Parallel()
	resume := make(chan struct{})
	_, upstream := upstreamOf(t, mock.Script(mock.Think("Hmm"), mock.Wait(resume), mock.ThinkForever(loopUnit)))
	const noRetries = "recovery: {max_retries: 0}\n"
	const errorEnding = `"finish_reason":"loop_detected"`
	file := tempFile(t, "c.yaml", noRetries)
	p, url, _ := serving(t, upstream, "LOOPPROXY_CONFIG="+file)
	open := askPlainly(url)

	writeFile(t, file, noRetries+"ending: error\nlimits: {cache_bytes: 1MiB}")
	p.stderr.await(t, "configuration reloaded") // with no signal
	expectIn(t, &p.stderr, `only after a restart","keys":["limits.cache_bytes"]`)
	close(resume)
	before := must(open.rest())
	expectIn(t, before, "[loopproxy", `"finish_reason":"stop"`)
	expectNotIn(t, before, errorEnding)
	expectIn(t, must(askPlainly(url).rest()), errorEnding)

	writeFile(t, file, noRetries+"ending: notice\nmode: of")
	p.signal(t, syscall.SIGHUP)
	p.stderr.await(t, `configuration refused.*mode \(file `)
	expectIn(t, must(askPlainly(url).rest()), errorEnding)
	loopproxy(t, []string{"LOOPPROXY_CONFIG=" + file}, "healthcheck", "--listen", strings.TrimPrefix(url, "http://")).expectExit(t, 0)

	writeFile(t, file, "fallback: {upstream: '"+url+"'}")
	p.signal(t, syscall.SIGHUP)
	p.stderr.await(t, "configuration refused.*own listen address")
}

func TestServe_HangupReloadsAnUnchangedConfiguration(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	p, _, _ := serving(t, upstream)
	p.signal(t, syscall.SIGHUP)
	p.stderr.await(t, "configuration reloaded")
}

func TestServe_ShowsTheStatusLinkOnATerminal(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	p := loopproxy(t, nil, "serve", "--listen=127.0.0.1:0", "--upstream="+upstream)
	keyboard := p.onTerminal(t)
	if status, _ := fetch(p.stdout.await(t, `(http://\S+#token=\S+)\s`)); status != http.StatusOK {
		t.Errorf("the status page answered %d", status)
	}
	must(io.WriteString(keyboard, "\x03"))
	p.expectExit(t, 0)
}

func TestServe_ReloadNeverFallsBackOnTheDefaultUpstream(t *testing.T) {
	t.Parallel()
	first, firstURL := upstreamOf(t, mock.Script(mock.Say("One")))
	_, secondURL := upstreamOf(t, mock.Script(mock.Say("Two")))
	file := tempFile(t, "c.yaml", "upstream: "+firstURL)
	// Should a reload be taken after all, the request still stays on this machine.
	p := loopproxy(t, []string{"HTTPS_PROXY=" + firstURL}, "--listen=127.0.0.1:0", "--config="+file).start(t)
	url := p.stderr.await(t, `"msg":"listening","url":"(.*?)"`)
	for content, refusal := range map[string]string{
		"":              "has no settings any more",
		"mode: observe": "would go to https://api.deepseek.com",
		"upstream: " + secondURL + "\nroutes: [{models: a, key_env: ABSENT}]": `routes\[0\].key_env.*ABSENT is unset`,
	} {
		writeFile(t, file, content)
		p.signal(t, syscall.SIGHUP)
		p.stderr.await(t, "configuration refused.*"+refusal)
		expectIn(t, must(askPlainly(url).rest()), "One")
	}
	if n := len(first.Requests()); n != 3 {
		t.Errorf("the first upstream got %d requests", n)
	}
	writeFile(t, file, "upstream: "+secondURL)
	p.stderr.await(t, "upstreams have changed.*"+firstURL+".*"+secondURL)
	expectIn(t, must(askPlainly(url).rest()), "Two")
}

func TestServe_NeedsTheKeysOfItsRoutes(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	flags := []string{"--listen=127.0.0.1:0", "--upstream=" + upstream, "--config=" + tempFile(t, "c.yaml", "routes: [{models: q*, key_env: ABSENT}]")}
	expectIn(t, &loopproxy(t, nil, flags...).expectExit(t, 2).stderr, "routes[0].key_env", "ABSENT")
	p := loopproxy(t, nil, append([]string{"config", "--model=Qwen/Qwen3"}, flags...)...).expectExit(t, 0)
	expectIn(t, &p.stdout, "takes routes[0]")
	expectIn(t, &p.stderr, "ABSENT is unset")
}

func TestServe_TakesTheStatusTokenFromItsVariable(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	p := loopproxy(t, []string{"LOOPPROXY_STATUS_TOKEN_ENV=PAGE", "PAGE=made-up-token-for-the-page"}, "--listen=127.0.0.1:0", "--upstream="+upstream)
	p.onTerminal(t)
	page := p.stdout.await(t, `Status page +(http://\S+)\s`)
	expectNotIn(t, &p.stdout, "made-up-token")
	for token, want := range map[string]int{"made-up-token-for-the-page": http.StatusOK, "another": http.StatusForbidden, "": http.StatusForbidden} {
		request := must(http.NewRequest(http.MethodGet, page+"excerpts", nil))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("the token %q got %d", token, response.StatusCode)
		}
	}
}
