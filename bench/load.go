package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"

	"loopproxy/bench/target"
)

// callHeader tells the upstream which call a request belongs to.
const callHeader = "X-Bench-Call"

// load is both ends of the traffic. The upstream hands each response writer to
// the goroutine that made the request, which can then time any byte on one clock.
type load struct {
	upstream *httptest.Server
	client   *http.Client
	serial   atomic.Int64
	waiting  sync.Map // callHeader's value → *call
}

func newLoad(plain bool) *load {
	l := &load{}
	l.upstream = serve(l, plain)
	transport := l.upstream.Client().Transport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.DisableCompression = 1024, true
	l.client = &http.Client{Transport: transport}
	return l
}

// serve starts an upstream as users have it, with TLS and HTTP/2, unless it is to be plain.
func serve(handler http.Handler, plain bool) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // targets are killed in mid-handshake
	if server.EnableHTTP2 = !plain; plain {
		server.Start()
	} else {
		server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}} // nginx has only the latter
		server.StartTLS()
	}
	return server
}

func (l *load) close() { l.upstream.Close() }

func (l *load) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	waiting, ok := l.waiting.LoadAndDelete(r.Header.Get(callHeader))
	if !ok {
		http.Error(w, "the request was repeated", http.StatusConflict)
		return
	}
	c := waiting.(*call)
	if _, err := c.received.ReadFrom(r.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	c.upstream, c.received = w, nil
	close(c.arrived)
	<-c.ended.Done()
	c.sending.Lock() // w must outlive a write in progress
	defer c.sending.Unlock()
}

// route is a path through one target, for the length of one sample.
type route struct {
	*load
	ctx      context.Context
	target   *target.Target
	launcher *target.Launcher
	path     string
}

// open sends a request, and returns when the upstream has read it into received.
func (r route) open(body []byte, received *bytes.Buffer) (*call, error) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodPost, r.target.URL+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	id := strconv.FormatInt(r.serial.Add(1), 10)
	request.Header = http.Header{callHeader: {id}, "Content-Type": {"application/json"}, "Authorization": {"Bearer sk-made-up"}}
	c := r.expect(id, received)
	go func() {
		defer close(c.answered)
		c.body, c.err = r.do(request)
	}()
	select {
	case <-c.arrived:
		return c, nil
	case <-c.answered:
		return nil, fmt.Errorf("the request did not reach the upstream: %w", c.err)
	}
}

// expect returns the call that the next request with an id will be.
func (r route) expect(id string, received *bytes.Buffer) *call {
	c := &call{id: id, received: received, arrived: make(chan struct{}), answered: make(chan struct{})}
	c.ended, c.end = context.WithCancel(r.ctx)
	received.Reset()
	r.waiting.Store(id, c)
	return c
}

// openUnchanged is open for a request that must arrive byte for byte.
func (r route) openUnchanged(body []byte) (*call, error) {
	var received bytes.Buffer
	c, err := r.open(body, &received)
	if err == nil && !bytes.Equal(received.Bytes(), body) {
		err = errRequestAltered
	}
	return c, err
}

func (l *load) do(request *http.Request) (io.ReadCloser, error) {
	response, err := l.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		message, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("status %d: %s", response.StatusCode, message)
	}
	return response.Body, nil
}
