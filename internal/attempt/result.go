package attempt

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/receipt"
)

// Kind is how an attempt ended.
type Kind uint8

// The kinds.
const (
	// Answered is a model that came to its end. The sink has had all of it, unless it came as Result.Body.
	Answered Kind = iota + 1
	// Cut is a fuse that blew: see Result.Trip.
	Cut
	// Doubted is a stream that cannot be trusted to make the body which the client asked for.
	Doubted
	// Refused is a status other than 200: see Result.Response.
	Refused
	// Unguarded is an answer that cannot be read, of which Result.Response has the rest.
	Unguarded
	// Failed is an upstream that gave no answer or half of one: see Result.Failure.
	Failed
	// Cancelled is a client that left, or a shutdown.
	Cancelled
)

// Result is what came of an attempt.
type Result struct {
	Kind     Kind
	Trip     *guard.Trip
	Response *Response
	Failure  *receipt.Failure
	// Error is the event in which the upstream reported its failure, if the sink has not had it.
	Error *dialect.Event
	// Broken is set if the upstream's connection broke, rather than its body ending.
	Broken bool
	// BlamesTemplate is set if the model's chat template has refused the messages, which local servers call their own error.
	BlamesTemplate bool
	// Body is an answer that did not stream.
	Body []byte

	Host string
	guard.Summary
	dialect.Facts
	// FirstEvent and FirstOutput are the waits for them, or 0.
	FirstEvent, FirstOutput time.Duration
	// Unread has the reasons for which any of it was not guarded.
	Unread []receipt.Unguarded
	Faults []receipt.Fault
}

// BlamesStreams reports whether the host's streams, rather than this one answer, are in doubt.
func (r *Result) BlamesStreams() bool {
	return r.Kind == Doubted && r.Stop != dialect.Refusal && !slices.Contains(r.Unread, receipt.Memory)
}

// Close ends what is left of the upstream request.
func (r *Result) Close() {
	if r.Response != nil {
		_ = r.Response.Body.Close() // nothing more is wanted of it
	}
}

// Response is an upstream's that is still open.
type Response struct {
	Status int
	Header http.Header
	Body   io.ReadCloser
}

// IsStream reports whether it says that it is a stream of events.
func (r *Response) IsStream() bool {
	return strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "text/event-stream")
}

// rest is the part of a body that no attempt reads. A silence still ends it.
type rest struct {
	io.Reader
	silence time.Duration
	body    io.Closer
	cancel  func()
}

func (r *rest) Read(b []byte) (int, error) {
	if r.silence > 0 {
		defer time.AfterFunc(r.silence, r.cancel).Stop()
	}
	return r.Reader.Read(b)
}

func (r *rest) Close() error {
	r.cancel()
	return r.body.Close()
}
