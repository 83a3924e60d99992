package upstream

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// resendGrace is how long the transport may take to find that a request must go again on another connection.
// It is well under the time for which a new request waits for memory.
const resendGrace = 400 * time.Millisecond

var errSent = errors.New("the connection was lost after the request had been sent")

// Payload is a body on its way upstream. The transport keeps a request for as long as its response
// is open, so a payload lets go of each piece once that is sent.
type Payload struct {
	pieces atomic.Pointer[[][]byte]
	sent   func()
}

// NewPayload returns the body that pieces make up. Their owner is told, once, when they have been sent.
func NewPayload(pieces [][]byte, sent func()) *Payload {
	p := &Payload{sent: sync.OnceFunc(sent)}
	p.pieces.Store(&pieces)
	return p
}

// Attach makes it the body of out.
func (p *Payload) Attach(out *http.Request) {
	out.ContentLength, out.Body, out.GetBody, out.TransferEncoding = 0, http.NoBody, nil, nil
	for _, piece := range *p.pieces.Load() {
		out.ContentLength += int64(len(piece))
	}
	if out.ContentLength > 0 {
		out.Body, _ = p.open() // it has yet to be sent
		out.GetBody = p.open
	}
	// A host that queues requests, or loads a model, may send no headers for minutes.
	*out = *out.WithContext(httptrace.WithClientTrace(out.Context(), &httptrace.ClientTrace{WroteRequest: func(wrote httptrace.WroteRequestInfo) {
		if wrote.Err == nil {
			time.AfterFunc(resendGrace, p.Sent)
		}
	}}))
}

func (p *Payload) open() (io.ReadCloser, error) {
	pieces := p.pieces.Load()
	if pieces == nil {
		return nil, errSent
	}
	unread := net.Buffers(slices.Clone(*pieces))
	return io.NopCloser(&unread), nil
}

// Sent says that the transport will not need to start over.
func (p *Payload) Sent() {
	p.pieces.Store(nil)
	p.sent()
}
