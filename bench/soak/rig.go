package soak

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"loopproxy/internal/mock"
)

// sessionHeader names the conversation to the proxy, and the scenario to the upstream.
const sessionHeader = "X-Deepseek-Harness-Session-Id"

// rig is the upstream and the client.
type rig struct {
	upstream *httptest.Server
	client   *http.Client
	idle     sync.Map // the upstream's connections that carry no request

	mu       sync.Mutex // guards the fields below
	running  map[string]*scenario
	attempts map[string][]mock.Request
}

// exchange is all that was seen of one scenario.
type exchange struct {
	status int
	body   []byte
	// err is what ended the body, if it did not end cleanly.
	err      error
	attempts []mock.Request
	outcomes []mock.Outcome
}

func (x exchange) String() string {
	return fmt.Sprintf("status %d, %d attempts, read error %v, body ends:\n%s",
		x.status, len(x.attempts), x.err, x.body[max(0, len(x.body)-1500):])
}

func newRig() *rig {
	r := &rig{
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}},
		running:  map[string]*scenario{},
		attempts: map[string][]mock.Request{},
	}
	server := mock.New(r.script)
	server.Unrecorded = true
	r.upstream = httptest.NewUnstartedServer(server)
	r.upstream.Config.ConnState = r.trackIdle
	r.upstream.Start()
	return r
}

func (r *rig) close() {
	r.upstream.CloseClientConnections()
	r.upstream.Close()
}

// closeIdleConnections empties the pools on both sides of the proxy, so that
// any connection which it still has is a leak.
func (r *rig) closeIdleConnections() {
	r.client.CloseIdleConnections()
	for conn := range r.idle.Range {
		conn.(net.Conn).Close()
	}
}

// trackIdle counts a new connection as idle, since a pool keeps those that it dialled in vain.
func (r *rig) trackIdle(conn net.Conn, state http.ConnState) {
	if state == http.StateNew || state == http.StateIdle {
		r.idle.Store(conn, nil)
	} else {
		r.idle.Delete(conn)
	}
}

func (r *rig) script(request mock.Request) mock.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := request.Header.Get(sessionHeader)
	s := r.running[id]
	if s == nil {
		return mock.Failure(http.StatusGone, "the client has left")
	}
	r.attempts[id] = append(r.attempts[id], request)
	return s.replies[min(len(r.attempts[id]), len(s.replies))-1]
}

// run plays a scenario against url and checks it.
func (r *rig) run(ctx context.Context, url string, s *scenario) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	r.mu.Lock()
	r.running[s.id] = s
	r.mu.Unlock()

	x, err := r.call(ctx, url, s)

	r.mu.Lock()
	x.attempts = r.attempts[s.id]
	delete(r.running, s.id)
	delete(r.attempts, s.id)
	r.mu.Unlock()
	if err != nil {
		return err
	}
	if len(x.attempts) == 0 {
		return fmt.Errorf("no request was accepted upstream\n%s", x)
	}
	for i, attempt := range x.attempts {
		outcome, err := attempt.Wait(ctx)
		if err != nil {
			return fmt.Errorf("attempt %d was left running upstream: %w", i+1, err)
		}
		x.outcomes = append(x.outcomes, outcome)
	}
	if err := s.check(x); err != nil {
		return fmt.Errorf("%w\n%s", err, x)
	}
	return nil
}

func (r *rig) call(ctx context.Context, url string, s *scenario) (exchange, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+s.Path(), bytes.NewReader(s.request))
	if err != nil {
		return exchange{}, err
	}
	request.Header = http.Header{sessionHeader: {s.id}, "Content-Type": {"application/json"}, "Authorization": {"Bearer sk-made-up"}}
	response, err := r.client.Do(request)
	if err != nil {
		return exchange{}, err
	}
	defer response.Body.Close()
	x := exchange{status: response.StatusCode}
	x.body, x.err = io.ReadAll(io.LimitReader(response.Body, s.readLimit))
	return x, ctx.Err()
}
