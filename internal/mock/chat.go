package mock

import (
	"fmt"
	"strings"
)

// chatGrammar speaks Chat Completions, in the style of the reply's host.
type chatGrammar struct{ *player }

func (g chatGrammar) start() {
	if g.style.keepAlive != "" {
		g.keepAlive()
	}
	if g.style.noOpening {
		return
	}
	fields := `"content":""`
	if g.style.emptyEnds {
		fields = `"content":null`
	}
	if g.request.Thinking && g.style.reasoning == deepSeekReasoning {
		fields = fmt.Sprintf(deepSeekReasoning, `""`)
	}
	g.chunk(choice(`"role":"assistant",`+fields, "null", "null"), "")
}

func (g chatGrammar) open(b *block) {
	switch {
	case b.kind == reasoning:
		g.tag(g.style.openTag)
	case b.kind == call && !g.style.wholeCalls:
		g.send(`"tool_calls":[`+chatCall(b)+`]`, "null")
	}
}

func (g chatGrammar) delta(b *block, s string) {
	switch {
	case b.kind == call:
		g.arguments(b, s)
	case g.inContent(b):
		g.send(fmt.Sprintf(g.style.text, quote(s)), g.deltaLogprobs("content", b))
	default:
		g.send(fmt.Sprintf(g.style.reasoning, quote(s))+g.details(s), g.deltaLogprobs("reasoning_content", b))
	}
}

func (g chatGrammar) close(b *block) {
	switch {
	case b.kind == reasoning:
		g.tag(g.style.closeTag)
	case b.kind == call && g.style.wholeCalls:
		g.send(`"tool_calls":[`+chatCall(b)+`]`, "null")
	}
}

func (g chatGrammar) finish() {
	delta := fmt.Sprintf(g.style.text, `""`)
	if g.style.emptyEnds {
		delta = ""
	} else if g.style.noOpening {
		delta = `"role":"assistant",` + delta // this may be the only chunk
	}
	last := choice(delta, "null", quote(g.reason()))
	switch g.style.usage {
	case usageWithFinish:
		g.chunk(last, g.usageObject())
	case usageAfterFinish:
		g.chunk(last, "")
		g.chunk(last, g.usageObject())
	case usageAlone:
		g.chunk(last, "")
		if g.includesUsage() {
			g.chunk("", g.usageObject())
		}
	}
	if !g.style.terse {
		g.event("", "[DONE]")
	}
}

func (g chatGrammar) errorFrame(message string) {
	if g.reply.Host != OpenRouter {
		g.player.errorFrame(message)
		return
	}
	g.event("", fmt.Sprintf(`{%s,"error":{"code":"server_error","message":%s},"choices":[%s]}`,
		g.envelope("chat.completion.chunk"), quote(message), choice(`"content":""`, "null", `"error"`)))
}

func (g chatGrammar) errorEvent(message string) { g.errorFrame(message) }

func (g chatGrammar) tag(tag string) {
	if tag != "" {
		g.send(fmt.Sprintf(g.style.text, quote(tag)), "null")
	}
}

func (g chatGrammar) arguments(b *block, s string) {
	if g.style.wholeCalls {
		return
	}
	var id, name string
	if blank := g.style.blankID; blank != "" {
		id, name = `"id":`+blank+`,`, `"name":`+blank+`,`
	}
	g.send(fmt.Sprintf(`"tool_calls":[{"index":%d,%s"function":{%s"arguments":%s}}]`, b.callIndex, id, name, quote(s)), "null")
}

func (g chatGrammar) inContent(b *block) bool {
	return b.kind == text || b.kind == reasoning && g.style.reasoning == ""
}

func (g chatGrammar) details(s string) string {
	if !g.style.details {
		return ""
	}
	return fmt.Sprintf(`,"reasoning_details":[{"type":"reasoning.text","text":%s,"format":"unknown","index":0}]`, quote(s))
}

func (g chatGrammar) deltaLogprobs(field string, b *block) string {
	if !g.withLogprobs {
		return "null"
	}
	return fmt.Sprintf(`{%q:%s}`, field, b.lastLogprob())
}

func (g chatGrammar) send(fields, logprobs string) {
	if g.style.roleAlways {
		fields = `"role":"assistant",` + fields
	}
	g.chunk(choice(fields, logprobs, "null"), "")
}

func (g chatGrammar) chunk(choice, usage string) {
	if usage != "" {
		usage = `,"usage":` + usage
	} else if g.includesUsage() {
		usage = `,"usage":null`
	}
	g.event("", fmt.Sprintf(`{%s,"choices":[%s]%s}`, g.envelope("chat.completion.chunk"), choice, usage))
}

func (g chatGrammar) includesUsage() bool {
	return g.request.fields["stream_options"].Get("include_usage").Bool()
}

func (g chatGrammar) envelope(object string) string {
	return fmt.Sprintf(`"id":%s,"object":%q,"created":%d,"model":%s,"system_fingerprint":"fp_mock"`,
		quote(g.id), object, created, quote(g.request.model()))
}

func (g chatGrammar) usageObject() string {
	u := g.usage()
	return fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%[4]d},"completion_tokens_details":{"reasoning_tokens":%d},`+
		`"prompt_cache_hit_tokens":%[4]d,"prompt_cache_miss_tokens":%[6]d}`,
		u.Input, u.Output, u.Input+u.Output, u.Cached, u.Reasoning, u.Input-u.Cached)
}

func (g chatGrammar) body() string {
	return fmt.Sprintf(`{%s,"choices":[{"index":0,"message":%s,"logprobs":%s,"finish_reason":%s}],"usage":%s}`,
		g.envelope("chat.completion"), g.message(), g.allLogprobs(), quote(g.reason()), g.usageObject())
}

func (g chatGrammar) message() string {
	var content, thought strings.Builder
	var calls []string
	for _, b := range g.blocks {
		switch {
		case b.kind == call:
			calls = append(calls, chatCall(b))
		case b.kind == text:
			content.WriteString(b.content.String())
		case g.inContent(b):
			content.WriteString(g.style.openTag + b.content.String() + g.style.closeTag)
		default:
			thought.WriteString(b.content.String())
		}
	}
	message := `{"role":"assistant","content":` + quote(content.String())
	if thought.Len() > 0 || g.request.Thinking && g.style.reasoning == deepSeekReasoning {
		message += fmt.Sprintf(`,%q:%s%s`, g.style.reasoningField, quote(thought.String()), g.details(thought.String()))
	}
	if calls != nil {
		message += `,"tool_calls":` + array(calls)
	}
	return message + "}"
}

func (g chatGrammar) allLogprobs() string {
	var content, thought, fields []string
	for _, b := range g.blocks {
		if g.inContent(b) {
			content = append(content, b.logprobs...)
		} else if b.kind == reasoning {
			thought = append(thought, b.logprobs...)
		}
	}
	if content != nil {
		fields = append(fields, `"content":`+array(content))
	}
	if thought != nil {
		fields = append(fields, `"reasoning_content":`+array(thought))
	}
	if fields == nil {
		return "null"
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func choice(delta, logprobs, reason string) string {
	return fmt.Sprintf(`{"index":0,"delta":{%s},"logprobs":%s,"finish_reason":%s}`, delta, logprobs, reason)
}

// chatCall is a call with its arguments so far.
func chatCall(b *block) string {
	return fmt.Sprintf(`{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`,
		b.callIndex, quote(b.callID), quote(b.name), quote(b.content.String()))
}
