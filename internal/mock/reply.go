package mock

import (
	"fmt"
	"net/http"
	"time"
)

// Reply is the scripted answer to one request.
type Reply struct {
	// Steps are what the model does. Unless one of them ends the reply, the
	// dialect's normal ending follows.
	Steps []Step
	// Status and Body, if either is set, are sent as they are instead of Steps.
	Status int
	Body   string
	// Header is laid over the default response headers.
	Header http.Header
	// Host is the server whose style of Chat is imitated. Other dialects ignore it,
	// unless AllDialects is set and the host is LlamaServer or Ollama.
	Host        Host
	AllDialects bool
	// Gzip compresses the body, whatever the request accepts.
	Gzip bool
	// Pace is the pause before each delta.
	Pace time.Duration
	// DeltaChars is the number of code points in a delta; zero means 4.
	DeltaChars int
	// Finish is the finish reason. Chat's "stop", "length", "tool_calls" and
	// "content_filter" are translated for the other dialects; any other is sent
	// as it is. Empty means "stop", or "tool_calls" after a call.
	Finish string
	// Usage, if zero, is estimated: a token for each delta and for 4 bytes of history.
	Usage Usage
	// ID is the response's id, from which all others derive. Empty means one made
	// from Request.N, so two fresh servers with one script send the same bytes.
	ID string
	// BeforeHeaders runs before the status line is sent: a Wait, Pause, Stall or Reset.
	BeforeHeaders Step
	// Fault interrupts the body at a position. See AfterEvent and AfterByte.
	Fault Fault
}

// Usage is the token count that a reply reports.
type Usage struct {
	// Input includes Cached, and Output includes Reasoning.
	Input, Cached, Output, Reasoning int
}

// Fault is a list of steps that are run at a position in the body.
// If none of them ends the reply, it carries on where it was.
type Fault struct {
	events, bytes int
	steps         []Step
}

// AfterEvent runs the steps once n events, comments included, have been sent.
func AfterEvent(n int, steps ...Step) Fault { return Fault{events: n, bytes: -1, steps: steps} }

// AfterByte runs the steps once n bytes have been sent, even in the middle of an event.
func AfterByte(n int, steps ...Step) Fault { return Fault{events: -1, bytes: n, steps: steps} }

// Script is a reply that has only steps.
func Script(steps ...Step) Reply { return Reply{Steps: steps} }

// Failure is an HTTP error with DeepSeek's body, which is the same in all dialects.
func Failure(status int, message string) Reply {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusUnauthorized:
		kind = "authentication_error"
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	body := fmt.Sprintf(`{"error":{"message":%s,"type":%[2]q,"param":null,"code":%[2]q}}`, quote(message), kind)
	return Reply{Status: status, Body: body}
}

func (r Reply) isLiteral() bool { return r.Status != 0 || r.Body != "" }
