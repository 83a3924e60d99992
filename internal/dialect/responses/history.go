package responses

import (
	"bytes"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type history struct{}

func (history) Key() string { return "input" }

func (history) Describe(r *dialect.Request) {
	r.MaxTokens, r.Effort = r.Get("max_output_tokens").Int(), r.Get("reasoning", "effort").Text()
	r.ThinkingOff = r.Effort == "none" || r.Get("thinking", "type").Is("disabled")
	r.WantsData = r.WantsData || dialect.IsStructured(r.Get("text", "format")) || bytes.Contains(r.Get("include"), []byte("logprobs"))
	r.Unassemblable = r.Get("background").IsTrue()
	// Codex, too, may end on a message of the assistant: one that had closed when the connection broke.
	if r.EndsMidAnswer() {
		last := r.Items[len(r.Items)-1].Raw
		r.Prefilled = last.Get("partial").IsTrue() || last.Get("status").Is("in_progress") || last.Get("status").Is("incomplete")
	}
}

func (history) Summarize(item rawjson.Value, s *dialect.Summarizer) {
	switch kind := item.Get("type").Inner(); {
	case string(kind) == "reasoning":
		s.Role = dialect.Assistant
		for _, list := range []string{"summary", "content"} {
			for part := range item.Get(list).Elements() {
				s.AddReasoning(part.Get("text"), false)
			}
		}
	case bytes.HasSuffix(kind, []byte("_call")):
		s.Role = dialect.Assistant
		if id := item.Get("call_id"); id != nil { // the others ran on the server
			s.AddCall(id, nameOf(item), argumentsOf(item))
		}
	case bytes.HasSuffix(kind, []byte("_output")):
		s.Role = dialect.Tool
		s.AddResult(item.Get("call_id"), item.Get("output"))
	default:
		s.SetRole(item.Get("role"))
		s.AddContent(item.Get("content"))
	}
}

func (history) UserMessage(text rawjson.Value) rawjson.Value {
	return rawjson.Object("type", "message", "role", "user", "content", rawjson.Array(rawjson.Object("type", "input_text", "text", text)))
}

func (history) AssistantMessage(reasoning, text string, _ dialect.Facts) []rawjson.Value {
	var items []rawjson.Value
	for channel, said := range [...]string{dialect.Reasoning: reasoning, dialect.Text: text} {
		if said != "" {
			items = append(items, newItem(dialect.Channel(channel), "completed", usualPart[channel].with(said)).Delete("id"))
		}
	}
	return items
}

func (history) WithoutReasoning(item rawjson.Value) rawjson.Value {
	if channelOf(item) == dialect.Reasoning {
		return nil
	}
	return item
}

func (history) DropParts(item rawjson.Value, parts []rawjson.Span) (edits []rawjson.Edit, left dialect.Remains) {
	left = dialect.Nothing
	for _, key := range []string{"summary", "content"} {
		list := item.Get(key)
		removals, emptied := dialect.DropBlocks(item, list, parts)
		if edits = append(edits, removals...); list.HasContent() && !emptied {
			left = dialect.Something
		}
	}
	return edits, left
}

// Signing is never Droppable: a message is refused without the reasoning that came with it.
func (history) Signing(item rawjson.Value) dialect.Signing {
	if item.Get("encrypted_content").HasText() {
		return dialect.Required
	}
	return dialect.Editable
}

func (history) AskForStream(p *dialect.Patch) { p.Set("stream", true) }

func (history) SetEffort(p *dialect.Patch, effort string) { p.Set("reasoning.effort", effort) }

func (history) StopThinking(p *dialect.Patch) {
	if p.Request.Get("thinking").IsObject() {
		p.Set("thinking", rawjson.Object("type", "disabled"))
		p.Remove("reasoning")
	} else {
		p.Set("reasoning.effort", "none")
	}
}
