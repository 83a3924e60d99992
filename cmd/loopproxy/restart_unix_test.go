//go:build unix

package main

import (
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"loopproxy/internal/mock"
)

// A supervisor starts its own executable again, which here is the test binary.
func init() {
	roles["serve"] = func() {
		os.Args = append([]string{"loopproxy"}, os.Args...)
		main()
	}
}

// A site is a proxy's two fixed ports, with an upstream whose first answer stays open until it is told to finish.
type site struct {
	url, metricsURL string
	flags           []string
	resume          chan struct{}
}

func newSite(t *testing.T) site {
	s := site{resume: make(chan struct{})}
	_, upstream := upstreamOf(t, mock.Script(mock.Say("One"), mock.Wait(s.resume), mock.Say("Two")), mock.Script(mock.Say("New")))
	listen, metrics := reservePort(t), reservePort(t)
	s.url, s.metricsURL = "http://"+listen, "http://"+metrics
	s.flags = []string{"--listen=" + listen, "--metrics-listen=" + metrics, "--upstream=" + upstream}
	return s
}

// reservePort returns an address that can be listened on, but that the system gives to nobody who asks for any
// port: a connection that was accepted there stays open.
func reservePort(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	client := must(net.Dial("tcp", listener.Addr().String()))
	server := must(listener.Accept())
	t.Cleanup(func() { client.Close(); server.Close() })
	return listener.Addr().String()
}

func (s site) start(t *testing.T, command string) *process {
	t.Helper()
	p := loopproxy(t, nil, append([]string{command}, s.flags...)...).start(t)
	p.stderr.await(t, `"msg":"listening"`)
	return p
}

func (s site) finish(t *testing.T, open stream) {
	t.Helper()
	close(s.resume)
	expectIn(t, must(open.rest()), "One", "Two", "[DONE]")
}

func awaitReady(t *testing.T, url string) {
	t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if status, _ := fetch(url + "/readyz"); status == http.StatusOK {
			return
		}
	}
	t.Fatalf("%s never became ready", url)
}

func TestRestart_SuccessorServesWhileAnOpenStreamFinishes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command string
		signal  os.Signal
	}{
		"by hand":               {"serve", syscall.SIGTERM},
		"as systemd restarts":   {"supervise", syscall.SIGINT},
		"the supervisor killed": {"supervise", syscall.SIGKILL},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			old := s.start(t, c.command)
			open := askPlainly(s.url)

			old.signal(t, c.signal)
			old.stderr.await(t, "draining")
			s.start(t, c.command)
			awaitReady(t, s.metricsURL)
			expectIn(t, must(askPlainly(s.url).rest()), "New")

			s.finish(t, open)
			old.stderr.await(t, `"msg":"stopped"`)
		})
	}
}

func TestRestart_ASecondProxyIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start(t, "serve")
	samePort := loopproxy(t, nil, append([]string{"supervise"}, s.flags...)...).start(t)
	sameMetrics := loopproxy(t, nil, append(s.flags, "--listen=127.0.0.1:0")...).start(t)
	expectIn(t, &samePort.expectExit(t, 2).stderr, "listen (flag --listen)", strings.TrimPrefix(s.url, "http://"))
	expectIn(t, &sameMetrics.expectExit(t, 2).stderr, "metrics_listen (flag --metrics-listen)")
	awaitReady(t, s.url)
}

func TestSupervise_LeavesAtOnceForARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.start(t, "supervise")
	open := askPlainly(s.url)
	p.signal(t, syscall.SIGINT)
	// Not p.Wait, which would close the pipe of the proxy's log.
	if state := must(p.Process.Wait()); !state.Success() {
		t.Errorf("the supervisor ended by %v", state)
	}
	s.finish(t, open)
	p.stderr.await(t, `"msg":"stopped"`)
}

func TestSupervise_ReloadsAndWaitsForAStop(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := s.start(t, "supervise")
	open := askPlainly(s.url)
	p.signal(t, syscall.SIGTERM)
	p.stderr.await(t, "draining")
	s.finish(t, open)
	expectIn(t, &p.expectExit(t, 0).stderr, `"msg":"stopped"`)

	p = s.start(t, "supervise")
	p.signal(t, syscall.SIGHUP)
	p.stderr.await(t, "configuration reloaded")
}
