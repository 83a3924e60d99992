package upstream

import (
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
)

// Payload is a body on its way upstream. The transport keeps a request for as long as its response
// is open, so a payload lets go of each piece once that is sent.
type Payload struct {
	pieces atomic.Pointer[[][]byte]
	sent   func()
}

// NewPayload returns the body that pieces make up. Their owner is told when they have been sent.
func NewPayload(pieces [][]byte, sent func()) *Payload {
	p := &Payload{sent: sent}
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
		out.Body, out.GetBody = p.open(), func() (io.ReadCloser, error) { return p.open(), nil }
	}
}

func (p *Payload) open() io.ReadCloser {
	unread := net.Buffers(slices.Clone(*p.pieces.Load()))
	return io.NopCloser(&unread)
}

// Sent says that the transport will not need to start over.
func (p *Payload) Sent() {
	p.pieces.Store(new([][]byte))
	p.sent()
}
