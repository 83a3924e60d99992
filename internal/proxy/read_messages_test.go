package proxy_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/ssestream"
	"github.com/tidwall/gjson"
)

var (
	stopReasons = map[string]string{"end_turn": "stop", "stop_sequence": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
	// blockDeltas has, for each type of delta, its block's type and its field.
	blockDeltas = map[string][2]string{
		"text_delta": {"text", "text"}, "thinking_delta": {"thinking", "thinking"},
		"signature_delta": {"thinking", "signature"}, "input_json_delta": {"tool_use", "partial_json"},
	}
)

// messagesReader applies every check of DSH's Messages reader, and the stricter
// ones of the Anthropic SDKs and opencode: named events, dense indexes, signed thinking.
type messagesReader struct {
	answer
	t                testing.TB
	started, stopped bool
	blocks           []*contentBlock
	usage            map[string]int64
}

type contentBlock struct {
	kind, id, name string
	fields         map[string]string
	open           bool
}

func readMessagesStream(t testing.TB, stream string) answer {
	r := messagesReader{t: t, usage: map[string]int64{}}
	for _, event := range events(t, stream) {
		data := gjson.Parse(event.Data)
		require(t, gjson.Valid(event.Data) && data.IsObject() && event.Type != "" && data.Get("type").Str == event.Type, "malformed event: %+v", event)
		require(t, !r.stopped, "an event after the end: %s", event.Data)
		r.read(event.Type, data)
	}
	require(t, r.stopped, "the stream closed before message_stop")
	r.collect()
	r.agreesWithAnthropic(stream)
	return r.answer
}

func (r *messagesReader) read(kind string, data gjson.Result) {
	t := r.t
	if strings.HasPrefix(kind, "message_") || strings.HasPrefix(kind, "content_block_") {
		require(t, r.started != (kind == "message_start"), "out of place: %s", data.Raw)
	}
	switch kind {
	case "message_start":
		r.started, r.id = true, data.Get("message.id").Str
		r.readUsage(data.Get("message.usage"))
	case "content_block_start":
		r.startBlock(data)
	case "content_block_delta":
		block, spelling := r.openBlock(data), blockDeltas[data.Get("delta.type").Str]
		require(t, spelling[0] == block.kind && data.Get("delta."+spelling[1]).Type == gjson.String, "wrong delta for %s: %s", block.kind, data.Raw)
		block.fields[spelling[1]] += data.Get("delta." + spelling[1]).Str
	case "content_block_stop":
		r.openBlock(data).open = false
	case "message_delta":
		require(t, r.finish == "" && isCount(data.Get("usage.output_tokens")), "second or without usage: %s", data.Raw)
		r.finish = stopReasons[data.Get("delta.stop_reason").Str]
		require(t, r.finish != "", "unknown stop reason: %s", data.Raw)
		r.readUsage(data.Get("usage"))
	case "message_stop":
		require(t, r.finish != "" && (len(r.blocks) > 0 || r.finish != "stop"), "message_stop with no reason or no block")
		r.stopped = true
	case "error":
		equal(t, "type of an error that is not to be retried", data.Get("error.type").Str, "invalid_request_error")
		r.stopped, r.finish, r.failure = true, "error", data.Get("error.message").Str
	}
}

func (r *messagesReader) readUsage(usage gjson.Result) {
	require(r.t, usage.IsObject(), "usage is %q", usage.Raw)
	for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"} {
		if count := usage.Get(key); count.Exists() {
			require(r.t, isCount(count), "%s is %s", key, count.Raw)
			r.usage[key] = count.Int()
		}
	}
	r.input, r.output = r.usage["input_tokens"]+r.usage["cache_read_input_tokens"], r.usage["output_tokens"]
}

func (r *messagesReader) startBlock(data gjson.Result) {
	start := data.Get("content_block")
	block := &contentBlock{kind: start.Get("type").Str, id: start.Get("id").Str, name: start.Get("name").Str, open: true, fields: map[string]string{}}
	wellFormed := block.kind == "tool_use" && block.id != "" && block.name != "" && start.Get("input").IsObject()
	if block.kind == "text" || block.kind == "thinking" {
		signature := start.Get("signature")
		wellFormed = start.Get(block.kind).Type == gjson.String && (!signature.Exists() || signature.Type == gjson.String)
		block.fields[block.kind], block.fields["signature"] = start.Get(block.kind).Str, signature.Str
	}
	require(r.t, wellFormed && r.finish == "" && data.Get("index").Raw == fmt.Sprint(len(r.blocks)), "bad start of block %d: %s", len(r.blocks), data.Raw)
	r.blocks = append(r.blocks, block)
}

func (r *messagesReader) openBlock(data gjson.Result) *contentBlock {
	index := data.Get("index")
	require(r.t, isCount(index) && int(index.Int()) < len(r.blocks) && r.blocks[index.Int()].open, "no such open block: %s", data.Raw)
	return r.blocks[index.Int()]
}

func (r *messagesReader) collect() {
	var content []string
	for i, block := range r.blocks {
		require(r.t, !block.open || r.finish == "error", "block %d is open at message_stop", i)
		r.reasoning, r.text = r.reasoning+block.fields["thinking"], r.text+block.fields["text"]
		switch block.kind {
		case "thinking":
			require(r.t, block.fields["signature"] != "", "block %d is not signed", i)
			content = append(content, thinkingBlock(block.fields["thinking"]))
		case "text":
			content = append(content, textBlock(block.fields["text"]))
		default:
			call := toolCall{block.id, block.name, cmp.Or(block.fields["partial_json"], "{}")}
			require(r.t, r.finish == "length" || gjson.Valid(call.args) && gjson.Parse(call.args).IsObject(), "broken input under %s", r.finish)
			r.calls, content = append(r.calls, call), append(content, toolUseBlock(call))
		}
	}
	r.items = assistantMessage(content)
}

func (r *messagesReader) agreesWithAnthropic(stream string) {
	var sum anthropic.Message
	all := ssestream.NewStream[anthropic.MessageStreamEventUnion](ssestream.NewDecoder(asResponse(stream)), nil) //nolint:bodyclose // in memory
	for all.Next() {
		equal(r.t, "anthropic-sdk-go's error", sum.Accumulate(all.Current()), nil)
	}
	require(r.t, (all.Err() != nil) == (r.finish == "error"), "anthropic-sdk-go's error at finish %q: %v", r.finish, all.Err())
	got := fromMessage(sum)
	equal(r.t, "anthropic-sdk-go's result", []any{got.reasoning, got.text, len(got.calls), got.input}, []any{r.reasoning, r.text, len(r.calls), r.input})
}

func fromMessage(message anthropic.Message) answer {
	a := answer{id: message.ID, finish: stopReasons[string(message.StopReason)],
		input: message.Usage.InputTokens + message.Usage.CacheReadInputTokens, output: message.Usage.OutputTokens}
	for _, block := range message.Content {
		if a.reasoning, a.text = a.reasoning+block.Thinking, a.text+block.Text; block.Type == "tool_use" {
			a.calls = append(a.calls, toolCall{block.ID, block.Name, string(block.Input)})
		}
	}
	return a
}

func readMessagesBody(t testing.TB, body gjson.Result) answer {
	var message anthropic.Message
	equal(t, "anthropic-sdk-go's error", message.UnmarshalJSON([]byte(body.Raw)), nil)
	a := fromMessage(message)
	a.items = []string{set(`{"role":"assistant"}`, "content", body.Get("content").Raw)}
	return a
}

func messagesSaid(reasoning, text string, calls ...toolCall) []string {
	var content []string
	if reasoning != "" {
		content = append(content, thinkingBlock(reasoning))
	}
	if text != "" {
		content = append(content, textBlock(text))
	}
	for _, call := range calls {
		content = append(content, toolUseBlock(call))
	}
	return assistantMessage(content)
}

func assistantMessage(content []string) []string {
	return []string{`{"role":"assistant","content":[` + strings.Join(content, ",") + `]}`}
}

func thinkingBlock(text string) string {
	return `{"type":"thinking","thinking":` + quote(text) + `,"signature":"signed"}`
}

func textBlock(text string) string { return `{"type":"text","text":` + quote(text) + `}` }

func toolUseBlock(call toolCall) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, call.id, call.name, call.args)
}
