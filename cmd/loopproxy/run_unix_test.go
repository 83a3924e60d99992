//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"loopproxy/internal/mock"
)

func init() {
	roles["as-client"] = func() {
		base := os.Getenv("DEEPSEEK_BASE_URL")
		fmt.Printf("base %s\n%s", base, must(askPlainly(base).rest()))
	}
	roles["as-listener"] = func() {
		signals := make(chan os.Signal, 8)
		signal.Notify(signals, syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR1)
		fmt.Println("ready")
		for sig := range signals {
			fmt.Println("got", sig)
		}
	}
}

func running(t *testing.T, base, role string, flags ...string) *process {
	args := append(append([]string{"run"}, flags...), "--", must(os.Executable()), role)
	return loopproxy(t, []string{"DEEPSEEK_BASE_URL=" + base}, args...)
}

func TestRun_GuardsTheCommandAndKeepsItsScreenClean(t *testing.T) {
	t.Parallel()
	upstream, origin := upstreamOf(t, mock.Script(mock.ThinkForever(loopUnit)), mock.Script(mock.Say("Done")))
	log := tempFile(t, "log", "earlier\n")
	p := running(t, origin+"/v1/", "as-client", "--log-file", log)
	// That port is taken, and run must not want it.
	p.Env = append(p.Env, "LOOPPROXY_LISTEN="+strings.TrimPrefix(origin, "http://"))
	p.expectExit(t, 0)

	if base := p.stdout.await(t, `base (\S+)`); strings.HasPrefix(base, origin) || !strings.HasSuffix(base, "/v1") {
		t.Errorf("the command was given %s", base)
	}
	expectIn(t, &p.stdout, "Done")
	requests := upstream.Requests()
	if path := requests[len(requests)-1].Path; path != "/v1/chat/completions" {
		t.Errorf("the upstream was asked for %s", path)
	}
	if want := "loopproxy: 1 model request: 1 guarded, 1 cut, 1 recovered, 0 failed.\n"; p.stderr.String() != want {
		t.Errorf("got %q, want only %q", &p.stderr, want)
	}
	expectIn(t, string(must(os.ReadFile(log))), "earlier\n", `"msg":"trip"`)
}

func TestRun_DoesNotChainToAnotherLoopproxy(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script(mock.Say("Done")))
	_, url, _ := serving(t, upstream)
	p := running(t, url+"/v1", "as-client").expectExit(t, 0)
	expectIn(t, &p.stdout, "base "+url+"/v1\n", "Done")
	expectIn(t, &p.stderr, "already names a loopproxy")

	p = running(t, url, "as-client", "--upstream", upstream).expectExit(t, 0)
	expectIn(t, &p.stderr, "1 guarded, 0 cut")
}

func TestRun_FlagsCountBesideARunningProxy(t *testing.T) {
	t.Parallel()
	upstream, origin := upstreamOf(t, mock.Script(mock.Think(strings.Repeat(loopUnit, 200)), mock.Say("Done")))
	_, url, _ := serving(t, origin)
	p := running(t, url, "as-client", "--mode", "observe").expectExit(t, 0)
	expectIn(t, &p.stdout, "Done")
	expectIn(t, &p.stderr, "1 guarded, 1 trip seen but not cut (mode observe), 0 failed.")
	if got := len(upstream.Requests()); got != 1 {
		t.Errorf("the upstream got %d requests, want 1", got)
	}

	_, url, _ = serving(t, origin, "LOOPPROXY_ALLOW_OVERRIDE=false")
	expectIn(t, &running(t, url, "as-client", "--mode", "observe").expectExit(t, 2).stderr, "allow_override")
}

func TestRun_CountsAFailure(t *testing.T) {
	t.Parallel()
	_, origin := upstreamOf(t, mock.Failure(401, "no"))
	expectIn(t, &running(t, origin, "as-client").expectExit(t, 0).stderr, "1 model request: ", "0 cut, 0 recovered, 1 failed.")
}

func TestRun_ListensWhereItIsTold(t *testing.T) {
	t.Parallel()
	_, origin := upstreamOf(t, mock.Script(mock.Say("Done")))
	address := unusedAddress()
	expectIn(t, &running(t, origin, "as-client", "--listen", address).expectExit(t, 0).stdout, "base http://"+address+"\n")
}

func TestRun_KeepsOurSecretsFromTheCommand(t *testing.T) {
	t.Parallel()
	_, origin := upstreamOf(t, mock.Script())
	file := tempFile(t, "c.yaml", fmt.Sprintf("routes:\n- {models: [a], upstream: %[1]q, key_env: OURS}\n- {models: [b], upstream: %[1]q, key_env: DEEPSEEK_API_KEY}", origin))
	environ := []string{"DEEPSEEK_BASE_URL=" + origin, "DEEPSEEK_API_KEY=shared", "OURS=sk-marker", "LOOPPROXY_FALLBACK_KEY=sk-marker", "LOOPPROXY_STATUS_TOKEN=sk-marker"}
	p := loopproxy(t, environ, "run", "--config", file, "/usr/bin/env").expectExit(t, 0)
	expectIn(t, &p.stdout, "DEEPSEEK_API_KEY=shared")
	expectNotIn(t, &p.stdout, "sk-marker")
}

func TestRun_SendsNoKeyOfOursToTheCommandsHost(t *testing.T) {
	t.Parallel()
	_, ours := upstreamOf(t, mock.Script())
	_, theirs := upstreamOf(t, mock.Script())
	file := tempFile(t, "c.yaml", "upstream: "+ours+"\nroutes: [{models: ['*'], key_env: OURS}]")
	run := func(base string) *process {
		return loopproxy(t, []string{"DEEPSEEK_BASE_URL=" + base, "OURS=sk-marker"}, "run", "--config", file, "/usr/bin/env")
	}
	expectIn(t, &run(theirs).expectExit(t, 2).stderr, "the key in OURS")
	run(ours+"/v1").expectExit(t, 0)
}

func TestRun_AFallbackModelGetsTheCommandsKeyAtTheCommandsHost(t *testing.T) {
	t.Parallel()
	loop := mock.Script(mock.ThinkForever(loopUnit))
	upstream, origin := upstreamOf(t, loop, loop, mock.Script(mock.Say("Done")))
	p := running(t, origin, "as-client")
	p.Env = append(p.Env, "LOOPPROXY_FALLBACK_MODEL=spare", "LOOPPROXY_FALLBACK_KEY=sk-marker")
	expectIn(t, &p.expectExit(t, 0).stdout, "Done")
	requests := upstream.Requests()
	last := requests[len(requests)-1]
	expectIn(t, string(last.Body), `"spare"`)
	expectIn(t, last.Header, "sk-made-up")
	expectNotIn(t, last.Header, "sk-marker")
}

func TestRun_DoesNotOutrankADotenvInSilence(t *testing.T) {
	t.Parallel()
	_, ours := upstreamOf(t, mock.Script())
	_, gateway := upstreamOf(t, mock.Script())
	file, dotenv := tempFile(t, "c.yaml", "upstream: "+ours), tempFile(t, ".env", "DEEPSEEK_BASE_URL="+gateway)
	run := func(environ ...string) *process {
		p := loopproxy(t, environ, "run", "--config", file, "/usr/bin/env")
		p.Dir = filepath.Dir(dotenv)
		return p
	}
	expectIn(t, &run().expectExit(t, 2).stderr, ".env sets DEEPSEEK_BASE_URL")
	run("DEEPSEEK_BASE_URL="+gateway).expectExit(t, 0)
	run("LOOPPROXY_UPSTREAM="+ours).expectExit(t, 0)
}

func TestRun_PassesOnInputArgumentsAndExitCode(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	environ := []string{"LOOPPROXY_UPSTREAM=" + upstream, "http_proxy=" + upstream, "NO_PROXY=a.test"}
	p := loopproxy(t, environ, "run", "/bin/sh", "-c", `read line; echo "$line $0 $no_proxy"; exit 42`, "--mode")
	p.Stdin = strings.NewReader("typed\n")
	p.expectExit(t, 42)
	expectIn(t, &p.stdout, "typed --mode a.test,127.0.0.1\n")
	expectIn(t, &p.stderr, "no request came through", "DEEPSEEK_BASE_URL")

	expectIn(t, &loopproxy(t, environ, "run", "no-such-command").expectExit(t, 127).stderr, "no-such-command")
	loopproxy(t, environ, "run", tempFile(t, "not-executable", "")).expectExit(t, 126)
	refused := running(t, "https://me:sk-marker@a.test", "as-client").expectExit(t, 2)
	expectIn(t, &refused.stderr, "DEEPSEEK_BASE_URL must not hold")
	expectNotIn(t, &refused.stderr, "sk-marker")
}

func TestRun_RelaysSignals(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	p := running(t, upstream, "as-listener")
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal of whoever runs the tests
	p.start(t).stdout.await(t, "ready")
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR1} {
		if !signal.Ignored(sig) { // as under nohup
			p.signal(t, sig)
			p.stdout.await(t, "got "+sig.String())
		}
	}
	p.signal(t, syscall.SIGTERM)
	p.expectExit(t, 128+int(syscall.SIGTERM))
}

func TestRun_OneCtrlCIsOneInterrupt(t *testing.T) {
	t.Parallel()
	_, upstream := upstreamOf(t, mock.Script())
	p := running(t, upstream, "as-listener")
	keyboard := p.onTerminal(t)
	p.stdout.await(t, `(?s)#token=.*ready`)
	const presses = 5
	for i := 1; i <= presses; i++ {
		must(io.WriteString(keyboard, "\x03"))
		p.stdout.await(t, fmt.Sprintf(`(?s)(got interrupt.*){%d}`, i))
		// Signals are relayed in order, so a second interrupt would arrive before this one.
		p.signal(t, syscall.SIGUSR1)
		p.stdout.await(t, fmt.Sprintf(`(?s)(got user.*){%d}`, i))
	}
	if got := strings.Count(p.stdout.String(), "got interrupt"); got != presses {
		t.Errorf("%d presses gave %d interrupts", presses, got)
	}
	p.signal(t, syscall.SIGTERM)
	p.expectExit(t, 128+int(syscall.SIGTERM))
}
