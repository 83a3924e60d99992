package mock

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// The dialects, as Request.Dialect names them.
const (
	Chat      = "chat"
	Messages  = "messages"
	Responses = "responses"
)

// Request is one call that the server received.
type Request struct {
	// N counts the server's requests from 1.
	N int
	// Dialect is Chat, Messages or Responses for a model call, and otherwise empty.
	Dialect             string
	Method, Path, Query string
	Header              http.Header
	Body                []byte
	Stream              bool
	// Thinking says whether the request leaves thinking on. Steps play as they
	// are scripted either way.
	Thinking bool
	// Refusal is the message of the 400 that the request got instead of a scripted reply.
	Refusal string

	fields map[string]gjson.Result // the top level of Body
	end    *ending
}

// Outcome is how a request ended.
type Outcome struct {
	// ClosedEarly is true if the peer left before the reply was over.
	ClosedEarly bool
	// Written is the response body as far as it was sent, before any compression.
	Written []byte
	// Chars counts the code points of reasoning, text and arguments generated.
	Chars int
}

type ending struct {
	done    chan struct{}
	outcome Outcome
}

// Done is closed when the request has ended.
func (r Request) Done() <-chan struct{} { return r.end.done }

// Wait waits for the request to end and tells how it did.
func (r Request) Wait(ctx context.Context) (Outcome, error) {
	select {
	case <-r.end.done:
		return r.end.outcome, nil
	case <-ctx.Done():
		return Outcome{}, ctx.Err()
	}
}

func newRequest(r *http.Request, body []byte) Request {
	request := Request{
		Dialect: dialectOf(r),
		Method:  r.Method,
		Path:    r.URL.Path,
		Query:   r.URL.RawQuery,
		Header:  r.Header.Clone(),
		Body:    body,
		end:     &ending{done: make(chan struct{})},
	}
	if request.Dialect != "" {
		request.fields = gjson.ParseBytes(body).Map()
		request.Stream = request.fields["stream"].Bool()
		request.Thinking = request.thinks()
	}
	return request
}

func dialectOf(r *http.Request) string {
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
		return ""
	case strings.HasSuffix(path, "/chat/completions"):
		return Chat
	case strings.HasSuffix(path, "/messages"):
		return Messages
	case strings.HasSuffix(path, "/responses"):
		return Responses
	}
	return ""
}

// thinks applies DeepSeek's rule that an explicit toggle beats the effort.
func (r Request) thinks() bool {
	if toggle := r.toggle(); toggle != "" {
		return toggle != "disabled"
	}
	return r.effort() != "none"
}

func (r Request) toggle() string {
	if r.Dialect == Responses {
		return ""
	}
	return r.fields["thinking"].Get("type").String()
}

func (r Request) effort() string {
	switch r.Dialect {
	case Messages:
		return r.fields["output_config"].Get("effort").String()
	case Responses:
		return r.fields["reasoning"].Get("effort").String()
	}
	return r.fields["reasoning_effort"].String()
}

func (r Request) history() gjson.Result {
	if r.Dialect == Responses {
		return r.fields["input"]
	}
	return r.fields["messages"]
}

func (r Request) model() string { return cmp.Or(r.fields["model"].String(), "deepseek-flash") }

func (r Request) hasTools() bool { return r.fields["tools"].Get("0").Exists() }

func (r Request) tokenLimit() int {
	const defaultLimit = 8192
	return int(cmp.Or(r.fields["max_tokens"].Int(), r.fields["max_output_tokens"].Int(), defaultLimit))
}

func (r Request) wantsLogprobs() bool {
	return r.fields["logprobs"].Bool() || r.fields["top_logprobs"].Int() > 0 ||
		strings.Contains(r.fields["include"].Raw, "message.output_text.logprobs")
}
