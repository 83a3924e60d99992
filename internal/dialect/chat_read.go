package dialect

import (
	"loopproxy/internal/rawjson"
)

// chatReader reads Chat Completions chunks.
type chatReader struct {
	reader
	// envelope has the id, time and model of the response's first chunk.
	envelope rawjson.Value
	// reasoningFields are where this host puts reasoning.
	reasoningFields reasoningFields
	tags            thinkTags
}

type reasoningFields struct {
	name    string
	details bool
}

// Read implements Stream.
func (r *chatReader) Read(frame []byte, event *Event) {
	if data := r.begin(frame, event); data != nil {
		r.readChunk(data, event)
	}
	r.tags.relabel(event)
}

// ReadRun implements Stream.
func (r *chatReader) ReadRun(unframed []byte, event *Event, screen Screen) int {
	if r.pattern.channel == Text && r.tags.phase != inPlainText {
		return 0
	}
	return r.reader.ReadRun(unframed, event, screen)
}

func (r *chatReader) readChunk(chunk rawjson.Value, event *Event) {
	var choices, usage, padding rawjson.Value
	for key, value := range chunk.Members() {
		switch string(key) {
		case "choices":
			choices = value
		case "usage":
			usage = value
		case "obfuscation":
			padding = value
		case "error":
			if value.IsSet() {
				event.Kind = Failure
				return
			}
		}
	}
	if !choices.IsArray() && !usage.IsObject() {
		event.Kind = Unknown
		return
	}
	if r.envelope == nil && chunk.Get("id").HasText() {
		r.envelope = rawjson.Object().SetFrom(chunk, "id", "object", "created", "model", "system_fingerprint")
	}
	if usage.IsObject() {
		r.usage = Usage{Input: usage.Get("prompt_tokens").Int(), Output: usage.Get("completion_tokens").Int(),
			Cached: usage.Get("prompt_tokens_details", "cached_tokens").Int()}
	}
	var text, echo rawjson.Value
	for key, value := range choices.First().Members() {
		switch {
		case string(key) == "delta":
			text, echo = r.readDelta(value, event)
		case string(key) == "finish_reason" && value.HasText():
			event.Kind, event.step = Finish, stepFinish
		}
	}
	if event.Kind == Content && text != nil {
		event.step = stepDelta
		r.pattern.learn(event, text, echo, padding)
	}
}

// readDelta returns the last string that it read, and the copy of it that some
// hosts send along.
func (r *chatReader) readDelta(delta rawjson.Value, event *Event) (text, echo rawjson.Value) {
	var reasoningContent, reasoning, details, content, calls rawjson.Value
	for key, value := range delta.Members() {
		switch string(key) {
		case "reasoning_content":
			reasoningContent = value
		case "reasoning":
			reasoning = value
		case "reasoning_details":
			details = value
		case "content":
			content = value
		case "tool_calls":
			calls = value
		case "function_call", "refusal":
			event.Acts = event.Acts || value.IsObject() || value.HasText()
		}
	}
	// Only one field is read: the same text twice would look like a loop.
	switch detail := details.First().Get("text"); {
	case reasoningContent.HasText():
		text, r.reasoningFields = reasoningContent, reasoningFields{name: "reasoning_content"}
		if reasoning.HasText() {
			echo = reasoning
		}
	case reasoning.HasText():
		text, echo, r.reasoningFields = reasoning, detail, reasoningFields{"reasoning", detail != nil}
	case detail.HasText():
		text, r.reasoningFields = detail, reasoningFields{details: true}
	}
	r.add(event, Reasoning, 0, text)
	if content.HasText() {
		text = content
		r.add(event, Text, 0, text)
	}
	for call := range calls.Elements() {
		event.block, text = call.Get("index").Int(), call.Get("function", "arguments")
		event.Boundary = event.Boundary || call.Get("id").HasText() || call.Get("function", "name").HasText()
		r.addCall(event, call.Get("function", "name"), text)
	}
	if event.Boundary || event.Acts || !text.IsString() {
		return nil, nil
	}
	return text, echo
}
