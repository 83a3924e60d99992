package dialect

import (
	"bytes"

	"loopproxy/internal/rawjson"
)

// outputItem is a Responses item as the client has it. Closing events restate
// an item, so its text is needed again.
type outputItem struct {
	index int
	id    string
	kind  string
	// channel is ToolArgs for all that is neither reasoning nor a message.
	channel Channel
	json    rawjson.Value // as added, and later as done
	// renamed is set if an earlier attempt had taken the upstream's id.
	renamed bool
	done    bool

	parts    []rawjson.Value // the finished ones
	partOpen bool
	textDone bool
	text     bytes.Buffer // of the open part, or a call's arguments
	theirs   int          // how much of the end of text is the model's
	edited   bool         // text is not what the upstream will restate
	total    int          // bytes of the model's in all parts
	// keepsText is unset until a cut, since the guard has the same text.
	keepsText bool
}

// responsesPart is how the dialect spells reasoning and text.
var responsesPart = [2]struct{ item, part, idPrefix string }{
	Reasoning: {"reasoning", "reasoning_text", "rs_"},
	Text:      {"message", "output_text", "msg_"},
}

func newItem(channel Channel, status string, parts ...rawjson.Value) rawjson.Value {
	spelling := responsesPart[channel]
	item := rawjson.Object("type", spelling.item, "id", newID(spelling.idPrefix), "status", status, "content", rawjson.Array(parts...))
	if channel == Reasoning {
		return item.Set("summary", rawjson.Array())
	}
	return item.Set("role", "assistant")
}

func newPart(channel Channel, text string) rawjson.Value {
	part := rawjson.Object("type", responsesPart[channel].part, "text", text)
	if channel == Text {
		return part.Set("annotations", rawjson.Array())
	}
	return part
}

func channelOfItem(kind string) Channel {
	switch kind {
	case responsesPart[Reasoning].item:
		return Reasoning
	case responsesPart[Text].item:
		return Text
	}
	return ToolArgs
}

// event begins an event about the item's open part.
func (it *outputItem) event(name string) rawjson.Value {
	return rawjson.Object("type", "response."+name, "item_id", it.id, "output_index", it.index, "content_index", len(it.parts))
}

// textEvent begins the delta or done event of the open part's text.
func (it *outputItem) textEvent(suffix string) rawjson.Value {
	event := it.event(responsesPart[it.channel].part + suffix)
	if it.channel == Text {
		return event.Set("logprobs", rawjson.Array())
	}
	return event
}

// track follows an event that the client gets. Data is the event's JSON, and
// is nil for a delta.
func (it *outputItem) track(event *Event, data rawjson.Value) {
	switch event.step {
	case stepPartStart:
		it.partOpen, it.textDone, it.theirs = it.channel != ToolArgs, false, 0
		it.text.Reset()
	case stepDelta:
		for _, delta := range event.Deltas {
			if it.theirs, it.total = it.theirs+len(delta.Text), it.total+len(delta.Text); it.keepsText {
				it.text.Write(delta.Text)
			}
		}
		it.partOpen = it.channel != ToolArgs
		it.edited = it.edited || event.Edited
	case stepTextDone:
		it.textDone = true
	case stepPartDone:
		it.parts, it.partOpen = append(it.parts, bytes.Clone(data.Get("part"))), false
	case stepBlockStop:
		it.finish(bytes.Clone(data.Get("item")))
	}
}

func (it *outputItem) finish(json rawjson.Value) {
	it.json, it.done, it.parts, it.text = json, true, nil, bytes.Buffer{}
}

// restate brings a later attempt's event in line with what the client has.
func (it *outputItem) restate(event *Event, data rawjson.Value) rawjson.Value {
	if it.renamed && data.Get("item_id") != nil {
		data = data.Set("item_id", it.id)
	} else if it.renamed && data.Get("item") != nil {
		data = data.Set("item.id", it.id)
	}
	switch {
	case event.Edited:
		return data.Set("delta", event.textOf(Text))
	case !it.edited:
	case event.step == stepTextDone:
		return data.Set("text", it.text.String())
	case event.step == stepPartDone:
		return data.Set("part.text", it.text.String())
	case event.step == stepBlockStop:
		return data.Set("item.content", it.content())
	}
	return data
}

func (it *outputItem) content() rawjson.Value {
	if it.partOpen {
		return rawjson.Array(append(it.parts, newPart(it.channel, it.text.String()))...)
	}
	return rawjson.Array(it.parts...)
}

// snapshot returns the item with all that the client has of it.
func (it *outputItem) snapshot(status string) rawjson.Value {
	item := it.json.Set("status", status)
	switch {
	case it.channel != ToolArgs:
		return item.Set("content", it.content())
	case it.kind == "function_call":
		return item.Set("arguments", it.text.String())
	case it.kind == "custom_tool_call":
		return item.Set("input", it.text.String())
	}
	return item
}

// closing returns the events that close the item.
func (it *outputItem) closing() []rawjson.Value {
	var events []rawjson.Value
	switch {
	case it.textDone:
	case it.partOpen:
		events = append(events, it.textEvent(".done").Set("text", it.text.String()))
	case it.kind == "function_call":
		events = append(events, it.event("function_call_arguments.done").Delete("content_index").
			Set("name", it.json.Get("name").Text()).Set("arguments", it.text.String()))
	}
	if it.partOpen {
		events = append(events, it.event("content_part.done").Set("part", newPart(it.channel, it.text.String())))
	}
	it.finish(it.snapshot("completed"))
	return append(events, rawjson.Object("type", "response.output_item.done", "output_index", it.index, "item", it.json))
}
