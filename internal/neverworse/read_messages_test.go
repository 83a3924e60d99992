package neverworse

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

type messagesReader struct {
	*reading
	blocks        []*block
	stop          string
	started, over bool
}

type block struct {
	kind, text, signature string
	call                  toolCall
	open                  bool
}

var (
	messagesEndings = map[string]ending{"end_turn": done, "tool_use": done, "max_tokens": limited, "refusal": refused}
	deltaKinds      = map[string]string{"thinking_delta": "thinking", "signature_delta": "thinking", "text_delta": "text", "input_json_delta": "tool_use"}
)

func (r *messagesReader) event(e event, data gjson.Result) {
	r.require(e.name == data.Get("type").Str, "the event %s has another type", e.name)
	r.require(!r.over, "%s follows the end", e.name)
	r.require(e.name == "error" || r.started != (e.name == "message_start"), "%s is out of place", e.name)
	r.require(r.stop == "" || e.name == "message_stop", "%s follows the stop reason", e.name)
	switch index := int(data.Get("index").Int()); e.name {
	case "message_start":
		r.started = true
	case "content_block_start":
		r.require(index == len(r.blocks), "block %d has index %d", len(r.blocks), index)
		r.begin(data.Get("content_block")).open = true
	case "content_block_delta", "content_block_stop":
		if r.require(index < len(r.blocks) && r.blocks[index].open, "%s for block %d, which is not open", e.name, index) {
			r.extend(r.blocks[index], data.Get("delta"), e)
		}
	case "message_delta":
		r.stop = data.Get("delta.stop_reason").Str
		r.require(data.Get("usage.output_tokens").Exists(), "message_delta has no usage")
		r.require(!slices.ContainsFunc(r.blocks, func(b *block) bool { return b.open }), "a block is left open")
	case "message_stop":
		r.over = r.require(r.stop != "", "the message ends with no stop reason")
	case "error":
		r.over = true
	}
}

func (r *messagesReader) begin(content gjson.Result) *block {
	b := &block{kind: content.Get("type").Str, text: content.Get("text").Str + content.Get("thinking").Str, signature: content.Get("signature").Str,
		call: toolCall{id: content.Get("id").Str, name: content.Get("name").Str}}
	r.blocks = append(r.blocks, b)
	return b
}

func (r *messagesReader) extend(b *block, delta gjson.Result, e event) {
	if b.open = delta.Exists(); !b.open {
		b.call.closed = true
		return
	}
	r.require(deltaKinds[delta.Get("type").Str] == b.kind, "%s in a block of %s", delta.Get("type").Str, b.kind)
	b.text += delta.Get("text").Str + delta.Get("thinking").Str
	b.signature += delta.Get("signature").Str
	b.call.add(delta.Get("partial_json").Str, e.at)
}

func (r *messagesReader) body(data gjson.Result) {
	for _, content := range data.Get("content").Array() {
		call := &r.begin(content).call
		call.arguments, call.closed = content.Get("input").Raw, true
	}
	r.stop, r.over = data.Get("stop_reason").Str, true
}

func (r *messagesReader) end() {
	if ending, known := messagesEndings[r.stop]; known && r.over {
		r.ending = ending
	}
	var content []any
	for _, b := range r.blocks {
		switch b.kind {
		case "thinking":
			r.require(b.signature != "" || r.host != mock.DeepSeek || r.ending != done, "a thinking block is not signed")
			r.reasoning, content = r.reasoning+b.text, append(content, object{"type": b.kind, "thinking": b.text, "signature": b.signature})
		case "text":
			r.require(b.text != "" || r.ending != done, "a text block is empty")
			r.require(r.calls == nil || strings.TrimSpace(b.text) == "", "text follows a call")
			r.text, content = r.text+b.text, append(content, object{"type": b.kind, "text": b.text})
		default:
			r.calls, content = append(r.calls, b.call), append(content, toolUse(b.call))
		}
	}
	if r.stored = r.text; content != nil {
		r.items = []any{object{"role": "assistant", "content": content}}
	}
}
