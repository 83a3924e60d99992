package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"

	"loopproxy/internal/observe"
)

// upstreamURL returns where the client's request goes.
func (c *call) upstreamURL() *url.URL {
	in, prefix := c.request.URL, ""
	if clean := "/" + strings.TrimLeft(in.Path, "/"); strings.HasPrefix(clean, "/v1/messages") ||
		strings.HasPrefix(clean, "/v1/files") && isAnthropic(c.request) {
		prefix = c.settings.prefix
	}
	target := join(c.settings.upstream, prefix+in.EscapedPath())
	target.RawQuery = in.RawQuery
	return target
}

// join puts an escaped path below a base. Users write "/v1" or "/anthropic" in
// the upstream, in the client's base URL or in both, and mean it once.
func join(base *url.URL, below string) *url.URL {
	if base.Path != "" && strings.HasPrefix(below, "/"+path.Base(base.Path)+"/") {
		below = below[1+len(path.Base(base.Path)):]
	}
	target := *base
	target.RawPath = base.EscapedPath() + below
	target.Path, _ = url.PathUnescape(target.RawPath) // both parts came escaped from net/url
	return &target
}

func isAnthropic(r *http.Request) bool {
	for name := range r.Header {
		if strings.HasPrefix(name, "Anthropic-") {
			return true
		}
	}
	return false
}

// hopByHop are the headers that belong to one connection. Alt-Svc would send
// the client past us.
var hopByHop = []string{"Connection", "Proxy-Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Alt-Svc"}

func copyHeaders(to, from http.Header) {
	for name, values := range from {
		to[name] = values
	}
	for _, value := range from["Connection"] {
		for name := range strings.SplitSeq(value, ",") {
			to.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range hopByHop {
		delete(to, name)
	}
}

// upstreamRequest returns a guarded call as it is sent to the upstream.
func (c *call) upstreamRequest(ctx context.Context) *http.Request {
	header := make(http.Header, len(c.request.Header)+2)
	copyHeaders(header, c.request.Header)
	delete(header, modeHeader)
	delete(header, "Expect")
	header["Accept-Encoding"] = []string{"identity"}
	if header["User-Agent"] == nil {
		header["User-Agent"] = []string{""} // or Go would add its own
	}
	return (&http.Request{Method: http.MethodPost, URL: c.upstreamURL(), Header: header}).WithContext(ctx)
}

// mayUseFallback keeps a web page from spending the operator's key.
func (c *call) mayUseFallback() bool {
	return c.settings.fallback != nil && !observe.FromForeignPage(c.request, c.settings.AllowedHosts)
}

// redirectToFallback readdresses a request. Another host gets only the headers
// that the dialect needs, so neither the client's key nor its ids.
func (c *call) redirectToFallback(out *http.Request) {
	base, key, endpoint := c.settings.fallback, c.settings.fallbackKey, c.dialect.Endpoint()
	if strings.HasPrefix(endpoint, "/v1/messages") {
		endpoint = messagesPrefix(base) + endpoint
	}
	out.URL = join(base, endpoint)
	if key == "" && base.Scheme == c.settings.upstream.Scheme && base.Host == c.settings.upstream.Host {
		return
	}
	header := http.Header{"User-Agent": {"loopproxy"}}
	for _, name := range []string{"Content-Type", "Accept", "Accept-Encoding", "Anthropic-Version", "Anthropic-Beta"} {
		if values := out.Header[name]; values != nil {
			header[name] = values
		}
	}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
		if isAnthropic(out) {
			header.Set("X-Api-Key", key)
		}
	}
	out.Header = header
}

// networkCause says why the upstream failed, without the URL and without any of
// the upstream's bytes, which net/http quotes in some errors.
func networkCause(err error) error {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause
	}
	text, _, _ := strings.Cut(err.Error(), `"`)
	return errors.New(cmp.Or(strings.TrimRight(text, ": "), "the connection failed"))
}

// unreachable returns the error for an upstream that gave no response.
func (c *call) unreachable(err error) (status int, code, message string) {
	switch cause := context.Cause(c.ctx); {
	case errors.Is(cause, errAborted):
		return http.StatusServiceUnavailable, "shutting_down", "shutting down; ask again"
	case cause != nil:
		panic(http.ErrAbortHandler) // the client has left
	}
	err = networkCause(err)
	c.countUpstreamError("connect", err)
	return http.StatusBadGateway, "upstream_unreachable", "no response from " + c.settings.upstream.Host + ": " + err.Error()
}

// conversation returns the id that the client gives its conversation, if any.
func (c *call) conversation() string {
	for _, name := range []string{"X-Deepseek-Harness-Session-Id", "X-Claude-Code-Session-Id", "Session-Id", "X-Session-Id"} {
		if id := c.request.Header.Get(name); id != "" {
			return id
		}
	}
	return ""
}
