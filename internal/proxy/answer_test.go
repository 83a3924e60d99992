package proxy_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

// answer is what a client makes of a response, in no dialect's words.
type answer struct {
	id, reasoning, text string
	calls               []toolCall
	// finish is stop, tool_calls, length or error; failure is the error's message.
	finish, failure string
	// input includes cached tokens.
	input, output int64
	// items are what the client stores as history.
	items []string
}

type toolCall struct{ id, name, args string }

// answer fails unless every client would accept the response.
func (p *reply) answer() answer {
	t := p.r.t
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("status %d, response:\n%s", p.status, brief(p.body))
		}
	}()
	require(t, !p.broken && utf8.ValidString(p.body), "the response is broken or not UTF-8")
	if p.r.stream {
		equal(t, "status", p.status, http.StatusOK)
		contains(t, "content type", p.header.Get("Content-Type"), "text/event-stream")
		return p.r.readStream(t, p.body)
	}
	contains(t, "content type", p.header.Get("Content-Type"), "application/json")
	require(t, gjson.Valid(p.body), "the body is not JSON")
	if message := gjson.Get(p.body, "error.message"); message.Exists() {
		return answer{finish: "error", failure: message.Str}
	}
	equal(t, "status", p.status, http.StatusOK)
	return p.r.readBody(t, gjson.Parse(p.body))
}

// failed fails unless a client would see that the response is no answer: by its status, by a
// connection that breaks, or by an error in the stream.
func (p *reply) failed(name string) {
	p.r.t.Helper()
	hasError := false
	if !p.broken && p.status == http.StatusOK && p.r.stream {
		all := events(p.r.t, p.body)
		last := gjson.Parse(all[len(all)-1].Data)
		hasError = last.Get("error").IsObject() || last.Get("type").Str == "response.failed"
	}
	// A body of Responses says for itself that it failed.
	require(p.r.t, p.broken || p.status >= http.StatusBadRequest || hasError || gjson.Get(p.body, "status").Str == "failed",
		"%s looks like a success:\n%s", name, brief(p.body))
	lacks(p.r.t, name, p.body, noticeStart)
}

// explanation fails unless the proxy gave the answer up, and returns what it said.
func (a answer) explanation(t testing.TB) string {
	t.Helper()
	equal(t, "tool calls", len(a.calls), 0)
	if a.finish == "error" {
		contains(t, "error", a.failure, "loopproxy")
		lacks(t, "text", a.text, noticeStart)
		return a.failure
	}
	equal(t, "finish", a.finish, "stop")
	equal(t, "notices in "+a.text, strings.Count(a.text, noticeStart), 1)
	return a.text[len(before(t, a.text, noticeStart)):]
}

// ranGoodCall fails unless the answer is the good tool call, once.
func (a answer) ranGoodCall(t testing.TB) {
	t.Helper()
	require(t, a.finish == "tool_calls" && len(a.calls) == 1, "want one call, got %+v", a)
	equal(t, "call", a.calls[0].name+a.calls[0].args, "run"+goodArgs)
}

func events(t testing.TB, stream string) []sse.Event {
	var all []sse.Event
	for event, err := range sse.Read(strings.NewReader(stream), &sse.ReadConfig{MaxEventSize: 32 << 20}) {
		require(t, err == nil, "reading events: %v", err)
		if event.Data != "" {
			all = append(all, event)
		}
	}
	require(t, len(all) > 0, "the stream has no event")
	return all
}

// asResponse lets an SDK's decoder read a stream that has been received.
func asResponse(stream string) *http.Response {
	return &http.Response{Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(strings.NewReader(stream))}
}

func isCount(value gjson.Result) bool {
	return value.Type == gjson.Number && value.Num >= 0 && value.Num == float64(value.Int())
}

// wholeUsage returns the input and output of a usage that has both and their sum.
func wholeUsage(t testing.TB, usage gjson.Result, inputKey, outputKey string) (int64, int64) {
	input, output, total := usage.Get(inputKey), usage.Get(outputKey), usage.Get("total_tokens")
	require(t, isCount(input) && isCount(output) && isCount(total) && total.Num == input.Num+output.Num, "partial usage: %s", usage.Raw)
	return input.Int(), output.Int()
}
