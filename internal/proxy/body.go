package proxy

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// budget counts the bytes of requests in memory.
type budget struct{ used atomic.Int64 }

// reserve makes the call's share of the budget n bytes, if there is room.
func (c *call) reserve(n int64) bool {
	more := n - c.reserved
	if used := c.proxy.memory.used.Add(more); more > 0 && used > c.settings.Limits.TotalRequestBytes {
		c.proxy.memory.used.Add(-more)
		return false
	}
	c.reserved = n
	return true
}

var (
	errTooLarge = errors.New("request too large")
	errNoMemory = errors.New("no memory for the request")
)

// readBody returns the request's body, or answers the client and returns false.
func (c *call) readBody() ([]byte, bool) {
	body, err := c.readAll()
	if err == nil {
		return body, true
	}
	c.client.Header().Set("Connection", "close") // the rest of the body stays unread
	limits := c.settings.Limits
	switch {
	case errors.Is(err, errTooLarge):
		c.refuse(http.StatusRequestEntityTooLarge, "too_large",
			fmt.Sprintf("the request is larger than limits.request_bytes (%d bytes)", limits.RequestBytes))
	case errors.Is(err, errNoMemory):
		c.refuse(http.StatusServiceUnavailable, "memory",
			fmt.Sprintf("open requests already fill limits.total_request_bytes (%d bytes); ask again", limits.TotalRequestBytes))
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.refuse(http.StatusRequestTimeout, "slow_client", "the request body came too slowly (limits.client_timeout)")
	default:
		c.refuse(http.StatusBadRequest, "bad_request", "the request body ended early or is badly framed")
	}
	return nil, false
}

func (c *call) readAll() ([]byte, error) {
	limit, declared := c.settings.Limits.RequestBytes, c.request.ContentLength
	if declared > limit {
		return nil, errTooLarge
	}
	source := c.client.upload(c.request.Body)
	var body []byte
	for int64(len(body)) != declared {
		if len(body) == cap(body) {
			size := nextSize(int64(len(body)), declared, limit)
			if !c.reserve(min(size, limit)) {
				return nil, errNoMemory
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := source.Read(body[len(body):cap(body)])
		if body = body[:len(body)+n]; int64(len(body)) > limit {
			return nil, errTooLarge
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return body, nil
}

// nextSize grows a buffer in few steps, yet never far beyond what has arrived:
// a declared length alone must not take memory.
func nextSize(have, declared, limit int64) int64 {
	const first, growth = 128 << 10, 16
	if declared < 0 {
		return min(max(first/4, 2*have), limit+1)
	}
	size := declared
	for size > first && size/growth > have {
		size /= growth
	}
	return size
}

// payload is a body on its way upstream. The transport keeps a request for as
// long as its response is open, so a payload lets go of the bytes once sent.
type payload struct {
	mu     sync.Mutex
	pieces [][]byte
}

// attach makes pieces the body of out.
func attach(out *http.Request, pieces [][]byte) *payload {
	p := &payload{pieces: pieces}
	out.ContentLength = 0
	for _, piece := range pieces {
		out.ContentLength += int64(len(piece))
	}
	out.Body, out.GetBody = http.NoBody, nil
	if out.ContentLength > 0 {
		out.Body, out.GetBody = p.open(), func() (io.ReadCloser, error) { return p.open(), nil }
	}
	return p
}

func (p *payload) open() io.ReadCloser {
	p.mu.Lock()
	defer p.mu.Unlock()
	unread := net.Buffers(slices.Clone(p.pieces)) // it forgets each piece that is read
	return io.NopCloser(&unread)
}

// sent says that the transport will not need to start over.
func (p *payload) sent() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pieces = nil
}
