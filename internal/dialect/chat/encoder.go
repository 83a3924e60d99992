package chat

import (
	"bytes"
	"net/http"
	"strings"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/sse"
)

type encoder struct {
	model string
	// envelope has the id, time and model of the response's first chunk.
	envelope rawjson.Value
	facts    dialect.Facts

	spliced     bool
	retryOpened bool // the current retry's first chunk has been seen
	hasRole     bool
	open        [2]int
	inThink     bool // the client's content is inside think tags
	isInline    bool // this host puts reasoning there
}

var done = sse.Event("", []byte("[DONE]"))

func (e *encoder) Forward(out *bytes.Buffer, event *dialect.Event) {
	for _, delta := range event.Deltas {
		if delta.Inline {
			e.isInline, e.inThink, e.open[dialect.Text] = true, !delta.EndsInline, 0
		}
		if delta.Channel != dialect.ToolArgs {
			e.open[delta.Channel] += len(delta.Text)
		}
	}
	isChunk := event.Kind == dialect.Content || event.Kind == dialect.Finish
	if isChunk && e.envelope == nil && event.Varied == nil && event.Data().Get("id").HasText() {
		e.envelope = rawjson.Object().SetFrom(event.Data(), "id", "object", "created", "model", "system_fingerprint")
	}
	if isChunk && e.spliced {
		e.forwardSpliced(out, event)
	} else {
		out.Write(event.Raw)
	}
	if isChunk && !e.hasRole {
		e.hasRole = len(event.Deltas) > 0 || event.Data().Get("choices").First().Get("delta", "role").HasText()
	}
}

func (e *encoder) forwardSpliced(out *bytes.Buffer, event *dialect.Event) {
	chunk, opens := event.Data(), !e.retryOpened
	e.retryOpened = true
	if e.hasRole && chunk.Get("choices").First().Get("delta", "role") != nil {
		if opens && len(event.Deltas) == 0 && event.Kind == dialect.Content && !event.Acts {
			return
		}
		chunk = chunk.Delete("choices.0.delta.role")
	}
	for key, value := range e.envelope.Members() {
		if old := chunk.Get(string(key)); old != nil && !bytes.Equal(old, value) {
			chunk = chunk.Set(string(key), value)
		}
	}
	if event.Edited {
		var content strings.Builder
		for _, delta := range event.Deltas {
			if delta.Inline || delta.Channel == dialect.Text {
				content.Write(delta.Text)
			}
		}
		chunk = chunk.Set("choices.0.delta.content", content.String())
	}
	out.Write(sse.Event("", chunk))
}

func (e *encoder) Interrupt(facts dialect.Facts) {
	if facts.ReasoningField != "" || facts.ReasoningDetails {
		e.facts = facts
	}
}

func (e *encoder) Open(channel dialect.Channel) (size int, open bool) {
	if channel == dialect.Reasoning && e.isInline && !e.inThink {
		return 0, false
	}
	return e.open[channel], e.open[channel] > 0
}

func (e *encoder) Say(out *bytes.Buffer, note dialect.Note) {
	if e.open[note.Channel] += len(note.Text); !note.Theirs {
		e.open[note.Channel] = 0
	}
	switch {
	case note.Channel == dialect.Text:
		e.closeThink(out)
		e.writeDelta(out, rawjson.Object("content", note.Text))
	case e.inThink:
		e.writeDelta(out, rawjson.Object("content", note.Text))
	case e.isInline:
		e.writeDelta(out, rawjson.Object("content", thinkOpen+note.Text+thinkClose))
	default:
		e.writeDelta(out, withReasoning(rawjson.Object(), note.Text, e.facts))
	}
}

func (e *encoder) closeThink(out *bytes.Buffer) {
	if e.inThink {
		e.inThink = false
		e.writeDelta(out, rawjson.Object("content", thinkClose))
	}
}

func (e *encoder) Splice(out *bytes.Buffer) {
	e.closeThink(out)
	e.spliced, e.retryOpened, e.open = true, false, [2]int{}
}

func (e *encoder) Heartbeat(out *bytes.Buffer) { out.Write(sse.Comment("keep-alive")) }

func (e *encoder) Complete(*bytes.Buffer, *dialect.Event) []byte { return done }

func (e *encoder) Stop(out *bytes.Buffer, reason dialect.Stop, u dialect.Usage) []byte {
	e.closeThink(out)
	e.finish(out, map[dialect.Stop]string{dialect.Normal: "stop", dialect.Called: "tool_calls", dialect.Limit: "length"}[reason], u)
	return done
}

// Fail sends both an unknown finish reason and an error frame: each alone is
// taken for success, or retried without end, by some client.
func (e *encoder) Fail(out *bytes.Buffer, message string, u dialect.Usage) []byte {
	e.finish(out, dialect.ErrorCode, u)
	out.Write(sse.Event("", dialect.OpenAIError(http.StatusUnprocessableEntity, dialect.ErrorCode, message)))
	return done
}

func (e *encoder) finish(out *bytes.Buffer, reason string, u dialect.Usage) {
	out.Write(sse.Event("", e.chunk(rawjson.Object(), reason).Set("usage", rawjson.Object(
		"prompt_tokens", u.Input, "completion_tokens", u.Output, "total_tokens", u.Input+u.Output,
		"prompt_tokens_details", rawjson.Object("cached_tokens", u.Cached),
		"completion_tokens_details", rawjson.Object("reasoning_tokens", u.Reasoning),
		"prompt_cache_hit_tokens", u.Cached, "prompt_cache_miss_tokens", max(0, u.Input-u.Cached)))))
}

func (e *encoder) writeDelta(out *bytes.Buffer, delta rawjson.Value) {
	out.Write(sse.Event("", e.chunk(delta, nil)))
}

func (e *encoder) chunk(delta rawjson.Value, finishReason any) rawjson.Value {
	if e.envelope == nil {
		e.envelope = rawjson.Object("id", dialect.NewID("chatcmpl-"), "object", "chat.completion.chunk", "created", time.Now().Unix(), "model", e.model)
	}
	if !e.hasRole {
		e.hasRole, delta = true, delta.Set("role", "assistant")
	}
	return e.envelope.Set("choices", rawjson.Array(
		rawjson.Object("index", 0, "delta", delta, "logprobs", nil, "finish_reason", finishReason)))
}
