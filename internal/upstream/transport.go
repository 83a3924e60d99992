package upstream

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// NewTransport returns the transport that all targets share.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               HTTPProxy(),
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     90 * time.Second,
		HTTP2: &http.HTTP2Config{
			// Without pings a dead connection stays in the pool.
			SendPingTimeout: 30 * time.Second, PingTimeout: 15 * time.Second,
			// This much piles up for each client that stops reading. Go's default is 4 MiB, and
			// 64 KiB still carries 800 events a second across 250 ms.
			MaxReceiveBufferPerStream: int(min(max(debug.SetMemoryLimit(-1)/8192, 64<<10), 256<<10)),
		},
	}
}

// spokenProxy matches the URLs of the proxies that net/http can use. Desktops also set others.
var spokenProxy = regexp.MustCompile(`(?i)^(https?://|socks5h?://|[^/]+/?$)`)

// HTTPProxy is http.ProxyFromEnvironment with ALL_PROXY as well, by which a client may have reached its API.
func HTTPProxy() func(*http.Request) (*url.URL, error) {
	settings := httpproxy.FromEnvironment()
	if all := cmp.Or(os.Getenv("all_proxy"), os.Getenv("ALL_PROXY")); spokenProxy.MatchString(all) {
		settings.HTTPProxy, settings.HTTPSProxy = cmp.Or(settings.HTTPProxy, all), cmp.Or(settings.HTTPSProxy, all)
	}
	choose := settings.ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}

// withoutRedirects is the transport to a stranger. A client would follow its redirect, with its own key and headers.
type withoutRedirects struct{ http.RoundTripper }

var errRedirect = errors.New("it answers with a redirect; give its final URL as the upstream")

func (t withoutRedirects) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil && response.StatusCode/100 == 3 && response.Header.Get("Location") != "" {
		_ = response.Body.Close() // nothing is wanted of it
		return nil, errRedirect
	}
	return response, err
}

// Cause says why an upstream failed, without the URL and without any of the upstream's bytes, which
// net/http quotes in some errors.
func Cause(err error) string {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return cause.Error()
	}
	text, _, _ := strings.Cut(err.Error(), `"`)
	return cmp.Or(strings.TrimRight(text, ": "), "the connection failed")
}
