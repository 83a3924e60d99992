package neverworse

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type responsesReader struct {
	*reading
	output        []*item
	sequence      int64
	started, over bool
}

type item struct {
	id, kind string
	call     toolCall
	// closed is the item as its last event has it.
	closed   gjson.Result
	partOpen bool
}

func idOf(item gjson.Result) string { return cmp.Or(item.Get("id").Str, item.Get("call_id").Str) }

func (r *responsesReader) event(e event, data gjson.Result) {
	name := strings.TrimPrefix(e.name, "response.")
	r.require(e.name == data.Get("type").Str, "the event %s has another type", e.name)
	r.require(!r.over, "%s follows the end", name)
	r.require(r.started != (name == "created") || name == "failed", "%s is out of place", name)
	if number := data.Get("sequence_number"); number.Exists() {
		r.require(number.Int() > r.sequence || !r.started, "sequence number %d follows %d", number.Int(), r.sequence)
		r.sequence = number.Int()
	}
	switch r.started = true; name {
	case "created", "in_progress":
	case "completed", "incomplete", "failed":
		r.finish(data.Get("response"))
	case "output_item.added":
		r.add(data.Get("item"))
		fallthrough
	default:
		id := cmp.Or(data.Get("item_id").Str, idOf(data.Get("item")))
		at := slices.IndexFunc(r.output, func(it *item) bool { return it.id == id })
		if r.require(at >= 0 && !r.output[at].closed.Exists(), "%s for %s, which is not open", name, id) {
			index := data.Get("output_index")
			r.require(!index.Exists() || int(index.Int()) == at, "item %d has index %d", at, index.Int())
			r.extend(r.output[at], name, data, e)
		}
	}
}

func (r *responsesReader) add(added gjson.Result) *item {
	it := &item{id: idOf(added), kind: added.Get("type").Str, call: toolCall{id: added.Get("call_id").Str, name: added.Get("name").Str}}
	r.require(!slices.ContainsFunc(r.output, func(other *item) bool { return other.id == it.id }), "two items have the id %s", it.id)
	r.output = append(r.output, it)
	return it
}

func (r *responsesReader) extend(it *item, name string, data gjson.Result, e event) {
	switch delta := data.Get("delta").Str; name {
	case "content_part.added", "reasoning_summary_part.added":
		r.require(!it.partOpen, "a part of %s begins inside another", it.id)
		it.partOpen = true
	case "content_part.done", "reasoning_summary_part.done":
		it.partOpen = false
	case "output_text.delta":
		r.require(it.partOpen && it.kind == "message", "text comes outside a part of a message")
		r.text += delta
	case "reasoning_text.delta", "reasoning_summary_text.delta":
		r.require(it.kind == "reasoning", "reasoning comes in a %s", it.kind)
		r.reasoning += delta
	case "function_call_arguments.delta":
		it.call.add(delta, e.at)
	case "output_item.done":
		r.require(!it.partOpen, "%s closes with a part open", it.id)
		r.close(it, data.Get("item"))
	}
}

func (r *responsesReader) close(it *item, closed gjson.Result) {
	it.closed, it.call.closed, it.call.arguments = closed, true, closed.Get("arguments").Str
	if r.items = append(r.items, json.RawMessage(closed.Raw)); it.kind == "message" {
		r.lastMessage = textOf(closed.Get("content"))
		r.stored += r.lastMessage
	}
}

func (r *responsesReader) finish(response gjson.Result) {
	endings := map[string]ending{"completed": done, "incomplete max_output_tokens": limited, "incomplete content_filter": refused}
	r.over, r.ending = true, cmp.Or(endings[strings.TrimSpace(response.Get("status").Str+" "+response.Get("incomplete_details.reason").Str)], failed)
	output := response.Get("output").Array()
	if r.ending != done || !r.require(len(output) == len(r.output), "the final output has %d of %d items", len(output), len(r.output)) {
		return
	}
	for i, it := range r.output {
		// Codex forgets a message that is never closed, and then needs its text in the next.
		if r.require(it.closed.Exists() || r.client.name == codex.name && it.kind == "message", "%s is left open", it.id) && it.closed.Exists() {
			r.require(output[i].Raw == it.closed.Raw, "the final output has %s for %s", output[i].Raw, it.closed.Raw)
		}
	}
}

func (r *responsesReader) body(data gjson.Result) {
	for _, whole := range data.Get("output").Array() {
		if r.close(r.add(whole), whole); whole.Get("type").Str == "reasoning" {
			r.reasoning += textOf(whole.Get("content")) + textOf(whole.Get("summary"))
		}
	}
	r.text = r.stored
	r.finish(data)
}

func (r *responsesReader) end() {
	for _, it := range r.output {
		if it.kind == "function_call" {
			r.calls = append(r.calls, it.call)
		}
	}
}
