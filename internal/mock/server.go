// Package mock is a scripted DeepSeek API for the demo, tests and benchmarks.
// It speaks Chat Completions, Messages and Responses, streamed or not, and
// refuses the requests that DeepSeek refuses. It shares no code with the proxy,
// so that each can expose the other's mistakes.
package mock

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
)

// Server is an http.Handler that answers every request from a script.
// Set its fields before it serves.
type Server struct {
	// Lenient passes to the script even the requests that DeepSeek refuses.
	Lenient bool
	// Unrecorded keeps Requests empty, so that memory stays flat under load.
	Unrecorded bool

	script func(Request) Reply

	mu       sync.Mutex // guards the fields below
	count    int
	requests []Request
	arrival  chan struct{} // closed and replaced by each request
}

// New returns a server that calls script, concurrently, for each request that
// it does not refuse.
func New(script func(Request) Reply) *Server {
	return &Server{script: script, arrival: make(chan struct{})}
}

// Sequence is a script that gives the replies in order and then repeats the last.
func Sequence(replies ...Reply) func(Request) Reply {
	var mu sync.Mutex
	next := 0
	return func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[next]
		next = min(next+1, len(replies)-1)
		return reply
	}
}

// Requests returns the requests so far, refused ones too, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await waits for the n-th recorded request, counted from 1, to arrive.
func (s *Server) Await(ctx context.Context, n int) (Request, error) {
	for {
		s.mu.Lock()
		requests, arrival := s.requests, s.arrival
		s.mu.Unlock()
		if n <= len(requests) {
			return requests[n-1], nil
		}
		select {
		case <-arrival:
		case <-ctx.Done():
			return Request{}, ctx.Err()
		}
	}
}

// ServeHTTP records the request and plays its reply.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	request := newRequest(r, body)
	if !s.Lenient {
		request.Refusal = refusal(request)
	}
	s.record(&request)
	defer close(request.end.done)
	play(r.Context(), w, request, s.reply(request))
}

func (s *Server) record(request *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	request.N = s.count
	if s.Unrecorded {
		return
	}
	s.requests = append(s.requests, *request)
	close(s.arrival)
	s.arrival = make(chan struct{})
}

func (s *Server) reply(request Request) Reply {
	if request.Refusal != "" {
		return Failure(http.StatusBadRequest, request.Refusal)
	}
	reply := s.script(request)
	if request.Dialect == "" && !reply.isLiteral() {
		return Failure(http.StatusNotFound, "Not Found")
	}
	return reply
}
