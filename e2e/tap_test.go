//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"sync"
	"time"
)

// A tap keeps all that loopproxy sends to a client, headers included.
type tap struct {
	mu   sync.Mutex
	sent bytes.Buffer
}

// tapped puts a tap between the scene's user and its proxy.
func (s scene) tapped() *tap {
	target, err := url.Parse(s.proxy.url)
	must(s.user.t, err)
	wire := &tap{}
	relay := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if r.Out.Body != nil { // the server closes it at the response's first byte, which may come before its end is read
				body, _ := io.ReadAll(r.Out.Body) // a short one fails the request
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
		},
		ErrorLog: log.New(io.Discard, "", 0), // connections are broken on purpose
		ModifyResponse: func(r *http.Response) error {
			r.Body = struct {
				io.Reader
				io.Closer
			}{io.TeeReader(r.Body, wire), r.Body}
			return r.Header.Write(wire)
		},
	})
	s.user.t.Cleanup(relay.Close)
	s.baseURL = relay.URL
	return wire
}

func (w *tap) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent.Write(p)
}

func (w *tap) saw(pattern string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return regexp.MustCompile(pattern).Match(w.sent.Bytes())
}

// await returns once the pattern has been sent, or the time is up.
func (w *tap) await(pattern string, within time.Duration) {
	for deadline := time.Now().Add(within); !w.saw(pattern) && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
}

// wantReceipt checks that the client was told an outcome: in a stream by the comment, and else by the header.
func (s scene) wantReceipt(wire *tap, c client, outcome string) {
	s.user.t.Helper()
	pattern := `(?m)^: loopproxy \{.*"outcome":"` + outcome + `"`
	if c.whole {
		pattern = `(?m)^X-Loopproxy-Outcome: ` + outcome
	}
	if !wire.saw(pattern) {
		s.user.t.Errorf("the client got no receipt that says %s", outcome)
	}
}
