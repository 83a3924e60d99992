package responses

import (
	"bytes"
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// outputItem is an item as the client has it. Closing events restate an item, so its text is kept.
type outputItem struct {
	index   int
	id      string
	channel dialect.Channel
	json    rawjson.Value // as added, and later as done
	// renamed is set if an earlier attempt had taken the upstream's id.
	renamed bool
	done    bool

	parts    map[*partKind][]rawjson.Value // the finished ones
	open     *partKind                     // nil if no part is
	textDone bool
	text     bytes.Buffer // of the open part, or a call's arguments
	theirs   int          // how much of the end of text is the model's
	edited   bool         // text is not what the upstream will restate
}

// event begins an event about the item's open part.
func (it *outputItem) event(name string) rawjson.Value {
	return rawjson.Object("type", "response."+name, "item_id", it.id, "output_index", it.index, it.open.list+"_index", len(it.parts[it.open]))
}

// textEvent begins the delta or done event of the open part's text.
func (it *outputItem) textEvent(suffix string) rawjson.Value {
	event := it.event(it.open.text + suffix)
	if it.open == textPart {
		return event.Set("logprobs", rawjson.Array())
	}
	return event
}

// track follows an event that the client gets, as it gets it. Data may be nil for a delta.
func (it *outputItem) track(event *dialect.Event, data rawjson.Value) {
	switch event.Step {
	case dialect.PartStart:
		it.openPart(data)
	case dialect.BlockDelta:
		if it.open == nil && it.channel != dialect.ToolArgs {
			it.openPart(event.Data()) // some hosts announce no part
		}
		for _, delta := range event.Deltas {
			it.theirs += len(delta.Text)
			it.text.Write(delta.Text)
		}
		it.edited = it.edited || event.Edited
	case dialect.TextDone:
		it.textDone = true
	case dialect.PartDone:
		if it.parts == nil {
			it.parts = map[*partKind][]rawjson.Value{}
		}
		it.parts[it.open], it.open = append(it.parts[it.open], bytes.Clone(data.Get("part"))), nil
	case dialect.BlockStop:
		it.finish(bytes.Clone(data.Get("item")))
	}
}

func (it *outputItem) openPart(data rawjson.Value) {
	if it.channel == dialect.ToolArgs {
		return
	}
	if it.open, it.textDone, it.theirs = usualPart[it.channel], false, 0; data.Get("summary_index") != nil {
		it.open = summaryPart
	}
	it.text.Reset()
}

func (it *outputItem) finish(json rawjson.Value) {
	it.json, it.done, it.parts, it.open, it.text = json, true, nil, nil, bytes.Buffer{}
}

// restate brings a later attempt's event in line with what the client has.
func (it *outputItem) restate(event *dialect.Event, data rawjson.Value) rawjson.Value {
	if data = data.Set("output_index", it.index); it.renamed && data.Get("item_id") != nil {
		data = data.Set("item_id", it.id)
	} else if it.renamed && data.Get("item") != nil {
		data = data.Set("item.id", it.id)
	}
	switch {
	case event.Edited:
		return data.Set("delta", event.TextOf(dialect.Text))
	case !it.edited:
	case event.Step == dialect.TextDone:
		return data.Set("text", it.text.String())
	case event.Step == dialect.PartDone:
		return data.Set("part.text", it.text.String())
	case event.Step == dialect.BlockStop:
		return data.Set("item", it.withParts(data.Get("item")))
	}
	return data
}

// withParts gives an item all the parts that the client has.
func (it *outputItem) withParts(item rawjson.Value) rawjson.Value {
	for _, kind := range []*partKind{summaryPart, usualPart[it.channel]} {
		parts := it.parts[kind]
		if it.open == kind {
			parts = append(slices.Clip(parts), kind.with(it.text.String()))
		}
		if len(parts) > 0 {
			item = item.Set(kind.list, rawjson.Array(parts...))
		}
	}
	return item
}

// snapshot returns the item with all that the client has of it.
func (it *outputItem) snapshot(status string) rawjson.Value {
	item := it.json.Set("status", status)
	switch kind := item.Get("type"); {
	case it.channel != dialect.ToolArgs:
		return it.withParts(item)
	case kind.Is("function_call"):
		return item.Set("arguments", it.text.String())
	case kind.Is("custom_tool_call"):
		return item.Set("input", it.text.String())
	}
	return item
}

// closing returns the events that close the item.
func (it *outputItem) closing() []rawjson.Value {
	var events []rawjson.Value
	if it.open != nil {
		if !it.textDone {
			events = append(events, it.textEvent(".done").Set("text", it.text.String()))
		}
		events = append(events, it.event(it.open.frame+".done").Set("part", it.open.with(it.text.String())))
	}
	it.finish(it.snapshot("completed"))
	return append(events, rawjson.Object("type", "response.output_item.done", "output_index", it.index, "item", it.json))
}

// isCall reports whether closing the item would make the client run it.
func (it *outputItem) isCall() bool { return it.json.Get("call_id") != nil }
