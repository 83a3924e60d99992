package neverworse

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

// reading is what a strict client makes of a response.
type reading struct {
	*scenario
	ending ending
	// text is what the user saw, and stored what is kept of it: Responses can restate a message.
	reasoning, text, stored string
	// lastMessage is all that Codex takes for the answer.
	lastMessage string
	calls       []toolCall
	// items join the history.
	items []any
	// events are those of a stream.
	events []event
	// invalid has each breach of the dialect's grammar.
	invalid []string
}

type ending string

const (
	done    ending = "done"
	limited ending = "out of tokens"
	refused ending = "refused"
	// failed is any failure that the client can see.
	failed ending = "failed"
)

type toolCall struct {
	id, name, arguments string
	// closed is set once the dialect lets a client take the call for whole.
	closed bool
	// began and ended are when the first and the last of its arguments came.
	began, ended time.Duration
}

func (c *toolCall) add(arguments string, at time.Duration) {
	if c.arguments == "" {
		c.began = at
	}
	c.arguments, c.ended = c.arguments+arguments, at
}

type event struct {
	raw, name, comment, data string
	at                       time.Duration
}

func (e event) isHeartbeat() bool {
	return e.data == "" && !strings.HasPrefix(e.comment, "loopproxy") || e.name == "ping" || e.name == "keepalive"
}

// reader reads one dialect.
type reader interface {
	event(e event, data gjson.Result)
	body(data gjson.Result)
	end()
}

func read(s *scenario, d *delivery) *reading {
	r := &reading{scenario: s, ending: failed}
	dialect := map[string]reader{mock.Chat: &chatReader{reading: r}, mock.Messages: &messagesReader{reading: r}, mock.Responses: &responsesReader{reading: r}}[s.dialect]
	r.require(utf8.Valid(d.body), "the body is not UTF-8")
	switch {
	case d.status != http.StatusOK:
		return r
	case strings.HasPrefix(d.header.Get("Content-Type"), "text/event-stream"):
		r.split(d)
		for _, e := range r.events {
			if !e.isHeartbeat() && e.data != "" && r.require(e.data == "[DONE]" || gjson.Valid(e.data), "an event is not JSON: %s", e.data) {
				dialect.event(e, gjson.Parse(e.data))
			}
		}
	case gjson.ValidBytes(d.body) && !gjson.GetBytes(d.body, "error").IsObject():
		dialect.body(gjson.ParseBytes(d.body))
	}
	if dialect.end(); d.broken {
		r.ending = failed
	}
	return r
}

func (r *reading) split(d *delivery) {
	var e event
	start, end, arrivals := 0, 0, d.arrivals
	for line := range bytes.Lines(d.body) {
		for end += len(line); arrivals[0].bytes < end; {
			arrivals = arrivals[1:]
		}
		field, value, _ := strings.Cut(string(bytes.TrimRight(line, "\r\n")), ":")
		switch value = strings.TrimPrefix(value, " "); {
		case field == "event":
			e.name = value
		case field == "data":
			e.data += value
		case line[0] == ':':
			e.comment = value
		case r.require(field == "", "a line of the stream is no field: %s", line):
			e.raw, e.at = string(d.body[start:end]), arrivals[0].at
			r.events, e, start = append(r.events, e), event{}, end
		}
	}
	r.require(start == end, "the stream ends inside an event")
}

func (r *reading) require(holds bool, breach string, args ...any) bool {
	if !holds {
		r.invalid = append(r.invalid, fmt.Sprintf(breach, args...))
	}
	return holds
}

// ran returns the arguments of the calls that the client runs.
func (r *reading) ran() (calls []string) {
	for _, call := range r.calls {
		// Anthropic's SDK repairs arguments that were cut.
		isRunnable := gjson.Valid(call.arguments) || r.dialect == mock.Messages
		if isRunnable && (r.ending == done || r.client.eager && call.closed) {
			calls = append(calls, call.arguments)
		}
	}
	return calls
}

func (r *reading) String() string {
	return fmt.Sprintf("%s\n    reasoning %q\n    text %q\n    ran %.300q of %d calls", r.ending, r.reasoning, r.text, r.ran(), len(r.calls))
}
