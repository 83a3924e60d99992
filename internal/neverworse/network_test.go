package neverworse

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"sync"
)

var errReset = errors.New("connection reset by peer")

// serve runs a handler, and reports whether it broke the connection.
func serve(handler http.Handler, w http.ResponseWriter, r *http.Request) (broken bool) {
	defer func() {
		cause := recover()
		if broken = cause != nil; broken && cause != http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
			panic(cause)
		}
	}()
	handler.ServeHTTP(w, r)
	return false
}

// line is a response of the host. The host runs only while it is read, so that a seed gives one order of events.
type line struct {
	*scenario
	ctx    context.Context
	header http.Header
	status int
	edit   func([]byte) []byte

	yield func([]byte) bool
	next  func() ([]byte, bool)
	close func()

	unread       []byte
	over, broken bool
}

// fetch makes a request to a server in memory.
func fetch(s *scenario, server http.Handler, r *http.Request, closed func()) (*http.Response, error) {
	l := &line{scenario: s, ctx: r.Context(), header: http.Header{}, status: http.StatusOK, edit: s.habit.edit()}
	next, stop := iter.Pull(func(yield func([]byte) bool) {
		l.yield = yield
		l.broken = serve(server, l, r)
	})
	l.next, l.close = next, sync.OnceFunc(func() { stop(); closed() })
	first, ok := next()
	if l.unread, l.over = first, !ok; l.over && l.broken || l.ctx.Err() != nil {
		l.close()
		return nil, errors.Join(l.ctx.Err(), errReset)
	}
	return &http.Response{StatusCode: l.status, Header: l.header, Body: l, ContentLength: -1, Request: r}, nil
}

func (l *line) Header() http.Header    { return l.header }
func (l *line) WriteHeader(status int) { l.status = status }
func (l *line) Flush()                 {}

// Write takes one event. An empty one ends a burst.
func (l *line) Write(event []byte) (int, error) {
	out := append([]byte(nil), event...)
	if strings.HasPrefix(l.header.Get("Content-Type"), "text/event-stream") {
		out = l.edit(event)
	}
	if !l.yield(out) || len(event) == 0 && len(out) > 0 && !l.yield(nil) {
		return 0, io.ErrClosedPipe
	}
	return len(event), nil
}

func (l *line) Read(b []byte) (int, error) {
	for len(l.unread) == 0 && !l.over {
		for range l.burst {
			event, ok := l.next()
			if l.unread, l.over = append(l.unread, event...), !ok; len(event) == 0 {
				break
			}
		}
	}
	n := copy(b, l.unread[:min(len(l.unread), l.readBytes)])
	switch l.unread = l.unread[n:]; {
	case l.ctx.Err() != nil:
		return 0, l.ctx.Err()
	case n > 0:
		return n, nil
	case l.broken:
		return 0, errReset
	}
	return 0, io.EOF
}

func (l *line) Close() error {
	l.close()
	return nil
}
