package reply

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"loopproxy/internal/attempt"
	"loopproxy/internal/dialect"
	"loopproxy/internal/receipt"
	"loopproxy/internal/upstream"
)

// Client is a response writer on which no write waits longer than a timeout. A
// deadline for the whole response would end long streams.
type Client struct {
	http.ResponseWriter
	control *http.ResponseController
	receipt *receipt.Receipt
	timeout time.Duration
	renewed time.Time
	err     error
	broken  bool
}

// NewClient writes the response that a receipt is about, and notes its status there.
func NewClient(w http.ResponseWriter, r *receipt.Receipt, timeout time.Duration) *Client {
	return &Client{ResponseWriter: w, control: http.NewResponseController(w), receipt: r, timeout: timeout}
}

// Unwrap lets a ResponseController reach the connection.
func (c *Client) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// WriteHeader adds what the receipt says so far, if this is a model call.
func (c *Client) WriteHeader(status int) {
	if r := c.receipt; status >= http.StatusOK {
		if r.Status = status; r.Dialect != "" {
			c.Header().Set(receipt.IDHeader, r.ID)
		}
		if r.Dialect != "" && r.Outcome != "" && r.Refused == "" {
			c.Header().Set(receipt.OutcomeHeader, string(r.Outcome.Public()))
			c.Header().Set(receipt.AttemptsHeader, strconv.Itoa(max(len(r.Attempts), 1)))
		}
	}
	c.ResponseWriter.WriteHeader(status)
}

func (c *Client) Write(b []byte) (written int, _ error) {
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
func (c *Client) FlushError() error {
	if c.err == nil {
		c.err = c.control.Flush()
	}
	return c.err
}

// renewDeadline moves the deadline only now and then: doing so is not free.
func (c *Client) renewDeadline() {
	if c.timeout > 0 && time.Since(c.renewed) > c.timeout/16 {
		c.renewed = time.Now()
		_ = c.control.SetWriteDeadline(c.renewed.Add(c.timeout + c.timeout/16)) // a broken connection fails the write
	}
}

// TooSlow reports whether the client has stopped reading.
func (c *Client) TooSlow() bool { return errors.Is(c.err, os.ErrDeadlineExceeded) }

func (c *Client) committed() bool { return c.receipt.Status != 0 }

func (c *Client) commit(status int, header http.Header) {
	upstream.CopyHeaders(c.Header(), header)
	c.WriteHeader(status)
}

// respond gives a whole body of JSON. Once the status line is out, a failure breaks the connection.
func (c *Client) respond(status int, header http.Header, body []byte) {
	if !c.committed() {
		upstream.CopyHeaders(c.Header(), header)
		c.Header().Set("Content-Length", strconv.Itoa(len(body)))
		c.WriteHeader(status)
	} else if status != http.StatusOK {
		c.Break()
		return
	}
	_, _ = c.Write(body) // a client that has left needs no answer
}

// Fail answers with an error of our own, in a dialect's words.
func (c *Client) Fail(d *dialect.Dialect, status int, code, message string) {
	header := http.Header{"Content-Type": {"application/json"}}
	if status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	c.respond(status, header, d.ErrorBody(status, code, "loopproxy: "+message))
}

// FailAs tells of an upstream that gave no answer.
func (c *Client) FailAs(d *dialect.Dialect, host string, failure *receipt.Failure) {
	switch failure.Kind {
	case receipt.FailureConnect:
		c.Fail(d, http.StatusBadGateway, "upstream_unreachable", "no response from "+host+": "+failure.Cause)
	case receipt.FailureStall:
		c.Fail(d, http.StatusGatewayTimeout, "upstream_timeout", failure.Cause)
	default:
		c.Fail(d, http.StatusBadGateway, "upstream_failed", failure.Cause)
	}
}

// relay passes on what is left of a response, as it comes.
func (c *Client) relay(response *attempt.Response) {
	if !c.committed() {
		c.commit(response.Status, response.Header)
	}
	buf := make([]byte, 16<<10)
	for c.FlushError() == nil {
		n, err := response.Body.Read(buf)
		if _, _ = c.Write(buf[:n]); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			c.Break()
			return
		}
	}
}

// Break makes Close reset the connection. Agents then ask again and SDKs throw, whereas they take
// a clean end for the whole answer.
func (c *Client) Break() { c.broken = true }

// Close ends the response. It must be the last thing that a handler does.
func (c *Client) Close() {
	c.renewDeadline() // for the end of the body, which the server writes
	if c.broken && c.committed() {
		_ = c.FlushError() // the connection is going anyway
	}
	if c.broken || c.err != nil {
		panic(http.ErrAbortHandler)
	}
}
