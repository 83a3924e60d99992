package messages

import (
	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type history struct{}

func (history) Key() string { return "messages" }

func (history) Describe(r *dialect.Request) {
	r.MaxTokens, r.Effort = r.Get("max_tokens").Int(), r.Get("output_config", "effort").Text()
	toggle := r.Get("thinking", "type")
	r.ThinkingOff = toggle.Is("disabled") || !toggle.IsString() && r.Effort == "none"
	r.WantsData = r.WantsData || dialect.IsStructured(r.Get("output_config", "format")) || dialect.IsStructured(r.Get("output_format"))
	r.Prefilled = r.EndsMidAnswer()
}

func (history) Summarize(message rawjson.Value, s *dialect.Summarizer) {
	s.SetRole(message.Get("role"))
	content := message.Get("content")
	s.AddText(content)
	for block := range content.Elements() {
		switch string(block.Get("type").Inner()) {
		case "text":
			s.AddText(block.Get("text"))
		case "thinking":
			s.AddReasoning(block.Get("thinking"), false)
		case "tool_use":
			s.AddCall(block.Get("id"), block.Get("name"), block.Get("input"))
		case "tool_result":
			s.AddResult(block.Get("tool_use_id"), block.Get("content"))
		}
	}
	if len(s.Results) > 0 && len(s.Parts) == 0 {
		s.Role = dialect.Tool
	}
}

func (history) UserMessage(text rawjson.Value) rawjson.Value {
	return rawjson.Object("role", "user", "content", rawjson.Array(rawjson.Object("type", "text", "text", text)))
}

func (history) AssistantMessage(reasoning, text string, facts dialect.Facts) []rawjson.Value {
	var blocks []rawjson.Value
	if reasoning != "" {
		blocks = append(blocks, thinkingBlock(reasoning, facts.ID))
	}
	if text != "" {
		blocks = append(blocks, rawjson.Object("type", "text", "text", text))
	}
	return []rawjson.Value{rawjson.Object("role", "assistant", "content", rawjson.Array(blocks...))}
}

func (history) WithoutReasoning(message rawjson.Value) rawjson.Value {
	content := message.Get("content")
	if !content.IsArray() {
		return message
	}
	var kept []rawjson.Value
	for block := range content.Elements() {
		if kind := block.Get("type"); !kind.Is("thinking") && !kind.Is("redacted_thinking") {
			kept = append(kept, block)
		}
	}
	if len(kept) == 0 {
		return nil // an empty message is refused
	}
	return message.Set("content", rawjson.Array(kept...))
}

func (history) DropParts(message rawjson.Value, parts []rawjson.Span) ([]rawjson.Edit, dialect.Remains) {
	edits, emptied := dialect.DropBlocks(message, message.Get("content"), parts)
	if emptied {
		return nil, dialect.Nothing // an empty message is refused, and two of the user's in a row are joined
	}
	return edits, dialect.Something
}

func (history) Signing(rawjson.Value) dialect.Signing { return dialect.Droppable }

func (history) AskForStream(p *dialect.Patch) { p.Set("stream", true) }

func (history) SetEffort(p *dialect.Patch, effort string) { p.Set("output_config.effort", effort) }

func (history) StopThinking(p *dialect.Patch) {
	p.Set("thinking", rawjson.Object("type", "disabled"))
	if config := p.Request.Get("output_config"); config.Get("effort") != nil {
		p.Set("output_config", config.Delete("effort"))
	}
}
