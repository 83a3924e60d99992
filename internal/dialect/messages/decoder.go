package messages

import (
	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type decoder struct {
	dialect.Reader
	blocks map[int]block // the open ones, by index
}

type block struct {
	isText, isCall bool
	call           int
}

var stops = map[string]dialect.Stop{
	"end_turn": dialect.Normal, "tool_use": dialect.Called, "max_tokens": dialect.Limit,
	"model_context_window_exceeded": dialect.Limit, "refusal": dialect.Refusal,
}

func (d *decoder) Read(frame []byte, event *dialect.Event) {
	data := d.Begin(frame, event)
	if data == nil {
		return
	}
	event.Block = data.Get("index").Int()
	switch string(data.Get("type").Inner()) {
	case "content_block_delta":
		d.readDelta(data.Get("delta"), event)
	case "content_block_start":
		event.Step, d.blocks[event.Block] = dialect.BlockStart, d.readBlock(data.Get("content_block"), event)
		event.InText = d.blocks[event.Block].isText
	case "content_block_stop":
		b := d.blocks[event.Block]
		if event.Step, event.InText = dialect.BlockStop, b.isText; b.isCall {
			d.CloseCall(event, b.call)
		}
		delete(d.blocks, event.Block)
	case "message_start":
		event.Step, event.Acts = dialect.Start, data.Get("message", "content").HasContent()
		d.Known.ID = data.Get("message", "id").Text()
		d.readUsage(data.Get("message", "usage"))
	case "message_delta":
		d.readUsage(data.Get("usage"))
		if reason := data.Get("delta", "stop_reason"); reason.HasText() {
			event.Kind, event.Stop = dialect.Finish, dialect.StopNamed(stops, reason)
		}
	case "message_stop":
		event.Kind = dialect.End
	case "ping":
		event.Kind = dialect.Idle
	default:
		event.Kind = dialect.FailureOrUnknown(data)
	}
}

func readBody(body rawjson.Value) (dialect.Event, dialect.Facts, bool) {
	var d decoder
	event := dialect.Event{Kind: dialect.End, Stop: dialect.StopNamed(stops, body.Get("stop_reason"))}
	d.Known.ID = body.Get("id").Text()
	d.readUsage(body.Get("usage"))
	for content := range body.Get("content").Elements() {
		if b := d.readBlock(content, &event); b.isCall {
			d.CloseCall(&event, b.call)
		}
	}
	return event, d.Known, body.Get("content").IsArray()
}

func (d *decoder) readUsage(usage rawjson.Value) {
	known, cached := &d.Known.Usage, usage.Get("cache_read_input_tokens").Int()
	if input := usage.Get("input_tokens").Int() + cached; input > 0 {
		known.Input, known.Cached = input, cached
	}
	known.Output = usage.Get("output_tokens").Int()
}

func (d *decoder) readBlock(content rawjson.Value, event *dialect.Event) (b block) {
	switch string(content.Get("type").Inner()) {
	case "thinking":
		d.Add(event, dialect.Reasoning, content.Get("thinking"))
	case "redacted_thinking":
	case "text":
		b.isText = true
		d.Add(event, dialect.Text, content.Get("text"))
	case "tool_use":
		b = block{isCall: true, call: d.NewCall()}
		input := content.Get("input")
		if !input.HasContent() {
			input = nil // the deltas will bring it
		}
		d.AddArguments(event, b.call, content.Get("name"), input)
	default:
		event.Acts = true
	}
	return b
}

func (d *decoder) readDelta(delta rawjson.Value, event *dialect.Event) {
	b := d.blocks[event.Block]
	event.Step, event.InText = dialect.BlockDelta, b.isText
	var text rawjson.Value
	switch string(delta.Get("type").Inner()) {
	case "thinking_delta":
		text = delta.Get("thinking")
		d.Add(event, dialect.Reasoning, text)
	case "text_delta":
		text = delta.Get("text")
		d.Add(event, dialect.Text, text)
	case "input_json_delta":
		if b.isCall {
			text = delta.Get("partial_json")
			d.AddArguments(event, b.call, nil, text)
		}
	case "signature_delta":
		event.Step = dialect.Signature
	}
	d.Learn(event, text)
}
