package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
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

func newLoad() *load {
	l := &load{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}}}
	l.upstream = httptest.NewServer(l)
	return l
}

func (l *load) address() string { return l.upstream.Listener.Addr().String() }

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
	c.upstream = w
	close(c.arrived)
	<-c.ended.Done()
	c.sending.Lock() // w must outlive a write in progress
	defer c.sending.Unlock()
}

// route is a path through one target, for the length of one sample.
type route struct {
	*load
	ctx    context.Context
	target *target.Target
	path   string
}

// open sends a request, and returns when the upstream has read it into received.
func (r route) open(body []byte, received *bytes.Buffer) (*call, error) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodPost, r.target.URL+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if r.target.Name == target.Caddy {
		// Given a length, Caddy 2.6 breaks a stream that begins before it has seen the body's end.
		request.ContentLength = -1
	}
	id := strconv.FormatInt(r.serial.Add(1), 10)
	request.Header = http.Header{callHeader: {id}, "Content-Type": {"application/json"}, "Authorization": {"Bearer sk-made-up"}}
	c := &call{received: received, arrived: make(chan struct{}), answered: make(chan struct{})}
	c.ended, c.end = context.WithCancel(r.ctx)
	received.Reset()
	r.waiting.Store(id, c)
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
