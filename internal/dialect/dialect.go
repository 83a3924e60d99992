// Package dialect holds all that differs between Chat Completions, Messages and
// Responses: reading and writing streams, walking and editing histories, and
// assembling a stream into one body.
package dialect

import (
	"bytes"
	"net/http"
	"strings"

	"loopproxy/internal/rawjson"
)

// Dialect is one of the API's three grammars.
type Dialect interface {
	// Name labels the dialect in logs and metrics.
	Name() string
	// Endpoint is the path that an SDK adds to its base URL.
	Endpoint() string
	// NewStream begins one response to a client. Model is used if the response
	// has to be made up without any upstream event, and header is the request's.
	NewStream(model string, header http.Header) Stream
	NewAssembler() Assembler
	// ErrorBody words an error that the proxy originates.
	ErrorBody(status int, code, message string) []byte

	history
}

// The dialects.
var (
	Chat      Dialect = chat{}
	Messages  Dialect = messages{}
	Responses Dialect = responses{}
)

// ForPath returns the dialect that a POST to path speaks, or nil.
func ForPath(path string) Dialect {
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	switch n := len(segments); {
	case n == 0:
	case segments[n-1] == "messages":
		return Messages
	case segments[n-1] == "responses":
		return Responses
	case segments[n-1] == "completions" && n > 1 && segments[n-2] == "chat":
		return Chat
	}
	return nil
}

// Stream is one response as the client sees it, made of one or more attempts.
// Events are read as they arrive and may be forwarded later or never, so all
// that is written follows from what was forwarded.
type Stream interface {
	// Read fills event from a frame. The event is valid as long as the frame.
	Read(frame []byte, event *Event)
	// ReadRun is much the cheapest way to read. It takes deltas like the last
	// from bytes that have not been framed, for as long as the screen passes them,
	// and makes one event of them all. It returns their size, which may be 0.
	// A run can be forwarded only before the first Splice.
	ReadRun(unframed []byte, event *Event, screen Screen) int
	// Usage is what the upstream has reported of the current attempt.
	Usage() Usage

	// Forward relays an event: byte for byte, until the first Splice.
	Forward(out *bytes.Buffer, event *Event)
	// Recall comes before the first words or ending of ours. It supplies the
	// reasoning and text forwarded so far, to a dialect that has to restate them.
	Recall(sent func(Channel) []byte)
	// Open returns how many bytes the client has of a channel's open block,
	// since the last Say or Splice.
	Open(Channel) int
	// Say adds words of ours to the channel's open block, or to a new one.
	Say(out *bytes.Buffer, note Note)
	// Splice closes the open blocks. Events that follow are a new attempt's.
	Splice(out *bytes.Buffer)
	Heartbeat(out *bytes.Buffer)
	// Complete follows a retry's Finish or Failure. It adds the last event if the
	// upstream left that out.
	Complete(out *bytes.Buffer)
	// Stop ends the response as a success.
	Stop(out *bytes.Buffer, reason StopReason, u Usage)
	// Fail ends the response with an error that clients do not retry.
	Fail(out *bytes.Buffer, message string, u Usage)

	// Replay returns a cut attempt's healthy part as history, in the field
	// names that this upstream uses.
	Replay(reasoning, text string) []rawjson.Value
}

// Screen decides whether a delta may join a run.
type Screen interface {
	Passes(channel Channel, text []byte) bool
}

// Assembler builds the body that a non-streaming request would have got.
type Assembler interface {
	// Add fails on an event whose place in the body is not known.
	Add(event *Event) error
	// TakesRun reports whether the next event may be a run.
	TakesRun() bool
	// Body returns the result. If the answer has no reasoning, it is given the
	// one supplied, unless that is empty.
	Body(reasoning string) []byte
}

// Note is text of ours in a stream.
type Note struct {
	Channel Channel
	Text    string
	// Where a dialect restates a block at its end, the last Retract bytes of
	// the block are left out and Restated, if set, stands for Text.
	Retract  int
	Restated string
}

// StopReason is how a response that we end appears to have ended.
type StopReason uint8

// The stop reasons.
const (
	StopAnswered StopReason = iota
	StopToolCall
	// StopLimit leaves the open tool call broken, as a token limit would.
	StopLimit
)

// Usage counts tokens. Input includes Cached, and Output includes Reasoning.
type Usage struct{ Input, Cached, Output, Reasoning int }

// ErrorCode marks the errors that stand for a cut.
const ErrorCode = "loop_detected"

func errorType(status int) string {
	if status >= 500 {
		return "api_error"
	}
	return "invalid_request_error"
}

// FailureResponse returns what a Failure event is to a non-streaming call. SDKs
// take any body under 200 for a result, unless it is a response that says it failed.
func FailureResponse(event *Event) (status int, body []byte) {
	data := event.Data()
	if response := data.Get("response"); response.IsObject() {
		return http.StatusOK, bytes.Clone(response)
	}
	switch cause := data.Get("error"); {
	case cause.Get("code").Int() >= 400 && cause.Get("code").Int() < 600 && cause.Get("code").Int() != http.StatusUnauthorized:
		status = cause.Get("code").Int()
	case cause.Get("type").Is("invalid_request_error"):
		status = http.StatusBadRequest
	case cause.Get("type").Is("rate_limit_error"):
		status = http.StatusTooManyRequests
	default:
		status = http.StatusBadGateway
	}
	return status, bytes.Clone(data)
}

func openAIError(status int, code, message string) []byte {
	return rawjson.Object("error", rawjson.Object("message", message, "type", errorType(status), "param", nil, "code", code))
}
