package proxy

import (
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
)

var errRevoked = errors.New("the request is over")

// payload is a body on its way upstream. The transport keeps a request for as
// long as its response is open, and may read it even later; so a payload lets
// go of each piece once sent, and can be revoked.
type payload struct {
	mu      sync.Mutex
	pieces  [][]byte
	revoked bool
}

// attach makes pieces the body of out.
func (c *call) attach(out *http.Request, pieces [][]byte) *payload {
	p := &payload{pieces: pieces}
	c.payloads = append(c.payloads, p)
	out.ContentLength, out.Body, out.GetBody = 0, http.NoBody, nil
	for _, piece := range pieces {
		out.ContentLength += int64(len(piece))
	}
	if out.ContentLength > 0 {
		out.Body, out.GetBody = p.open(), func() (io.ReadCloser, error) { return p.open(), nil }
	}
	return p
}

func (p *payload) open() io.ReadCloser {
	p.mu.Lock()
	defer p.mu.Unlock()
	return io.NopCloser(&payloadReader{p, slices.Clone(p.pieces)})
}

// sent says that the transport will not need to start over.
func (p *payload) sent() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pieces = nil
}

// revoke ends all reading, so that the pieces' memory can be reused.
func (p *payload) revoke() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.revoked = true
}

type payloadReader struct {
	*payload
	unread net.Buffers // which forgets each piece that has been read
}

func (r *payloadReader) Read(b []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.revoked && len(r.unread) > 0 {
		return 0, errRevoked
	}
	return r.unread.Read(b)
}
