package dialect

import (
	"bytes"

	"loopproxy/internal/rawjson"
)

func (responses) historyKey() string { return "input" }

func (responses) describe(r *Request) {
	r.MaxTokens = r.get("max_output_tokens").Int()
	r.Thinking = thinks(nil, r.get("reasoning", "effort"))
	r.WantsData = isStructured(r.get("text", "format"))
	r.Unassemblable = r.get("background").IsTrue()
}

func (responses) summarize(item rawjson.Value, s *summarizer) {
	switch kind := item.Get("type").Inner(); {
	case string(kind) == "reasoning":
		s.Role = Assistant
		for part := range item.Get("content").Elements() {
			s.reasoning(part.Get("text"), false)
		}
	case string(kind) == "function_call":
		s.Role = Assistant
		s.call(item.Get("name"), item.Get("arguments"))
	case string(kind) == "custom_tool_call":
		s.Role = Assistant
		s.call(item.Get("name"), item.Get("input"))
	case bytes.HasSuffix(kind, []byte("_call")):
		s.Role = Assistant
		if item.Get("call_id") != nil { // the others ran on the server
			s.call(kind, item.Delete("call_id").Delete("id"))
		}
	case bytes.HasSuffix(kind, []byte("_output")):
		s.Role = Tool
		s.result(item.Get("output"))
	default:
		s.role(item.Get("role"))
		s.content(item.Get("content"))
	}
}

func (responses) userMessage(text rawjson.Value) rawjson.Value {
	return rawjson.Object("type", "message", "role", "user", "content", rawjson.Array(rawjson.Object("type", "input_text", "text", text)))
}

func (responses) withoutReasoning(item rawjson.Value) rawjson.Value {
	if item.Get("type").Is("reasoning") {
		return nil
	}
	return item
}

func (responses) askForStream(f *fields) { f.set("stream", rawjson.Value("true")) }

func (responses) lowerEffort(f *fields) {
	f.setIn("reasoning", "effort", lowerThan(f.request.get("reasoning", "effort")))
}

func (responses) stopThinking(f *fields) { f.setIn("reasoning", "effort", "none") }
