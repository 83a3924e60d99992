package dialect

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"loopproxy/internal/rawjson"
	"loopproxy/internal/sse"
)

// messages is the Anthropic Messages dialect.
type messages struct{}

func (messages) Name() string                                 { return "messages" }
func (messages) Endpoint() string                             { return "/v1/messages" }
func (messages) NewStream(model string, _ http.Header) Stream { return &messagesStream{model: model} }

func (messages) ErrorBody(status int, code, message string) []byte {
	return rawjson.Object("type", "error", "error", rawjson.Object("type", errorType(status), "message", message, "code", code))
}

type messagesStream struct {
	messagesReader
	model string

	spliced bool
	ended   bool
	started bool
	blocks  int // how many the client has seen start
	offset  int // added to the current attempt's indexes
	open    []messagesOpenBlock
}

type messagesOpenBlock struct {
	index  int
	kind   string
	bytes  int
	signed bool
}

func (s *messagesStream) Forward(out *bytes.Buffer, event *Event) {
	index, restart := event.block+s.offset, s.started && event.step == stepStart
	s.ended = s.ended || event.ends()
	s.track(event, index)
	switch {
	case !s.spliced || event.Kind == Idle || event.Kind == Failure:
		out.Write(event.Raw)
	case restart:
	case event.step == stepFinish:
		writeTyped(out, s.withInputUsage(event.Data()))
	default:
		s.forwardRenumbered(out, event, index)
	}
}

func (s *messagesStream) track(event *Event, index int) {
	at := slices.IndexFunc(s.open, func(b messagesOpenBlock) bool { return b.index == index })
	switch {
	case event.step == stepStart:
		s.started = true
	case event.step == stepBlockStart:
		block := event.Data().Get("content_block")
		at, s.blocks = len(s.open), max(s.blocks, index+1)
		s.open = append(s.open, messagesOpenBlock{index: index, kind: block.Get("type").Text(), signed: block.Get("signature").HasText()})
	case at < 0:
	case event.step == stepSignature:
		s.open[at].signed = true
	case event.step == stepBlockStop:
		s.open = slices.Delete(s.open, at, at+1)
	}
	if at >= 0 && len(event.Deltas) > 0 {
		s.open[at].bytes += len(event.Deltas[0].Text)
	}
}

func (s *messagesStream) forwardRenumbered(out *bytes.Buffer, event *Event, index int) {
	data := event.Data()
	if !data.Valid() || data.Get("index") == nil {
		out.Write(event.Raw)
		return
	}
	data = data.Set("index", index)
	if event.Edited && event.step == stepBlockStart {
		data = data.Set("content_block.text", event.textOf(Text))
	} else if event.Edited {
		data = data.Set("delta.text", event.textOf(Text))
	}
	writeTyped(out, data)
}

// withInputUsage carries over the counters of a message_start that was dropped.
func (s *messagesStream) withInputUsage(finish rawjson.Value) rawjson.Value {
	for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"} {
		if !finish.Get("usage", key).IsSet() {
			finish = finish.Set("usage."+key, s.startUsage.Get(key).Int())
		}
	}
	return finish
}

// writable returns the last block, if more of the channel may be added to it.
func (s *messagesStream) writable(channel Channel) *messagesOpenBlock {
	if n := len(s.open); n > 0 && s.open[n-1].kind == messagesBlock[channel].kind {
		return &s.open[n-1]
	}
	return nil
}

func (s *messagesStream) Recall(func(Channel) []byte) {}

func (s *messagesStream) Open(channel Channel) int {
	if block := s.writable(channel); block != nil {
		return block.bytes
	}
	return 0
}

func (s *messagesStream) Say(out *bytes.Buffer, note Note) {
	spelling := messagesBlock[note.Channel]
	if s.writable(note.Channel) == nil {
		s.closeBlocks(out)
		start := rawjson.Object("type", spelling.kind, spelling.kind, "")
		if note.Channel == Reasoning {
			start = start.Set("signature", "")
		}
		writeTyped(out, rawjson.Object("type", "content_block_start", "index", s.blocks, "content_block", start))
		s.open = append(s.open, messagesOpenBlock{index: s.blocks, kind: spelling.kind})
		s.blocks++
	}
	block := s.writable(note.Channel)
	block.bytes = 0
	writeBlockDelta(out, block.index, rawjson.Object("type", spelling.delta, spelling.kind, note.Text))
}

func writeBlockDelta(out *bytes.Buffer, index int, delta rawjson.Value) {
	writeTyped(out, rawjson.Object("type", "content_block_delta", "index", index, "delta", delta))
}

// closeBlocks leaves the client with a started message and no open block.
func (s *messagesStream) closeBlocks(out *bytes.Buffer) {
	s.id = cmp.Or(s.id, newID("msg_"))
	if !s.started {
		s.started = true
		writeTyped(out, rawjson.Object("type", "message_start", "message", rawjson.Object(
			"id", s.id, "type", "message", "role", "assistant", "model", s.model, "content", rawjson.Array(),
			"stop_reason", nil, "stop_sequence", nil, "usage", rawjson.Object("input_tokens", 0, "output_tokens", 0))))
	}
	for _, block := range s.open {
		// Some clients drop an unsigned block, which can leave the message empty.
		if block.kind == "thinking" && !block.signed {
			writeBlockDelta(out, block.index, rawjson.Object("type", "signature_delta", "signature", s.id))
		}
		writeTyped(out, rawjson.Object("type", "content_block_stop", "index", block.index))
	}
	s.open = s.open[:0]
}

func (s *messagesStream) Splice(out *bytes.Buffer) {
	s.closeBlocks(out)
	s.spliced, s.offset = true, s.blocks
	s.messagesReader = messagesReader{id: s.id}
}

func (s *messagesStream) Heartbeat(out *bytes.Buffer) {
	writeTyped(out, rawjson.Object("type", "ping"))
}

func (s *messagesStream) Complete(out *bytes.Buffer) {
	if !s.ended {
		writeTyped(out, rawjson.Object("type", "message_stop"))
	}
}

func (s *messagesStream) Stop(out *bytes.Buffer, reason StopReason, u Usage) {
	s.closeBlocks(out)
	stop := [...]string{StopAnswered: "end_turn", StopToolCall: "tool_use", StopLimit: "max_tokens"}[reason]
	writeTyped(out, rawjson.Object("type", "message_delta",
		"delta", rawjson.Object("stop_reason", stop, "stop_sequence", nil),
		"usage", rawjson.Object("input_tokens", u.Input-u.Cached, "cache_read_input_tokens", u.Cached,
			"cache_creation_input_tokens", 0, "output_tokens", u.Output)))
	writeTyped(out, rawjson.Object("type", "message_stop"))
}

func (s *messagesStream) Fail(out *bytes.Buffer, message string, _ Usage) {
	s.closeBlocks(out)
	sse.Write(out, "error", Messages.ErrorBody(http.StatusUnprocessableEntity, ErrorCode, message))
}

func (s *messagesStream) Replay(reasoning, text string) []rawjson.Value {
	var blocks []rawjson.Value
	if reasoning != "" {
		blocks = append(blocks, thinkingBlock(reasoning, s.id))
	}
	if text != "" {
		blocks = append(blocks, rawjson.Object("type", "text", "text", text))
	}
	return []rawjson.Value{rawjson.Object("role", "assistant", "content", rawjson.Array(blocks...))}
}

func thinkingBlock(text, messageID string) rawjson.Value {
	return rawjson.Object("type", "thinking", "thinking", text, "signature", messageID)
}
