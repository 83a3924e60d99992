package dialect

import (
	"bytes"

	"loopproxy/internal/rawjson"
)

// messagesReader reads Anthropic Messages events.
type messagesReader struct {
	reader
	id string // of the response's first message_start
	// startUsage has the input counters of the current attempt.
	startUsage rawjson.Value
	calls      map[int]bool // the open blocks that are the client's tool calls
}

// messagesBlock is how the dialect spells a block of reasoning or text.
var messagesBlock = [2]struct{ kind, delta string }{
	Reasoning: {"thinking", "thinking_delta"},
	Text:      {"text", "text_delta"},
}

// Read implements Stream.
func (r *messagesReader) Read(frame []byte, event *Event) {
	data := r.begin(frame, event)
	if data == nil {
		return
	}
	event.block = data.Get("index").Int()
	switch string(data.Get("type").Inner()) {
	case "content_block_delta":
		r.readDelta(data.Get("delta"), event)
	case "content_block_start":
		r.readBlockStart(data.Get("content_block"), event)
	case "content_block_stop":
		event.step, event.Boundary, event.ClosesCall = stepBlockStop, true, r.calls[event.block]
		delete(r.calls, event.block)
	case "message_start":
		event.step, r.startUsage = stepStart, bytes.Clone(data.Get("message", "usage"))
		r.readUsage(r.startUsage)
		if r.id == "" {
			r.id = data.Get("message", "id").Text()
		}
	case "message_delta":
		r.readUsage(data.Get("usage"))
		if data.Get("delta", "stop_reason").IsSet() {
			event.Kind, event.step = Finish, stepFinish
		}
	case "message_stop":
		event.Kind = Finish
	case "ping":
		event.Kind = Idle
	default:
		event.Kind = failureOrUnknown(data)
	}
}

func failureOrUnknown(data rawjson.Value) Kind {
	if data.Get("error").IsSet() || data.Get("type").Is("error") {
		return Failure
	}
	return Unknown
}

func (r *messagesReader) readUsage(usage rawjson.Value) {
	cached := usage.Get("cache_read_input_tokens").Int()
	if input := usage.Get("input_tokens").Int() + cached; input > 0 {
		r.usage.Input, r.usage.Cached = input, cached
	}
	r.usage.Output = usage.Get("output_tokens").Int()
}

func (r *messagesReader) readBlockStart(block rawjson.Value, event *Event) {
	event.step, event.Boundary = stepBlockStart, true
	switch string(block.Get("type").Inner()) {
	case "thinking":
		r.add(event, Reasoning, event.block, block.Get("thinking"))
	case "text":
		r.add(event, Text, event.block, block.Get("text"))
	case "tool_use":
		if r.calls == nil {
			r.calls = map[int]bool{}
		}
		r.calls[event.block] = true
		r.addCall(event, block.Get("name"), nil)
	default:
		event.Acts = true
	}
}

func (r *messagesReader) readDelta(delta rawjson.Value, event *Event) {
	event.step = stepDelta
	var text rawjson.Value
	switch string(delta.Get("type").Inner()) {
	case "thinking_delta":
		text = delta.Get("thinking")
		r.add(event, Reasoning, event.block, text)
	case "text_delta":
		text = delta.Get("text")
		r.add(event, Text, event.block, text)
	case "input_json_delta":
		if r.calls[event.block] {
			text = delta.Get("partial_json")
			r.add(event, ToolArgs, event.block, text)
		}
	case "signature_delta":
		event.step = stepSignature
	}
	if text.IsString() {
		r.pattern.learn(event, text)
	}
}
