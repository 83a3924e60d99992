package chat

import (
	"bytes"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type decoder struct {
	dialect.Reader
	tags   thinkTags
	latest map[int]call // by the host's index
}

type call struct {
	number int
	id     string
}

var stops = map[string]dialect.Stop{
	"stop": dialect.Normal, "tool_calls": dialect.Called, "function_call": dialect.Called,
	"length": dialect.Limit, "content_filter": dialect.Refusal, "refusal": dialect.Refusal,
}

func (d *decoder) Read(frame []byte, event *dialect.Event) {
	if data := d.Begin(frame, event); data != nil {
		d.readChunk(data, event)
	}
	d.tags.relabel(event)
}

func readBody(body rawjson.Value) (event dialect.Event, facts dialect.Facts, ok bool) {
	var d decoder
	choice := body.Get("choices").First()
	d.readUsage(body.Get("usage"))
	d.readStop(choice.Get("finish_reason"), &event)
	d.readSaid(choice.Get("message"), &event)
	for call := range choice.Get("message", "tool_calls").Elements() {
		name, arguments := nameAndArguments(call)
		d.AddWholeCall(&event, name, arguments)
	}
	event.Kind = dialect.End
	d.tags.relabel(&event)
	return event, d.Known, choice.Get("message").IsObject()
}

func (d *decoder) readChunk(chunk rawjson.Value, event *dialect.Event) {
	var choices, usage, padding rawjson.Value
	for key, value := range chunk.Members() {
		switch string(key) {
		case "choices":
			choices = value
		case "usage":
			usage = value
		case "obfuscation":
			padding = value
		case serverToolEvent:
			event.Acts = value.IsSet()
		case "error":
			if value.IsSet() {
				event.Kind = dialect.Failure
				return
			}
		}
	}
	if !choices.IsArray() && !usage.IsObject() {
		event.Kind = dialect.Unknown
		return
	}
	d.readUsage(usage)
	var text, echo rawjson.Value
	for choice := range choices.Elements() {
		for key, value := range choice.Members() {
			switch string(key) {
			case "delta":
				text, echo = d.readDelta(value, event)
			case "finish_reason":
				d.readStop(value, event)
			case "message", "text", serverToolEvent:
				event.Acts = event.Acts || value.HasContent()
			}
		}
	}
	if event.Kind == dialect.Content && !event.Acts {
		d.Learn(event, text, echo, padding)
	}
}

const serverToolEvent = "server_tool_event"

func (d *decoder) readUsage(usage rawjson.Value) {
	if usage.IsObject() {
		d.Known.Usage = dialect.Usage{Input: usage.Get("prompt_tokens").Int(), Output: usage.Get("completion_tokens").Int(),
			Cached: usage.Get("prompt_tokens_details", "cached_tokens").Int()}
	}
}

func (d *decoder) readStop(reason rawjson.Value, event *dialect.Event) {
	if reason.HasText() {
		event.Kind, event.Stop = dialect.Finish, dialect.StopNamed(stops, reason)
	}
}

// readDelta returns the string that later events may vary, and the copy of it that some hosts send along.
func (d *decoder) readDelta(delta rawjson.Value, event *dialect.Event) (text, echo rawjson.Value) {
	text, echo = d.readSaid(delta, event)
	for fragment := range delta.Get("tool_calls").Elements() {
		name, arguments := nameAndArguments(fragment)
		d.AddArguments(event, d.callOf(fragment, name, arguments), name, arguments)
		if text = arguments; name.HasText() {
			text = nil
		}
	}
	return text, echo
}

func (d *decoder) readSaid(delta rawjson.Value, event *dialect.Event) (text, echo rawjson.Value) {
	var reasoningContent, reasoning, details, content rawjson.Value
	for key, value := range delta.Members() {
		switch string(key) {
		case "reasoning_content":
			reasoningContent = value
		case "reasoning":
			reasoning = value
		case "reasoning_details":
			details = value
		case "tool_calls":
		case "refusal":
			event.Acts = event.Acts || value.HasText()
		case "content":
			content = value
			fallthrough
		default:
			event.Acts = event.Acts || !value.IsString() && value.HasContent()
		}
	}
	// Only one field is read: the same text twice would look like a loop.
	switch detail := details.First().Get("text"); {
	case reasoningContent.HasText():
		text, d.Known.ReasoningField, d.Known.ReasoningDetails = reasoningContent, "reasoning_content", false
		if reasoning.HasText() {
			echo = reasoning
		}
	case reasoning.HasText():
		text, echo, d.Known.ReasoningField, d.Known.ReasoningDetails = reasoning, detail, "reasoning", detail != nil
	case detail.HasText():
		text, d.Known.ReasoningField, d.Known.ReasoningDetails = detail, "", true
	}
	d.Add(event, dialect.Reasoning, text)
	if content.HasText() {
		text = content
		d.Add(event, dialect.Text, text)
	}
	return text, echo
}

func nameAndArguments(call rawjson.Value) (name, arguments rawjson.Value) {
	if custom := call.Get("custom"); custom.IsObject() {
		return custom.Get("name"), custom.Get("input")
	}
	function := call.Get("function")
	return function.Get("name"), function.Get("arguments")
}

// callOf returns the call that a fragment belongs to. Hosts give every call the same index or none,
// give every call the same id, or give each fragment a new one.
func (d *decoder) callOf(fragment, name, arguments rawjson.Value) int {
	index, id := fragment.Get("index").Int(), fragment.Get("id").Text()
	latest, known := d.latest[index]
	renamed := id != "" && latest.id != "" && id != latest.id
	if !known || renamed && name.HasText() ||
		d.IsWhole(latest.number) && (renamed || bytes.HasPrefix(bytes.TrimSpace(arguments.Inner()), []byte("{"))) {
		if d.latest == nil {
			d.latest = map[int]call{}
		}
		latest = call{d.NewCall(), id}
		d.latest[index] = latest
	}
	return latest.number
}
