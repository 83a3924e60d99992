package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// messagesGrammar speaks Anthropic Messages.
type messagesGrammar struct{ *player }

var (
	messagesDeltas = map[kind]string{
		reasoning: `"type":"thinking_delta","thinking"`,
		text:      `"type":"text_delta","text"`,
		call:      `"type":"input_json_delta","partial_json"`,
	}
	stopReasons = map[string]string{
		"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal",
	}
)

func (g messagesGrammar) start() {
	g.send("message_start", `,"message":%s`, g.message(nil, "null", 0))
	if g.request.Thinking && g.quirks.respell == nil {
		// In DeepSeek's thinking mode block 0 is thinking, even if it stays empty.
		g.enter(reasoning)
	}
}

func (g messagesGrammar) open(b *block) {
	g.send("content_block_start", `,"index":%d,"content_block":%s`, b.index, contentBlock(b, ""))
	if b.index == 0 {
		g.send("ping", "")
	}
}

func (g messagesGrammar) delta(b *block, s string) {
	g.send("content_block_delta", `,"index":%d,"delta":{%s:%s}`, b.index, messagesDeltas[b.kind], quote(s))
}

func (g messagesGrammar) close(b *block) {
	if b.kind == reasoning {
		g.send("content_block_delta", `,"index":%d,"delta":{"type":"signature_delta","signature":%s}`, b.index, quote(g.id))
	}
	g.send("content_block_stop", `,"index":%d`, b.index)
}

func (g messagesGrammar) finish() {
	g.send("message_delta", `,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":%s`,
		g.stopReason(), g.usageObject(g.usage().Output))
	g.send("message_stop", "")
}

func (g messagesGrammar) errorEvent(message string) {
	g.send("error", `,"error":{"type":"api_error","message":%s}`, quote(message))
}

func (g messagesGrammar) body() string {
	var content []string
	for _, b := range g.blocks {
		content = append(content, contentBlock(b, g.id))
	}
	return g.message(content, g.stopReason(), g.usage().Output)
}

func (g messagesGrammar) send(name, fields string, args ...any) {
	g.namedEvent(name, `{"type":"`+name+`"`+fmt.Sprintf(fields, args...)+"}")
}

func (g messagesGrammar) message(content []string, stopReason string, outputTokens int) string {
	return fmt.Sprintf(`{"id":%s,"type":"message","role":"assistant","model":%s,"content":%s,`+
		`"stop_reason":%s,"stop_sequence":null,"usage":%s}`,
		quote(g.id), quote(g.request.model()), array(content), stopReason, g.usageObject(outputTokens))
}

func (g messagesGrammar) stopReason() string {
	return quote(cmp.Or(stopReasons[g.reason()], g.reason()))
}

func (g messagesGrammar) usageObject(outputTokens int) string {
	u := g.usage()
	return fmt.Sprintf(`{"input_tokens":%d,"cache_creation_input_tokens":0,"cache_read_input_tokens":%d,"output_tokens":%d}`,
		u.Input-u.Cached, u.Cached, outputTokens)
}

// contentBlock is a block with its content so far.
func contentBlock(b *block, signature string) string {
	content := b.content.String()
	switch b.kind {
	case reasoning:
		return fmt.Sprintf(`{"type":"thinking","thinking":%s,"signature":%s}`, quote(content), quote(signature))
	case text:
		return fmt.Sprintf(`{"type":"text","text":%s}`, quote(content))
	case call:
		if !json.Valid([]byte(content)) {
			content = "{}"
		}
		return fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, quote(b.callID), quote(b.name), content)
	default:
		return b.object
	}
}
