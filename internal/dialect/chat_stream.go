package dialect

import (
	"bytes"
	"net/http"
	"strings"
	"time"

	"loopproxy/internal/rawjson"
	"loopproxy/internal/sse"
)

// chat is the Chat Completions dialect.
type chat struct{}

func (chat) Name() string     { return "chat" }
func (chat) Endpoint() string { return "/chat/completions" }

func (chat) ErrorBody(status int, code, message string) []byte {
	return openAIError(status, code, message)
}

func (chat) NewStream(model string, _ http.Header) Stream {
	return &chatStream{model: model, chatReader: chatReader{reasoningFields: reasoningFields{name: "reasoning_content"}}}
}

type chatStream struct {
	chatReader
	model string

	spliced     bool
	retryOpened bool // the current retry's first chunk has been seen
	ended       bool
	hasRole     bool
	open        [2]int
	inThink     bool // the client's content is inside think tags
	isInline    bool // this host puts reasoning there
}

func (s *chatStream) Forward(out *bytes.Buffer, event *Event) {
	s.ended = s.ended || event.ends()
	for _, delta := range event.Deltas {
		if delta.inline {
			s.isInline, s.inThink, s.open[Text] = true, !delta.endsInline, 0
		}
		if delta.Channel != ToolArgs {
			s.open[delta.Channel] += len(delta.Text)
		}
	}
	if s.spliced && (event.Kind == Content || event.step == stepFinish) {
		s.forwardSpliced(out, event)
	} else {
		out.Write(event.Raw)
	}
	if !s.hasRole && event.Kind == Content {
		s.hasRole = len(event.Deltas) > 0 || event.Data().Get("choices").First().Get("delta", "role").HasText()
	}
}

func (s *chatStream) forwardSpliced(out *bytes.Buffer, event *Event) {
	chunk, opens := event.Data(), !s.retryOpened
	s.retryOpened = true
	if s.hasRole && chunk.Get("choices").First().Get("delta", "role") != nil {
		if opens && len(event.Deltas) == 0 && event.Kind == Content && !event.Acts {
			return
		}
		chunk = chunk.Delete("choices.0.delta.role")
	}
	for key, value := range s.envelope.Members() {
		if old := chunk.Get(string(key)); old != nil && !bytes.Equal(old, value) {
			chunk = chunk.Set(string(key), value)
		}
	}
	if event.Edited {
		var content strings.Builder
		for _, delta := range event.Deltas {
			if delta.inline || delta.Channel == Text {
				content.Write(delta.Text)
			}
		}
		chunk = chunk.Set("choices.0.delta.content", content.String())
	}
	sse.Write(out, "", chunk)
}

func (s *chatStream) Recall(func(Channel) []byte) {}

func (s *chatStream) Open(channel Channel) int {
	if channel == Reasoning && s.isInline && !s.inThink {
		return 0
	}
	return s.open[channel]
}

func (s *chatStream) Say(out *bytes.Buffer, note Note) {
	s.open[note.Channel] = 0
	switch {
	case note.Channel == Text:
		s.closeThink(out)
		s.writeDelta(out, rawjson.Object("content", note.Text))
	case s.inThink:
		s.writeDelta(out, rawjson.Object("content", note.Text))
	case s.isInline:
		s.writeDelta(out, rawjson.Object("content", thinkOpen+note.Text+thinkClose))
	default:
		s.writeDelta(out, s.reasoningFields.set(rawjson.Object(), note.Text))
	}
}

func (f reasoningFields) set(message rawjson.Value, text string) rawjson.Value {
	if f.name != "" {
		message = message.Set(f.name, text)
	}
	if f.details {
		message = message.Set("reasoning_details", rawjson.Array(rawjson.Object("type", "reasoning.text", "text", text, "index", 0)))
	}
	return message
}

func (s *chatStream) closeThink(out *bytes.Buffer) {
	if s.inThink {
		s.inThink = false
		s.writeDelta(out, rawjson.Object("content", thinkClose))
	}
}

func (s *chatStream) Splice(out *bytes.Buffer) {
	s.closeThink(out)
	s.spliced, s.retryOpened, s.open = true, false, [2]int{}
	s.reader, s.tags = reader{}, thinkTags{}
}

func (s *chatStream) Heartbeat(out *bytes.Buffer) { sse.WriteComment(out, "keep-alive") }

func (s *chatStream) Complete(out *bytes.Buffer) {
	if !s.ended {
		sse.Write(out, "", []byte("[DONE]"))
	}
}

func (s *chatStream) Stop(out *bytes.Buffer, reason StopReason, u Usage) {
	s.finish(out, [...]string{StopAnswered: "stop", StopToolCall: "tool_calls", StopLimit: "length"}[reason], u)
	sse.Write(out, "", []byte("[DONE]"))
}

// Fail sends both an unknown finish reason and an error frame: each alone is
// taken for success, or retried without end, by some client.
func (s *chatStream) Fail(out *bytes.Buffer, message string, u Usage) {
	s.finish(out, ErrorCode, u)
	sse.Write(out, "", openAIError(http.StatusUnprocessableEntity, ErrorCode, message))
	sse.Write(out, "", []byte("[DONE]"))
}

func (s *chatStream) finish(out *bytes.Buffer, reason string, u Usage) {
	sse.Write(out, "", s.chunk(rawjson.Object(), reason).Set("usage", rawjson.Object(
		"prompt_tokens", u.Input, "completion_tokens", u.Output, "total_tokens", u.Input+u.Output,
		"prompt_tokens_details", rawjson.Object("cached_tokens", u.Cached),
		"completion_tokens_details", rawjson.Object("reasoning_tokens", u.Reasoning),
		"prompt_cache_hit_tokens", u.Cached, "prompt_cache_miss_tokens", max(0, u.Input-u.Cached))))
}

func (s *chatStream) writeDelta(out *bytes.Buffer, delta rawjson.Value) {
	sse.Write(out, "", s.chunk(delta, nil))
}

func (s *chatStream) chunk(delta rawjson.Value, finishReason any) rawjson.Value {
	if s.envelope == nil {
		s.envelope = rawjson.Object("id", newID("chatcmpl-"), "object", "chat.completion.chunk", "created", time.Now().Unix(), "model", s.model)
	}
	if !s.hasRole {
		s.hasRole, delta = true, delta.Set("role", "assistant")
	}
	return s.envelope.Set("choices", rawjson.Array(
		rawjson.Object("index", 0, "delta", delta, "logprobs", nil, "finish_reason", finishReason)))
}

func (s *chatStream) Replay(reasoning, text string) []rawjson.Value {
	message := rawjson.Object("role", "assistant", "content", text)
	if reasoning = strings.NewReplacer(thinkOpen, "", thinkClose, "").Replace(reasoning); reasoning != "" {
		message = s.reasoningFields.set(message, reasoning)
	}
	return []rawjson.Value{message}
}
