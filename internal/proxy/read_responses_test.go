package proxy_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
)

// itemTypes has the type of item to which each family of events belongs.
var itemTypes = map[string]string{"reasoning_text": "reasoning", "output_text": "message", "function_call_arguments": "function_call"}

// responsesReader applies the rules of openai-node, Codex and the AI SDK together.
type responsesReader struct {
	t        testing.TB
	id       string
	sequence int64
	items    []*responseItem
	final    gjson.Result
}

type responseItem struct {
	added, done    gjson.Result
	deltas, stated string
	partOpen       bool
}

func readResponsesStream(t testing.TB, stream string) answer {
	r := responsesReader{t: t}
	for _, event := range events(t, stream) {
		data := gjson.Parse(event.Data)
		require(t, gjson.Valid(event.Data) && data.Get("type").Str == event.Type && !r.final.Exists(), "malformed or late event: %+v", event)
		number := data.Get("sequence_number")
		require(t, isCount(number) && number.Int() <= r.sequence, "want sequence number %d: %s", r.sequence, data.Raw)
		if number.Int() == r.sequence {
			r.sequence++
		} else {
			equal(t, "event that repeats a sequence number", event.Type, "keepalive")
		}
		r.read(strings.TrimPrefix(event.Type, "response."), data)
	}
	require(t, r.final.Exists(), "the stream has no terminal event")
	a := r.collect()
	r.agreesWithOpenAI(stream)
	return a
}

func (r *responsesReader) read(name string, data gjson.Result) {
	t := r.t
	require(t, (name == "created") == (r.id == ""), "out of place: %s", data.Raw)
	switch name {
	case "keepalive":
	case "created":
		r.id = data.Get("response.id").Str
	case "in_progress":
		require(t, len(r.items) == 0 && data.Get("response.id").Str == r.id, "a second start: %s", data.Raw)
	case "completed", "incomplete":
		r.final = data.Get("response")
		equal(t, "final id and status", r.final.Get("id").Str+r.final.Get("status").Str, r.id+name)
	case "output_item.added":
		isTaken := slices.ContainsFunc(r.items, func(it *responseItem) bool { return it.added.Get("id").Str == data.Get("item.id").Str })
		require(t, !isTaken && data.Get("output_index").Raw == fmt.Sprint(len(r.items)), "want a new id at index %d: %s", len(r.items), data.Raw)
		r.items = append(r.items, &responseItem{added: data.Get("item")})
	default:
		r.readItemEvent(name, data)
	}
}

func (r *responsesReader) readItemEvent(name string, data gjson.Result) {
	t, index := r.t, data.Get("output_index")
	require(t, isCount(index) && int(index.Int()) < len(r.items) && !r.items[index.Int()].done.Exists(), "no such open item: %s", data.Raw)
	item := r.items[index.Int()]
	equal(t, "item id", data.Get("item_id").Str+data.Get("item.id").Str, item.added.Get("id").Str)
	switch family, phase, _ := strings.Cut(name, "."); {
	case family == "content_part":
		require(t, item.partOpen == (phase == "done") && data.Get("part.text").Str == item.stated, "part out of step: %s", data.Raw)
		item.partOpen = !item.partOpen
	case name == "output_item.done":
		item.done = data.Get("item")
		require(t, !item.partOpen, "an item closed ahead of its part: %s", data.Raw)
		equal(t, "text of the done item", item.done.Get("content.0.text").Str+item.done.Get("arguments").Str, item.stated)
	case itemTypes[family] != item.added.Get("type").Str || item.partOpen == (family == "function_call_arguments"):
		t.Fatalf("unknown or misplaced event: %s", data.Raw)
	case phase == "delta":
		item.deltas += data.Get("delta").Str
	default:
		// Only a cut may restate a text as something else than its deltas.
		if item.stated = data.Get("text").Str + data.Get("arguments").Str; !strings.Contains(item.stated, markerStart) {
			equal(t, "restated text", item.stated, item.deltas)
		}
	}
}

func (r *responsesReader) collect() answer {
	a, output := readResponsesBody(r.t, r.final), r.final.Get("output").Array()
	equal(r.t, "items in the final output", len(output), len(r.items))
	// The AI SDK keeps the deltas, and Codex the done items.
	a.reasoning, a.text = "", ""
	for i, item := range r.items {
		kind := item.added.Get("type").Str
		switch kind {
		case "reasoning":
			a.reasoning += item.deltas
		case "message":
			a.text += item.deltas
		}
		// Codex runs any call that is closed, so one that is cut short stays open.
		if kind == "function_call" && !gjson.Valid(item.deltas) {
			require(r.t, !item.done.Exists() && a.finish == "length", "a broken call was closed, or the finish is %q", a.finish)
		} else {
			equalJSON(r.t, "final item against the done one", output[i].Raw, item.done.Raw)
		}
	}
	return a
}

func (r *responsesReader) agreesWithOpenAI(stream string) {
	all := ssestream.NewStream[responses.ResponsesServerEventUnion](ssestream.NewDecoder(asResponse(stream)), nil) //nolint:bodyclose // in memory
	var sum responses.ResponseAccumulator
	for all.Next() {
		equal(r.t, "openai-go's accumulator", sum.AddEvent(all.Current()), nil)
	}
	final, err := sum.ReconstructedResponse()
	equal(r.t, "openai-go's error", errors.Join(all.Err(), err), nil)
	equal(r.t, "openai-go's text", final.OutputText(), readResponsesBody(r.t, r.final).text)
}

func readResponsesBody(t testing.TB, body gjson.Result) answer {
	a := answer{id: body.Get("id").Str, finish: "stop", failure: body.Get("error.message").Str}
	for _, item := range body.Get("output").Array() {
		a.items = append(a.items, item.Raw)
		switch item.Get("type").Str {
		case "reasoning":
			a.reasoning += item.Get("content.0.text").Str
		case "message":
			a.text += item.Get("content.0.text").Str
		default:
			a.finish, a.calls = "tool_calls", append(a.calls, toolCall{item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str})
		}
	}
	if body.Get("incomplete_details.reason").Str == "max_output_tokens" {
		a.finish = "length"
	} else if body.Get("status").Str != "completed" {
		a.finish = "error"
	}
	a.input, a.output = wholeUsage(t, body.Get("usage"), "input_tokens", "output_tokens")
	return a
}

func responsesSaid(reasoning, text string, calls ...toolCall) []string {
	var items []string
	if reasoning != "" {
		items = append(items, `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":`+quote(reasoning)+`}]}`)
	}
	if text != "" {
		items = append(items, `{"type":"message","role":"assistant","content":[{"type":"output_text","text":`+quote(text)+`}]}`)
	}
	for _, call := range calls {
		items = append(items, fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`, call.id, call.name, quote(call.args)))
	}
	return items
}
