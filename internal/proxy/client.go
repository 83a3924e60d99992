package proxy

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// client is a response writer on which no write waits longer than a timeout. A
// deadline for the whole response would end long streams.
type client struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	renewed time.Time
	status  int
	err     error
}

func newClient(w http.ResponseWriter, timeout time.Duration) *client {
	return &client{ResponseWriter: w, control: http.NewResponseController(w), timeout: timeout}
}

// Unwrap lets a ResponseController reach the connection.
func (c *client) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c *client) WriteHeader(status int) {
	if status >= http.StatusOK {
		c.status = status
	}
	c.ResponseWriter.WriteHeader(status)
}

func (c *client) Write(b []byte) (written int, _ error) {
	const piece = 256 << 10 // so that the timeout means the same for any size
	for written < len(b) && c.err == nil {
		c.renewDeadline()
		var n int
		n, c.err = c.ResponseWriter.Write(b[written:min(len(b), written+piece)])
		written += n
	}
	return written, c.err
}

// FlushError sends what has been written.
func (c *client) FlushError() error {
	if c.err == nil {
		c.err = c.control.Flush()
	}
	return c.err
}

// send writes and flushes.
func (c *client) send(b []byte) error {
	_, _ = c.Write(b) // FlushError returns its error
	return c.FlushError()
}

// renewDeadline moves the deadline only now and then: doing so is not free.
func (c *client) renewDeadline() {
	if c.timeout > 0 && time.Since(c.renewed) > c.timeout/16 {
		c.renewed = time.Now()
		_ = c.control.SetWriteDeadline(c.renewed.Add(c.timeout + c.timeout/16)) // a broken connection fails the write
	}
}

func (c *client) tooSlow() bool { return errors.Is(c.err, os.ErrDeadlineExceeded) }

// minUploadRate, in bytes a second, is what a client must keep up on average.
const minUploadRate = 4 << 10

// upload is a request body that may neither stall nor trickle. Waiting uses up
// the client's timeout, and each byte wins a little of it back.
type upload struct {
	body   io.Reader
	client *client
	left   time.Duration

	mu   sync.Mutex
	done bool // from then on, the connection's deadline is the server's
	// due is the deadline of a read that is under way or has timed out.
	due time.Time
}

func (c *client) upload(body io.Reader) *upload {
	return &upload{body: body, client: c, left: c.timeout}
}

func (u *upload) Read(b []byte) (int, error) {
	start := time.Now()
	u.setDeadline(start.Add(u.left))
	n, err := u.body.Read(b)
	u.left = min(u.client.timeout, u.left-time.Since(start)+time.Duration(n)*time.Second/minUploadRate)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		u.mu.Lock()
		u.due = time.Time{}
		u.mu.Unlock()
	}
	if err != nil {
		_ = u.Close()
	}
	return n, err
}

func (u *upload) setDeadline(deadline time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.done && u.client.timeout > 0 {
		u.due = deadline
		_ = u.client.control.SetReadDeadline(deadline) // a broken connection fails the read
	}
}

// tooSlow goes by the clock, since the server cancels the request before Read returns.
func (u *upload) tooSlow() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return !u.due.IsZero() && !time.Now().Before(u.due)
}

// Close leaves the body itself to the server.
func (u *upload) Close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.done = true
	return nil
}
