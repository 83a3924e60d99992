package wrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/upstream"
)

const probeTimeout = 10 * time.Second

// A hop leads to a running loopproxy and asks it only to relay, so that the flags of this run decide.
// Going round it would lose its upstream, its routes and its keys.
type hop struct {
	*http.Server
	url string
}

func startHop(ctx context.Context, proxy string) (hop, error) {
	transport := upstream.NewTransport()
	if err := checkHeedsMode(ctx, transport, proxy); err != nil {
		return hop{}, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return hop{}, fmt.Errorf("that cannot be relayed to: %w", err)
	}
	target, _ := url.Parse(proxy) // it is a valid setting
	relay := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Set(upstream.ModeHeader, config.ModeOff)
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // the proxy in front reports the failure
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the server closes the request's body at the response's first byte, which breaks the relay.
		_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/1 always can
		relay.ServeHTTP(w, r)
	})}
	go server.Serve(listener) //nolint:errcheck // it ends by Close
	return hop{server, "http://" + listener.Addr().String()}, nil
}

// checkHeedsMode sends a mode that does not exist. Only a proxy that reads the header refuses that.
func checkHeedsMode(ctx context.Context, transport http.RoundTripper, proxy string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, proxy+"/models", nil)
	if err != nil {
		return err
	}
	request.Header.Set(upstream.ModeHeader, "ask")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("that does not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusBadRequest {
		return errors.New("whose allow_override is false, so the flags of this run cannot count; drop them, or add --upstream to go round it")
	}
	return nil
}
