package messages

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/sse"
)

type encoder struct {
	audience dialect.Audience
	id       string // of the message_start that the client has
	// startUsage has the input counters of the current attempt.
	startUsage rawjson.Value

	spliced bool
	blocks  int // how many the client has seen start
	open    []openBlock
}

type openBlock struct {
	// index is the client's, and source the upstream's: ours for a block that we opened.
	index, source int
	kind          string
	bytes         int
	signed        bool
}

const ours = -1

// spellings are how the dialect writes a block of reasoning or text.
var spellings = [2]struct{ kind, delta string }{
	dialect.Reasoning: {"thinking", "thinking_delta"},
	dialect.Text:      {"text", "text_delta"},
}

var messageStop = dialect.Typed(rawjson.Object("type", "message_stop"))

func (e *encoder) Forward(out *bytes.Buffer, event *dialect.Event) {
	if e.spliced && (event.Step == dialect.BlockStart || event.Kind == dialect.Finish) {
		e.closeBlocks(out, func(b openBlock) bool { return b.source == ours })
	}
	restart := e.id != "" && event.Step == dialect.Start
	index := e.track(event)
	switch {
	case !e.spliced:
		out.Write(event.Raw)
	case restart:
	case event.Kind == dialect.Finish:
		out.Write(dialect.Typed(e.withInputUsage(event.Data())))
	case event.Step < dialect.BlockStart:
		out.Write(event.Raw)
	case event.Edited && event.Step == dialect.BlockStart:
		out.Write(dialect.Typed(event.Data().Set("index", index).Set("content_block.text", event.TextOf(dialect.Text))))
	case event.Edited:
		out.Write(dialect.Typed(event.Data().Set("index", index).Set("delta.text", event.TextOf(dialect.Text))))
	default:
		out.Write(dialect.Typed(event.Data().Set("index", index)))
	}
}

// track follows what the client has, and returns its index for the event's block.
func (e *encoder) track(event *dialect.Event) (index int) {
	switch event.Step {
	case dialect.NoStep:
		return 0
	case dialect.Start:
		message := event.Data().Get("message")
		e.id, e.startUsage = cmp.Or(e.id, message.Get("id").Text(), dialect.NewID("msg_")), bytes.Clone(message.Get("usage"))
		return 0
	case dialect.BlockStart:
		if index = event.Block; e.spliced {
			index = e.blocks
		}
		block := event.Data().Get("content_block")
		e.blocks = max(e.blocks, index+1)
		e.open = append(e.open, openBlock{index: index, source: event.Block, kind: block.Get("type").Text(), signed: block.Get("signature").HasText()})
	}
	at := slices.IndexFunc(e.open, func(b openBlock) bool { return b.source == event.Block })
	if at < 0 {
		return max(0, e.blocks-1)
	}
	block := &e.open[at]
	index, block.signed = block.index, block.signed || event.Step == dialect.Signature
	if len(event.Deltas) > 0 {
		block.bytes += len(event.Deltas[0].Text)
	}
	if event.Step == dialect.BlockStop {
		e.open = slices.Delete(e.open, at, at+1)
	}
	return index
}

// withInputUsage carries over the counters of a message_start that was dropped.
func (e *encoder) withInputUsage(finish rawjson.Value) rawjson.Value {
	for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"} {
		if !finish.Get("usage", key).IsSet() {
			finish = finish.Set("usage."+key, e.startUsage.Get(key).Int())
		}
	}
	return finish
}

// writable returns the last block, if more of the channel may be added to it.
func (e *encoder) writable(channel dialect.Channel) *openBlock {
	n := len(e.open)
	if n == 0 || e.open[n-1].kind != spellings[channel].kind || e.open[n-1].signed && e.audience.VerifiesSignatures {
		return nil
	}
	return &e.open[n-1]
}

func (e *encoder) Interrupt(dialect.Facts) {}

func (e *encoder) Open(channel dialect.Channel) (size int, open bool) {
	if block := e.writable(channel); block != nil {
		return block.bytes, true
	}
	return 0, false
}

func (e *encoder) Say(out *bytes.Buffer, note dialect.Note) {
	spelling := spellings[note.Channel]
	if e.writable(note.Channel) == nil {
		e.closeAll(out)
		start := rawjson.Object("type", "text", "text", "")
		if note.Channel == dialect.Reasoning {
			start = thinkingBlock("", "")
		}
		out.Write(dialect.Typed(rawjson.Object("type", "content_block_start", "index", e.blocks, "content_block", start)))
		e.open = append(e.open, openBlock{index: e.blocks, source: ours, kind: spelling.kind})
		e.blocks++
	}
	block := e.writable(note.Channel)
	if block.bytes += len(note.Text); !note.Theirs {
		block.bytes = 0
	}
	writeBlockDelta(out, block.index, rawjson.Object("type", spelling.delta, spelling.kind, note.Text))
}

func writeBlockDelta(out *bytes.Buffer, index int, delta rawjson.Value) {
	out.Write(dialect.Typed(rawjson.Object("type", "content_block_delta", "index", index, "delta", delta)))
}

func (e *encoder) closeAll(out *bytes.Buffer) {
	e.closeBlocks(out, func(openBlock) bool { return true })
}

// closeBlocks leaves the client with a started message and none of some blocks open.
func (e *encoder) closeBlocks(out *bytes.Buffer, which func(openBlock) bool) {
	if e.id == "" {
		e.id = dialect.NewID("msg_")
		out.Write(dialect.Typed(rawjson.Object("type", "message_start", "message", rawjson.Object(
			"id", e.id, "type", "message", "role", "assistant", "model", e.audience.Model, "content", rawjson.Array(),
			"stop_reason", nil, "stop_sequence", nil, "usage", rawjson.Object("input_tokens", 0, "output_tokens", 0)))))
	}
	for _, block := range e.open {
		if !which(block) {
			continue
		}
		// Some clients drop an unsigned block, which can leave the message empty.
		if block.kind == "thinking" && !block.signed && !e.audience.VerifiesSignatures {
			writeBlockDelta(out, block.index, rawjson.Object("type", "signature_delta", "signature", e.id))
		}
		out.Write(dialect.Typed(rawjson.Object("type", "content_block_stop", "index", block.index)))
	}
	e.open = slices.DeleteFunc(e.open, which)
}

func (e *encoder) Splice(out *bytes.Buffer) {
	e.closeAll(out)
	e.spliced = true
}

func (e *encoder) Heartbeat(out *bytes.Buffer) {
	out.Write(dialect.Typed(rawjson.Object("type", "ping")))
}

func (e *encoder) Complete(*bytes.Buffer, *dialect.Event) []byte { return messageStop }

func (e *encoder) Stop(out *bytes.Buffer, reason dialect.Stop, u dialect.Usage) []byte {
	e.closeAll(out)
	name := map[dialect.Stop]string{dialect.Normal: "end_turn", dialect.Called: "tool_use", dialect.Limit: "max_tokens"}[reason]
	out.Write(dialect.Typed(rawjson.Object("type", "message_delta",
		"delta", rawjson.Object("stop_reason", name, "stop_sequence", nil),
		"usage", rawjson.Object("input_tokens", u.Input-u.Cached, "cache_read_input_tokens", u.Cached,
			"cache_creation_input_tokens", 0, "output_tokens", u.Output))))
	return messageStop
}

func (e *encoder) Fail(out *bytes.Buffer, message string, _ dialect.Usage) []byte {
	e.closeBlocks(out, func(b openBlock) bool { return b.kind != "tool_use" }) // an SDK would repair its input
	return sse.Event("error", errorBody(http.StatusUnprocessableEntity, dialect.ErrorCode, message))
}
