package chat

import (
	"cmp"
	"strings"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type history struct{}

func (history) Key() string { return "messages" }

// effortOf gives an amount that may be below "low" a name that has no rank, so that no retry replaces it.
func effortOf(r *dialect.Request) string {
	const lowShare = 5 // on OpenRouter, "low" is a fifth of the cap
	budget := r.Get("reasoning", "max_tokens").Int()
	if effort := r.Get("reasoning_effort"); effort.IsSet() && !effort.IsString() || budget > 0 && budget <= cmp.Or(r.MaxTokens, dialect.DefaultMaxTokens)/lowShare {
		return "amount"
	}
	return cmp.Or(r.Get("reasoning", "effort").Text(), r.Get("reasoning_effort").Text())
}

func (history) Describe(r *dialect.Request) {
	r.MaxTokens = cmp.Or(r.Get("max_completion_tokens").Int(), r.Get("max_tokens").Int())
	r.Effort = effortOf(r)
	if r.HasSwitch, r.ThinkingOff = r.FirstSwitch(); !r.HasSwitch { // a switch beats an effort
		r.ThinkingOff = r.Effort == "none"
	}
	r.HasSwitch = r.HasSwitch || r.Get("reasoning").IsObject()
	r.SeveralChoices = r.Get("n").Int() > 1
	r.WantsData = r.WantsData || dialect.IsStructured(r.Get("response_format"))
	// Some hosts continue any last message of the assistant, with no field that says so.
	r.Prefilled = r.EndsMidAnswer()
	r.Unassemblable = r.Get("audio").IsSet() || r.Get("functions").IsSet() || r.Get("prompt_logprobs").IsSet() ||
		r.Get("best_of").Int() > 1 || r.Get("use_beam_search").IsTrue() || r.Get("echo").IsTrue()
}

func (history) Summarize(message rawjson.Value, s *dialect.Summarizer) {
	s.SetRole(message.Get("role"))
	hasReasoning := false
	reasoning := func(text rawjson.Value) {
		s.AddReasoning(text, hasReasoning)
		hasReasoning = hasReasoning || text.HasText()
	}
	for key, value := range message.Members() {
		switch string(key) {
		case "content":
			if s.Role == dialect.Tool {
				s.AddResult(message.Get("tool_call_id"), value)
			} else {
				s.AddContent(value)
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
				name, arguments := nameAndArguments(call)
				s.AddCall(call.Get("id"), name, arguments)
			}
		}
	}
}

func (history) UserMessage(text rawjson.Value) rawjson.Value {
	return rawjson.Object("role", "user", "content", text)
}

func (history) AssistantMessage(reasoning, text string, facts dialect.Facts) []rawjson.Value {
	message := rawjson.Object("role", "assistant", "content", text)
	if reasoning = strings.NewReplacer(thinkOpen, "", thinkClose, "").Replace(reasoning); reasoning != "" {
		message = withReasoning(message, reasoning, facts)
	}
	return []rawjson.Value{message}
}

// withReasoning puts reasoning where the host does.
func withReasoning(message rawjson.Value, text string, facts dialect.Facts) rawjson.Value {
	if facts.ReasoningField != "" || !facts.ReasoningDetails {
		message = message.Set(cmp.Or(facts.ReasoningField, "reasoning_content"), text)
	}
	if facts.ReasoningDetails {
		message = message.Set("reasoning_details", rawjson.Array(rawjson.Object("type", "reasoning.text", "text", text, "index", 0)))
	}
	return message
}

func (history) WithoutReasoning(message rawjson.Value) rawjson.Value {
	return message.Delete("reasoning_content").Delete("reasoning").Delete("reasoning_details")
}

func (history) DropParts(message rawjson.Value, parts []rawjson.Span) (edits []rawjson.Edit, left dialect.Remains) {
	left = dialect.EmptyMessage
	for key, value := range message.Members() {
		removals, emptied := dialect.DropBlocks(message, value, parts)
		if emptied && (value.IsString() || string(key) == "content") { // null and [] are refused
			removals = []rawjson.Edit{{Span: message.SpanOf(value), With: []byte(`""`)}}
		}
		switch edits = append(edits, removals...); string(key) {
		case "content", "reasoning_content", "reasoning", "reasoning_details", "tool_calls", "function_call", "refusal", "audio":
			if value.HasContent() && !emptied {
				left = dialect.Something
			}
		}
	}
	return edits, left
}

// Signing is Editable since signed details are no parts.
func (history) Signing(rawjson.Value) dialect.Signing { return dialect.Editable }

func (history) AskForStream(p *dialect.Patch) {
	p.Set("stream", true)
	p.Set("stream_options.include_usage", true)
}

func (history) SetEffort(p *dialect.Patch, effort string) {
	if reasoning := p.Request.Get("reasoning"); reasoning.IsObject() { // where an effort and a budget exclude each other
		p.Set("reasoning", reasoning.Delete("max_tokens").Set("effort", effort))
	} else {
		p.Set("reasoning_effort", effort)
	}
}

func (history) StopThinking(p *dialect.Patch) {
	p.Remove("reasoning_effort") // beside a switch that is off, some hosts refuse it and some obey it
	p.Remove("thinking_budget")
	if p.Request.Get("thinking", "type").IsSet() {
		p.Set("thinking", rawjson.Object("type", "disabled")) // without its budget
	}
	if reasoning := p.Request.Get("reasoning"); reasoning.Get("effort").IsSet() && !reasoning.Get("enabled").IsSet() {
		p.Set("reasoning", rawjson.Object("effort", "none"))
	} else if reasoning.IsObject() {
		p.Set("reasoning", rawjson.Object("enabled", false))
	}
}
