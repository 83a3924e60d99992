package responses

import (
	"bytes"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// decoder numbers the items itself, since hosts leave out the indexes or use them twice.
type decoder struct {
	dialect.Reader
	items   []source
	byID    map[string]int
	byIndex map[int]int
	// answered is set once text or a call has come in deltas.
	answered bool
}

type source struct {
	isText, isCall, hasArguments bool
	call                         int
}

// steps places the events of an item. Where an event carries a part or an item, it names that key.
var steps = map[string]struct {
	step    dialect.Step
	channel dialect.Channel
	carries string
}{
	"output_item.added":             {step: dialect.BlockStart, carries: "item"},
	"content_part.added":            {step: dialect.PartStart},
	"reasoning_summary_part.added":  {step: dialect.PartStart},
	"reasoning.delta":               {step: dialect.BlockDelta, channel: dialect.Reasoning},
	"reasoning_text.delta":          {step: dialect.BlockDelta, channel: dialect.Reasoning},
	"reasoning_summary_text.delta":  {step: dialect.BlockDelta, channel: dialect.Reasoning},
	"output_text.delta":             {step: dialect.BlockDelta, channel: dialect.Text},
	"function_call_arguments.delta": {step: dialect.BlockDelta, channel: dialect.ToolArgs},
	"custom_tool_call_input.delta":  {step: dialect.BlockDelta, channel: dialect.ToolArgs},
	"reasoning.done":                {step: dialect.TextDone},
	"reasoning_text.done":           {step: dialect.TextDone},
	"reasoning_summary_text.done":   {step: dialect.TextDone},
	"output_text.done":              {step: dialect.TextDone},
	"function_call_arguments.done":  {step: dialect.TextDone},
	"custom_tool_call_input.done":   {step: dialect.TextDone},
	"content_part.done":             {step: dialect.PartDone, carries: "part"},
	"reasoning_summary_part.done":   {step: dialect.PartDone, carries: "part"},
	"output_item.done":              {step: dialect.BlockStop, carries: "item"},
}

var stops = map[string]dialect.Stop{"max_output_tokens": dialect.Limit, "content_filter": dialect.Refusal}

func (d *decoder) Read(frame []byte, event *dialect.Event) {
	data := d.Begin(frame, event)
	if data == nil {
		return
	}
	kind := data.Get("type")
	name, ok := bytes.CutPrefix(kind.Inner(), []byte("response."))
	event.Block, event.Sequence = d.itemOf(data), data.Get("sequence_number").Int()
	switch place, inItem := steps[string(name)]; {
	case kind.Is("keepalive") || kind.Is("ping"):
		event.Kind = dialect.Idle
	case !ok:
		event.Kind = dialect.FailureOrUnknown(data)
	case !inItem:
		d.readOther(string(name), data, event)
	case place.carries != "" && !data.Get(place.carries).IsObject():
		event.Kind = dialect.Unknown // what these events carry is built into ours later
	default:
		event.Step = place.step
		d.readItemEvent(place.channel, data, event)
	}
}

func readBody(body rawjson.Value) (dialect.Event, dialect.Facts, bool) {
	var d decoder
	var event dialect.Event
	for item := range body.Get("output").Elements() {
		switch {
		case item.Get("call_id") != nil:
			d.AddWholeCall(&event, nameOf(item), argumentsOf(item))
		case channelOf(item) != dialect.ToolArgs:
			for _, list := range []string{"summary", "content"} {
				for part := range item.Get(list).Elements() {
					d.Add(&event, channelOf(item), part.Get("text"))
				}
			}
		}
	}
	d.readEnd(body, &event)
	return event, d.Known, body.Get("output").IsArray() && (body.Get("status").Is("completed") || body.Get("status").Is("incomplete"))
}

// itemOf returns the number of the item that an event names, or -1.
func (d *decoder) itemOf(data rawjson.Value) int {
	id := data.Get("item_id")
	if id == nil {
		id = idOf(data.Get("item"))
	}
	if n, known := d.byID[string(id)]; known && id.HasText() {
		return n
	}
	if n, known := d.byIndex[data.Get("output_index").Int()]; known && (id != nil || data.Get("output_index") != nil) {
		return n
	}
	return -1
}

// idOf returns what events call an item by. llama.cpp gives a call no id but its call_id.
func idOf(item rawjson.Value) rawjson.Value {
	if id := item.Get("id"); id != nil {
		return id
	}
	return item.Get("call_id")
}

func (d *decoder) addItem(item, data rawjson.Value) int {
	if d.byID == nil {
		d.byID, d.byIndex = map[string]int{}, map[int]int{}
	}
	n := len(d.items)
	s := source{isText: channelOf(item) == dialect.Text, isCall: item.Get("call_id") != nil}
	if s.isCall {
		s.call = d.NewCall()
	}
	d.items, d.byID[string(idOf(item))], d.byIndex[data.Get("output_index").Int()] = append(d.items, s), n, n
	return n
}

func (d *decoder) readItemEvent(channel dialect.Channel, data rawjson.Value, event *dialect.Event) {
	item := data.Get("item")
	// A call may come whole in its last event.
	if event.Step == dialect.BlockStart || item.Get("call_id") != nil && (event.Block < 0 || !d.items[event.Block].isCall) {
		event.Block = d.addItem(item, data)
	}
	s := &source{}
	if event.Block >= 0 {
		s = &d.items[event.Block]
	}
	event.InText = s.isText
	switch text := data.Get("delta"); {
	case event.Step == dialect.BlockDelta && channel != dialect.ToolArgs:
		d.Add(event, channel, text)
		d.answered = d.answered || channel == dialect.Text
		d.Learn(event, text, data.Get("sequence_number"), data.Get("obfuscation"))
	case !s.isCall:
		event.Acts = channel == dialect.ToolArgs || item != nil && d.isUnread(item)
	case event.Step == dialect.BlockDelta:
		s.hasArguments = s.hasArguments || text.HasText()
		d.AddArguments(event, s.call, nil, text)
		d.Learn(event, text, data.Get("sequence_number"), data.Get("obfuscation"))
	default:
		d.readCall(s, item, event)
	}
}

func (d *decoder) readCall(s *source, item rawjson.Value, event *dialect.Event) {
	var arguments rawjson.Value
	if event.Step == dialect.BlockStop && !s.hasArguments {
		arguments = argumentsOf(item)
	}
	d.answered = true
	d.AddArguments(event, s.call, nameOf(item), arguments)
	// An opening that has all the arguments is as good as the end.
	if event.Step != dialect.BlockStart || argumentsOf(item).HasContent() {
		d.CloseCall(event, s.call)
	}
}

// isUnread reports whether an item holds something of the answer that no delta brought.
func (d *decoder) isUnread(item rawjson.Value) bool {
	switch channelOf(item) {
	case dialect.Reasoning:
		return false
	case dialect.Text:
		part := item.Get("content").First()
		return part.Get("refusal").HasText() || !d.answered && len(bytes.TrimSpace(part.Get("text").AppendText(nil))) > 0
	}
	return !d.answered || item.Get("call_id") == nil
}

func (d *decoder) readOther(name string, data rawjson.Value, event *dialect.Event) {
	switch name {
	case "created", "in_progress", "queued":
		event.Step = dialect.Start
	case "completed", "incomplete":
		d.readEnd(data.Get("response"), event)
	case "failed":
		event.Kind = dialect.Failure
	case "refusal.delta", "audio.delta":
		event.Acts = true
	}
}

func (d *decoder) readEnd(response rawjson.Value, event *dialect.Event) {
	event.Kind, event.Stop = dialect.End, dialect.Normal
	if response.Get("status").Is("incomplete") {
		event.Stop = dialect.StopNamed(stops, response.Get("incomplete_details", "reason"))
	}
	d.answered = d.answered || len(event.Deltas) > 0
	for item := range response.Get("output").Elements() {
		event.Acts = event.Acts || d.isUnread(item)
	}
	usage := response.Get("usage")
	d.Known.Usage = dialect.Usage{Input: usage.Get("input_tokens").Int(), Output: usage.Get("output_tokens").Int(),
		Cached: usage.Get("input_tokens_details", "cached_tokens").Int()}
}
