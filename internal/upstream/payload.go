package upstream

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"
)

// headersGrace is how long a payload that has been written is kept for headers that come soon, as most do.
// It is well under the time for which a new request waits for memory.
const headersGrace = 200 * time.Millisecond

var errGone = errors.New("the request could not be read back")

// Payload is a body on its way upstream. The transport keeps a request for as long as its response
// is open, so a payload lets go of each piece once that is sent.
type Payload struct {
	// build is nil if the pieces cannot be made again.
	build func() ([][]byte, error)
	sent  func()

	mu     sync.Mutex
	pieces [][]byte
}

// NewPayload returns the body that pieces make up. Their owner is told when they have been sent.
func NewPayload(pieces [][]byte, sent func()) *Payload { return &Payload{pieces: pieces, sent: sent} }

// NewLazyPayload is NewPayload for pieces that can be built whenever the transport starts, or starts over.
// They are let go even while a host that queues requests, or loads a model, sends no headers.
func NewLazyPayload(build func() ([][]byte, error), sent func()) *Payload {
	return &Payload{build: build, sent: sent}
}

// Attach makes it the body of out.
func (p *Payload) Attach(out *http.Request) error {
	pieces, err := p.load()
	out.ContentLength, out.Body, out.GetBody, out.TransferEncoding = 0, http.NoBody, nil, nil
	for _, piece := range pieces {
		out.ContentLength += int64(len(piece))
	}
	if out.ContentLength > 0 {
		out.Body, out.GetBody = reader(pieces), func() (io.ReadCloser, error) {
			again, err := p.load()
			return reader(again), err
		}
	}
	return err
}

func (p *Payload) load() (_ [][]byte, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pieces == nil && p.build != nil {
		p.pieces, err = p.build()
	}
	if p.pieces == nil || err != nil {
		return nil, errGone
	}
	return p.pieces, nil
}

func reader(pieces [][]byte) io.ReadCloser {
	unread := net.Buffers(slices.Clone(pieces))
	return io.NopCloser(&unread)
}

// watch returns a request's context, in which a lazy payload learns that it has been written.
func (p *Payload) watch(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(wrote httptrace.WroteRequestInfo) {
		if wrote.Err == nil && p.build != nil {
			time.AfterFunc(headersGrace, p.Sent)
		}
	}})
}

// Sent lets go of the pieces.
func (p *Payload) Sent() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pieces != nil {
		p.pieces = nil
		p.sent()
	}
}
