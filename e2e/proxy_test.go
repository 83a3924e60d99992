//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"loopproxy/internal/mock"
)

// scene is a user whose clients reach a scripted upstream through loopproxy.
type scene struct {
	*user
	*upstream
	*proxy
}

// newScene starts all three. Settings are environment variables of the proxy.
func newScene(t *testing.T, script func(mock.Request) mock.Reply, settings ...string) scene {
	return sceneAround(startUpstream(t, script), settings...)
}

func sceneAround(upstream *upstream, settings ...string) scene {
	proxy := startProxy(upstream.t, upstream.url, settings)
	return scene{newUser(upstream.t, proxy.url), upstream, proxy}
}

// proxy is a running loopproxy process.
type proxy struct {
	t   *testing.T
	url string
}

func startProxy(t *testing.T, upstreamURL string, settings []string) *proxy {
	t.Helper()
	log := &proxyLog{listening: make(chan string, 1)}
	cmd := exec.Command(binary, "serve", "--listen", "127.0.0.1:0", "--upstream", upstreamURL)
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "LOOPPROXY_DRAIN_TIMEOUT=1s"}, settings...)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait(); close(exited) }()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := <-exited; err != nil {
			t.Errorf("loopproxy: %v", err)
		}
		log.check(t)
	})
	select {
	case url := <-log.listening:
		return &proxy{t: t, url: url}
	case err := <-exited:
		t.Fatalf("loopproxy did not start: %v", err)
	case <-time.After(patience):
		t.Fatal("loopproxy did not say where it listens")
	}
	return nil
}

// proxyLog collects the proxy's output and announces the address in it.
type proxyLog struct {
	text      strings.Builder
	announce  sync.Once
	listening chan string
}

var listeningLine = regexp.MustCompile(`"msg":"listening".*"url":"([^"]+)"`)

func (l *proxyLog) Write(p []byte) (int, error) {
	l.text.Write(p)
	if match := listeningLine.FindSubmatch(p); match != nil {
		l.announce.Do(func() { l.listening <- string(match[1]) })
	}
	return len(p), nil
}

// check looks for what must never be logged. Call it once the process has exited.
func (l *proxyLog) check(t *testing.T) {
	t.Logf("loopproxy's log:\n%s", &l.text)
	for _, secret := range []string{key, task, strings.TrimSpace(refrain), answer} {
		if strings.Contains(l.text.String(), secret) {
			t.Errorf("the log holds %q", secret)
		}
	}
}

// wantMetric checks the sum of a counter's series that have all the given labels, each as `name="value"`.
func (p *proxy) wantMetric(want int, name string, labels ...string) {
	p.t.Helper()
	response, err := http.Get(p.url + "/metrics")
	must(p.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(p.t, err)
	series := regexp.MustCompile(`(?m)^`+name+`(\{.*\})? (\d+)$`).FindAllStringSubmatch(string(page), -1)
	if series == nil {
		p.t.Fatalf("/metrics has no %s", name)
	}
	sum := 0
	for _, s := range series {
		if containsAll(s[1], labels) {
			value, err := strconv.Atoi(s[2])
			must(p.t, err)
			sum += value
		}
	}
	if sum != want {
		p.t.Errorf("%s%v is %d, want %d", name, labels, sum, want)
	}
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}
