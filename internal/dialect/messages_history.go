package dialect

import "loopproxy/internal/rawjson"

func (messages) historyKey() string { return "messages" }

func (messages) describe(r *Request) {
	r.MaxTokens = r.get("max_tokens").Int()
	r.Thinking = thinks(r.get("thinking", "type"), r.get("output_config", "effort"))
	r.WantsData = isStructured(r.get("output_config", "format")) || isStructured(r.get("output_format"))
}

func (messages) summarize(message rawjson.Value, s *summarizer) {
	s.role(message.Get("role"))
	content := message.Get("content")
	s.text(content)
	for block := range content.Elements() {
		switch string(block.Get("type").Inner()) {
		case "text":
			s.text(block.Get("text"))
		case "thinking":
			s.reasoning(block.Get("thinking"), false)
		case "tool_use":
			s.call(block.Get("name"), block.Get("input"))
		case "tool_result":
			s.result(block.Get("content"))
		}
	}
	if s.Results != 0 && len(s.Parts) == 0 {
		s.Role = Tool
	}
}

func (messages) userMessage(text rawjson.Value) rawjson.Value {
	return rawjson.Object("role", "user", "content", rawjson.Array(rawjson.Object("type", "text", "text", text)))
}

func (messages) withoutReasoning(message rawjson.Value) rawjson.Value {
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

func (messages) askForStream(f *fields) { f.set("stream", rawjson.Value("true")) }

func (messages) lowerEffort(f *fields) {
	f.setIn("output_config", "effort", lowerThan(f.request.get("output_config", "effort")))
}

func (messages) stopThinking(f *fields) {
	f.set("thinking", rawjson.Object("type", "disabled"))
	if config := f.request.get("output_config"); config.Get("effort") != nil {
		f.set("output_config", config.Delete("effort"))
	}
}
