package rig

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
)

// Exchange is one request that reached the server, and as much of its answer as was read.
type Exchange struct {
	Request, Response []byte
	Status            int
	Header            http.Header
	// Abandoned means that the caller hung up before the answer's end.
	Abandoned bool
}

// Tap stands between a caller and a server, and records what passes.
type Tap struct {
	*httptest.Server
	base *url.URL

	mu        sync.Mutex // held for a whole exchange, so they pass one at a time
	exchanges []Exchange
	transport http.RoundTripper
}

// NewTap relays /v1 to base, a base URL as an SDK takes it.
func NewTap(base string) (*Tap, error) {
	parsed, err := url.ParseRequestURI(base)
	if err != nil {
		return nil, err
	}
	t := &Tap{base: parsed}
	t.Server = httptest.NewServer(http.HandlerFunc(t.relay))
	return t, nil
}

// Use sets the transport of later exchanges.
func (t *Tap) Use(transport http.RoundTripper) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.transport = transport
}

// Take waits for the exchange under way, and returns all since the last call.
func (t *Tap) Take() []Exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := t.exchanges
	t.exchanges = nil
	return taken
}

func (t *Tap) relay(w http.ResponseWriter, r *http.Request) {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(request))
	r.URL.Path = strings.TrimPrefix(r.URL.Path, "/v1")
	r.Header.Del("Accept-Encoding")

	t.mu.Lock()
	defer t.mu.Unlock()
	exchange, body := Exchange{Request: request, Status: http.StatusBadGateway}, &recordedBody{}
	// ReverseProxy panics when the caller hangs up.
	defer func() {
		exchange.Response, exchange.Abandoned = body.read, !body.complete && r.Context().Err() != nil
		t.exchanges = append(t.exchanges, exchange)
	}()
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(t.base)
			r.Out.Close = true // llama.cpp hangs up after a stream without saying so, which would race with the next request
		},
		Transport: t.transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
		ModifyResponse: func(response *http.Response) error {
			exchange.Status, exchange.Header = response.StatusCode, response.Header
			body.ReadCloser, response.Body = response.Body, body
			return nil
		},
	}).ServeHTTP(w, r)
}

type recordedBody struct {
	io.ReadCloser
	read     []byte
	complete bool
}

func (b *recordedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read, b.complete = append(b.read, p[:n]...), err == io.EOF
	return n, err
}
