package dialect

import (
	"cmp"

	"loopproxy/internal/rawjson"
)

func (chat) historyKey() string { return "messages" }

func (chat) describe(r *Request) {
	r.MaxTokens = cmp.Or(r.get("max_completion_tokens").Int(), r.get("max_tokens").Int())
	r.Thinking = thinks(r.get("thinking", "type"), r.get("reasoning_effort"))
	r.SeveralChoices = r.get("n").Int() > 1
	r.WantsData = isStructured(r.get("response_format"))
	if n := len(r.Items); n > 0 && r.Items[n-1].Role == Assistant {
		r.Prefilled = r.Items[n-1].Raw.Get("prefix").IsTrue() || r.get("continue_final_message").IsTrue()
	}
	r.Unassemblable = r.get("audio").IsSet() || r.get("functions").IsSet() || r.get("prompt_logprobs").IsSet() ||
		r.get("best_of").Int() > 1 || r.get("use_beam_search").IsTrue() || r.get("echo").IsTrue()
}

func (chat) summarize(message rawjson.Value, s *summarizer) {
	s.role(message.Get("role"))
	hasReasoning := false
	reasoning := func(text rawjson.Value) {
		s.reasoning(text, hasReasoning)
		hasReasoning = hasReasoning || text.HasText()
	}
	for key, value := range message.Members() {
		switch string(key) {
		case "content":
			if s.Role == Tool {
				s.result(value)
			} else {
				s.content(value)
			}
		case "reasoning_content", "reasoning":
			reasoning(value)
		case "reasoning_details":
			for detail := range value.Elements() {
				// A host that signs its reasoning checks it.
				if !detail.Get("signature").HasText() {
					reasoning(detail.Get("text"))
				}
			}
		case "tool_calls":
			for call := range value.Elements() {
				function := call.Get("function")
				s.call(function.Get("name"), function.Get("arguments"))
			}
		}
	}
}

func (chat) userMessage(text rawjson.Value) rawjson.Value {
	return rawjson.Object("role", "user", "content", text)
}

func (chat) withoutReasoning(message rawjson.Value) rawjson.Value {
	return message.Delete("reasoning_content").Delete("reasoning").Delete("reasoning_details")
}

func (chat) askForStream(f *fields) {
	f.set("stream", rawjson.Value("true"))
	f.setIn("stream_options", "include_usage", true)
}

func (chat) lowerEffort(f *fields) {
	if effort := f.request.get("reasoning", "effort"); effort != nil { // OpenRouter
		f.setIn("reasoning", "effort", lowerThan(effort))
		return
	}
	f.set("reasoning_effort", rawjson.Quote(lowerThan(f.request.get("reasoning_effort"))))
}

func (chat) stopThinking(f *fields) {
	f.set("thinking", rawjson.Object("type", "disabled"))
	f.remove("reasoning_effort")
	// Other hosts have switches of their own, which we turn where the client uses them.
	if f.request.get("chat_template_kwargs", "thinking") != nil {
		f.setIn("chat_template_kwargs", "thinking", false)
	}
	if f.request.get("enable_thinking") != nil {
		f.set("enable_thinking", rawjson.Value("false"))
	}
	if f.request.get("reasoning").IsObject() {
		f.set("reasoning", rawjson.Object("enabled", false))
	}
}
