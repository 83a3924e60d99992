package proxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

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
	c.releaseBody()
	c.client.Header().Set("Connection", "close") // the rest of the body may stay unread
	_ = c.client.control.EnableFullDuplex()      // HTTP/2 needs no asking
	if errors.Is(err, errTooLarge) || errors.Is(err, errNoMemory) {
		defer c.linger()
	}
	switch {
	case errors.Is(err, errTooLarge):
		c.refuse(http.StatusRequestEntityTooLarge, "too_large",
			fmt.Sprintf("the request is larger than limits.request_bytes (%d bytes)", c.settings.Limits.RequestBytes))
	case errors.Is(err, errNoMemory):
		c.refuseForMemory()
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.refuse(http.StatusRequestTimeout, "slow_client", "the request body came too slowly (limits.client_timeout)")
	default:
		c.refuse(http.StatusBadRequest, "bad_request", "the request body ended early or is badly framed")
	}
	return nil, false
}

func (c *call) refuseForMemory() {
	c.refuse(http.StatusServiceUnavailable, "memory",
		fmt.Sprintf("open requests already fill limits.total_request_bytes (%d bytes); ask again", c.settings.Limits.TotalRequestBytes))
}

// linger sends a refusal and lets the upload run out. Many clients write their
// whole request before they read, and would see only a broken pipe.
func (c *call) linger() {
	const patience = 5 * time.Second
	if c.client.FlushError() == nil && c.client.control.SetReadDeadline(time.Now().Add(patience)) == nil {
		_, _ = io.Copy(io.Discard, c.request.Body) // it ends with the body, the client or the deadline
	}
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
			body = c.growBuffer(body, int(size))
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
