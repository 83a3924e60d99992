package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"loopproxy/internal/upstream"
)

const (
	probeTimeout  = 3 * time.Second
	maxProbeBytes = 4 << 20
)

// CheckHealth returns nil if a probe of a proxy on this machine, such as /healthz, passes.
func CheckHealth(ctx context.Context, url string) error {
	status, _, err := get(ctx, &http.Transport{}, url) // never by way of HTTP_PROXY
	if err == nil && status != http.StatusOK {
		return fmt.Errorf("%s answered %d %s", url, status, http.StatusText(status))
	}
	return err
}

var modeInForce = regexp.MustCompile(`(?m)^loopproxy_mode\{mode="(\w+)"\} 1$`)

// RunningMode returns the mode of the loopproxy at an origin, or "" if another server is there. The error means
// that nothing answers. It asks for the metrics because they are served under any host name.
func RunningMode(ctx context.Context, origin string) (string, error) {
	status, body, err := Probe(ctx, origin+"/metrics")
	if mode := modeInForce.FindSubmatch(body); mode != nil && status == http.StatusOK {
		return string(mode[1]), nil
	}
	return "", err
}

// Probe sends a GET with no credentials, by the way that a relayed request would take.
func Probe(ctx context.Context, url string) (status int, body []byte, err error) {
	return get(ctx, &http.Transport{Proxy: upstream.HTTPProxy()}, url)
}

// get follows no redirect, and so asks no other server than the one named.
func get(ctx context.Context, transport *http.Transport, url string) (status int, body []byte, err error) {
	defer transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, nil, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, nil, fmt.Errorf("no answer from %s: %w", url, err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxProbeBytes))
	return response.StatusCode, body, err
}
