package body

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// minUploadRate, in bytes a second, is what a client must keep up on average.
const minUploadRate = 4 << 10

// Upload is a request body that may neither stall nor trickle. Waiting uses up
// the client's timeout, and each byte wins a little of it back.
type Upload struct {
	body    io.Reader
	control *http.ResponseController
	timeout time.Duration
	left    time.Duration

	mu   sync.Mutex
	done bool // from then on, the connection's deadline is the server's
	// due is the deadline of a read that is under way or has timed out.
	due time.Time
}

// NewUpload watches the body of the request that w answers.
func NewUpload(w http.ResponseWriter, body io.Reader, timeout time.Duration) *Upload {
	return &Upload{body: body, control: http.NewResponseController(w), timeout: timeout, left: timeout}
}

func (u *Upload) Read(b []byte) (int, error) {
	start := time.Now()
	u.setDeadline(start.Add(u.left))
	n, err := u.body.Read(b)
	u.left = min(u.timeout, u.left-time.Since(start)+time.Duration(n)*time.Second/minUploadRate)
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

func (u *Upload) setDeadline(deadline time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.done && u.timeout > 0 {
		u.due = deadline
		_ = u.control.SetReadDeadline(deadline) // a broken connection fails the read
	}
}

// TooSlow goes by the clock, since the server cancels the request before Read returns.
func (u *Upload) TooSlow() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return !u.due.IsZero() && !time.Now().Before(u.due)
}

// Close leaves the body itself to the server.
func (u *Upload) Close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.done = true
	return nil
}
