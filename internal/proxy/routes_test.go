package proxy_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/proxy"
)

// ownError fails unless the reply is an error of the proxy's, in the dialect's shape.
func (p *reply) ownError(status int, causes ...string) {
	t := p.r.t
	t.Helper()
	equal(t, "status of "+p.body, p.status, status)
	contains(t, "content type", p.header.Get("Content-Type"), "application/json")
	contains(t, "message", gjson.Get(p.body, "error.message").Str, append(causes, "loopproxy")...)
	require(t, gjson.Get(p.body, "error.type").Str != "" && (gjson.Get(p.body, "type").Str == "error") == (p.r.name == mock.Messages), "wrong shape: %s", p.body)
}

func TestModelCallsAreGuardedUnderAnyPrefix(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, fast(mock.ThinkForever(unit))).configure(noRetries, func(c *config.Config) { c.MessagesPrefix = "" })
		for _, path := range []string{s.path, "/" + s.path, "/beta" + s.path, "/a/../b" + s.path, s.path + "?beta=true&q=a%2Fb;c"} {
			r.fetch(http.MethodPost, path, s.request()).answer().explanation(t)
			equal(t, "path", strings.TrimSuffix(r.last().Path+"?"+r.last().Query, "?"), path)
		}
	})
}

func TestPathsReachTheUpstream(t *testing.T) {
	t.Parallel()
	anthropic := []string{"Anthropic-Version", "2023-06-01"}
	for _, c := range []struct {
		base, method, path string
		header             []string
		want               string
	}{
		{method: "POST", path: "/v1/messages", want: "/anthropic/v1/messages"},
		{method: "POST", path: "/v1/messages/count_tokens", want: "/anthropic/v1/messages/count_tokens"},
		{method: "POST", path: "/anthropic/v1/messages"},
		{method: "GET", path: "/v1/files/f1", header: anthropic, want: "/anthropic/v1/files/f1"},
		{method: "DELETE", path: "/v1/files/f1"},
		{method: "POST", path: "/v1/tools/search", header: anthropic},
		{method: "GET", path: "//models/"},
		{method: "GET", path: "/chat/completions"},
		{method: "HEAD", path: "/api/hello"},
		{method: "POST", path: "/"},
		{method: "PROPFIND", path: "/metrics/x"},
		{base: "/api/", method: "POST", path: "/chat/completions", want: "/api/chat/completions"},
		{base: "/api/v1", method: "GET", path: "/models", want: "/api/v1/models"},
		{base: "/api/v1", method: "POST", path: "/v1/responses", want: "/api/v1/responses"},
		{base: "/anthropic", method: "POST", path: "/v1/messages", want: "/anthropic/v1/messages"},
	} {
		t.Run(c.base+" "+c.method+" "+c.path, func(t *testing.T) {
			r := chatStream.start(t, mock.Reply{Status: http.StatusAccepted}).configure(func(cfg *config.Config) { cfg.Upstream += c.base })
			r.upstream.Lenient = true
			equal(t, "status", r.fetch(c.method, c.path, chatStream.request(), c.header...).status, http.StatusAccepted)
			equal(t, "request", r.last().Method+" "+r.last().Path, c.method+" "+cmp.Or(c.want, c.path))
		})
	}
}

func TestOurOwnRoutesStayHere(t *testing.T) {
	t.Parallel()
	own := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	r := chatStream.startWith(t, setup{options: proxy.Options{Own: own}}, goodAnswer)
	for _, path := range []string{"/", "/metrics", "/healthz", "/readyz", "/loopproxy", "/loopproxy/", "/loopproxy/events"} {
		equal(t, "status of "+path, r.fetch(http.MethodGet, path, "").status, http.StatusTeapot)
	}
	r.attempts(0)
}

func TestHeadersPassBothWays(t *testing.T) {
	endToEnd := []string{
		"X-Api-Key", "key", "X-Dsh-Auth-Token", "token", "User-Agent", "deepseek-harness/1", "Anthropic-Beta", "a,b",
		"X-Deepseek-Harness-Session-Id", "session-1", "X-Forwarded-For", "192.0.2.1", "Forwarded", "for=192.0.2.1",
	}
	ours := []string{"X-Loopproxy-Mode", "enforce", "Connection", "X-Hop", "X-Hop", "1", "Proxy-Authorization", "secret"}
	everyStyle(t, func(t *testing.T, s style) {
		answer := goodAnswer
		answer.Header = http.Header{"X-Request-Id": {"r1"}, "Set-Cookie": {"a=1", "b=2"}}
		r := s.start(t, answer)
		for path, encoding := range map[string]string{s.path: "identity", "/files": "br, zstd"} {
			answer.Body = map[string]string{"/files": "{}"}[path]
			r.upstream.script(answer)
			got := r.fetch(http.MethodPost, path, s.request(), append(append([]string{"Accept-Encoding", "br, zstd"}, endToEnd...), ours...)...)
			sent := r.last().Header
			for i := 0; i < len(endToEnd); i += 2 {
				equal(t, path+" "+endToEnd[i], sent.Values(endToEnd[i]), endToEnd[i+1:i+2])
			}
			for i := 0; i < len(ours); i += 2 {
				equal(t, path+" "+ours[i], sent.Get(ours[i]), "")
			}
			equal(t, "request headers", []string{sent.Get("Authorization"), sent.Get("Accept-Encoding")}, []string{"Bearer " + clientKey, encoding})
			equal(t, "response headers", append(got.header["X-Request-Id"], got.header["Set-Cookie"]...), []string{"r1", "a=1", "b=2"})
		}
	})
}

func TestOtherRoutesStreamThroughUnread(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, mock.Reply{Body: longLoop}).configure(func(c *config.Config) { c.Limits.RequestBytes = 1000 })
	upload := strings.Repeat("\x00\xff", 200_000)
	got := r.do(r.newRequest(http.MethodPost, r.url+"/files", io.MultiReader(strings.NewReader(upload)))).finish()
	equal(t, "download", got.body, longLoop)
	equal(t, "upload", string(r.last().Body), upload)
	r.reported("request", "200")
}

func TestUpstreamErrorsPassThrough(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		for i, status := range []int{307, 400, 401, 402, 429, 500, 503} {
			failure := mock.Failure(status, "no")
			failure.Header = http.Header{"Retry-After": {"7"}, "Content-Type": {"application/octet-stream"}, "Location": {"/elsewhere"}}
			r.upstream.script(failure)
			got := r.post(s.request())
			equal(t, "response", []any{got.status, got.body, got.header.Get("Retry-After"), got.header.Get("Content-Type")},
				[]any{status, failure.Body, "7", "application/octet-stream"})
			r.attempts(i + 1)
		}
	})
}

func TestAnUpstreamThatGivesNoResponseIsA502(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, mock.Reply{BeforeHeaders: mock.Reset()})
		r.post(s.request()).ownError(http.StatusBadGateway, strings.TrimPrefix(r.upstream.url, "http://"), "EOF")
		r.reported("upstream", "connect")

		// The mock speaks no TLS.
		r.configure(func(c *config.Config) { c.Upstream = strings.Replace(c.Upstream, "http:", "https:", 1) })
		r.post(s.request()).ownError(http.StatusBadGateway, "tls")
	})
}

func TestTLSAndHTTP2(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for _, host := range []string{"127.0.0.1", tunnelledHost} {
			r := s.startWith(t, setup{http2: true}, thinkingLoop, goodCall)
			r.configure(func(c *config.Config) { c.Upstream = strings.Replace(c.Upstream, "127.0.0.1", host, 1) })
			r.ask(s.request()).ranGoodCall(t)
			equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
			equal(t, "HTTP version", r.upstream.protocol.Load(), 2)
			_, viaProxy := tunnelled.Load(strings.TrimPrefix(r.config.Upstream, "https://"))
			equal(t, "went through HTTPS_PROXY", viaProxy, host == tunnelledHost)
		}
	})
}
