package dialect

import (
	"bytes"

	"loopproxy/internal/rawjson"
)

// responsesReader reads Responses events.
type responsesReader struct {
	reader
	// identity has the id, time and model of the first attempt's response.
	identity rawjson.Value
}

// Read implements Stream.
func (r *responsesReader) Read(frame []byte, event *Event) {
	data := r.begin(frame, event)
	if data == nil {
		return
	}
	var kind, text, sequence, padding rawjson.Value
	for key, value := range data.Members() {
		switch string(key) {
		case "type":
			kind = value
		case "delta":
			text = value
		case "output_index":
			event.block = value.Int()
		case "sequence_number":
			sequence, event.sequence = value, value.Int()
		case "obfuscation":
			padding = value
		}
	}
	name, ok := bytes.CutPrefix(kind.Inner(), []byte("response."))
	switch channel, isDelta := responsesDeltas[string(name)]; {
	case kind.Is("keepalive") || kind.Is("ping"):
		event.Kind = Idle
	case !ok:
		event.Kind = failureOrUnknown(data)
	case isDelta && text.IsString():
		event.step = stepDelta
		r.add(event, channel, event.block, text)
		r.pattern.learn(event, text, sequence, padding)
	default:
		r.readStructure(string(name), data, event)
	}
}

var responsesDeltas = map[string]Channel{
	"reasoning_text.delta":          Reasoning,
	"output_text.delta":             Text,
	"function_call_arguments.delta": ToolArgs,
	"custom_tool_call_input.delta":  ToolArgs,
}

var responsesPayloads = map[string]string{"output_item.added": "item", "output_item.done": "item", "content_part.done": "part"}

func (r *responsesReader) readStructure(name string, data rawjson.Value, event *Event) {
	// What these events carry is built into ours later.
	if key, ok := responsesPayloads[name]; ok && !data.Get(key).IsObject() {
		event.Kind = Unknown
		return
	}
	switch name {
	case "created", "in_progress", "queued":
		event.step = stepStart
		if r.identity == nil {
			r.identity = rawjson.Object("object", "response").SetFrom(data.Get("response"), "id", "created_at", "model")
		}
	case "output_item.added":
		event.step, event.Boundary = stepBlockStart, true
		if item := data.Get("item"); item.Get("call_id") != nil {
			r.addCall(event, item.Get("name"), nil)
		} else {
			event.Acts = !item.Get("type").Is("reasoning") && !item.Get("type").Is("message")
		}
	case "content_part.added":
		event.step = stepPartStart
	case "reasoning_text.done", "output_text.done", "function_call_arguments.done", "custom_tool_call_input.done":
		event.step, event.Boundary = stepTextDone, true
	case "content_part.done":
		event.step = stepPartDone
	case "output_item.done":
		event.step, event.Boundary, event.ClosesCall = stepBlockStop, true, data.Get("item", "call_id") != nil
	case "completed", "incomplete":
		event.Kind, event.step = Finish, stepFinish
		usage := data.Get("response", "usage")
		r.usage = Usage{Input: usage.Get("input_tokens").Int(), Output: usage.Get("output_tokens").Int(),
			Cached: usage.Get("input_tokens_details", "cached_tokens").Int()}
	case "failed":
		event.Kind = Failure
	case "reasoning.delta", "reasoning_summary_text.delta":
		// Other hosts' reasoning is guarded, but left out of an item that we close.
		r.add(event, Reasoning, event.block, data.Get("delta"))
	case "refusal.delta":
		event.Acts = true
	}
}
