package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
)

var (
	errRequestAltered = errors.New("a healthy request was altered")
	errAnswerAltered  = errors.New("a healthy answer was altered")
)

// call is one request, seen from both ends.
type call struct {
	id string

	// The upstream's end, usable once arrived is closed.
	arrived  chan struct{}
	received *bytes.Buffer
	upstream http.ResponseWriter
	sending  sync.Mutex
	ended    context.Context
	end      context.CancelFunc

	// The client's end, usable once answered is closed.
	answered chan struct{}
	body     io.ReadCloser
	err      error
}

const readSize = 64 * kibibyte

var readBuffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// relay sends part of the answer and returns when the client has read just those bytes.
func (c *call) relay(part []byte) error {
	if len(part) < 4*kibibyte {
		c.send(part)
	} else {
		go c.send(part) // more than a socket may take with nobody reading
	}
	return c.expect(part)
}

// finish relays the rest of the answer and its end.
func (c *call) finish(rest []byte) error {
	go c.sendLast(rest)
	if err := c.expect(rest); err != nil {
		return err
	}
	extra, err := c.readAll()
	if len(extra) > 0 {
		return fmt.Errorf("%w: it goes on with %.200q", errAnswerAltered, extra)
	}
	return err
}

// send leaves a failed write to show at the client's end.
func (c *call) send(part []byte) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.ended.Err() == nil {
		_, _ = c.upstream.Write(part)
		_ = http.NewResponseController(c.upstream).Flush()
	}
}

func (c *call) sendLast(part []byte) {
	c.send(part)
	c.end()
}

func (c *call) expect(want []byte) error {
	if <-c.answered; c.err != nil {
		return c.err
	}
	buffer := readBuffers.Get().(*[readSize]byte)
	defer readBuffers.Put(buffer)
	for len(want) > 0 {
		n, err := c.body.Read(buffer[:min(readSize, len(want))])
		if !bytes.Equal(buffer[:n], want[:n]) {
			return fmt.Errorf("%w: got %.200q, want %.200q", errAnswerAltered, buffer[:n], want[:n])
		}
		if want = want[n:]; err != nil && len(want) > 0 {
			return fmt.Errorf("%d bytes did not arrive: %w", len(want), err)
		}
	}
	return nil
}

func (c *call) readAll() ([]byte, error) {
	if <-c.answered; c.err != nil {
		return nil, c.err
	}
	defer c.body.Close()
	return io.ReadAll(c.body)
}
