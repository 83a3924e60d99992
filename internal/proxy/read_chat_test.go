package proxy_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

// readChatStream applies the checks of DSH's Chat reader, openai-node and openai-go.
func readChatStream(t testing.TB, stream string) answer {
	all := events(t, stream)
	equal(t, "last event", all[len(all)-1].Data, "[DONE]")
	var a answer
	for i, event := range all[:len(all)-1] {
		require(t, gjson.Valid(event.Data) && event.Type == "", "malformed chunk: %s", event.Data)
		chunk := gjson.Parse(event.Data)
		if failure := chunk.Get("error"); failure.Exists() {
			// DSH ignores the frame, so only the finish reason makes it fail.
			equal(t, "error", []string{a.finish, failure.Get("type").Str, failure.Get("code").Str},
				[]string{"loop_detected", "invalid_request_error", "loop_detected"})
			a.finish, a.failure = "error", failure.Get("message").Str
			continue
		}
		if i == 0 {
			a.id = chunk.Get("id").Str
			equal(t, "first role", chunk.Get("choices.0.delta.role").Str, "assistant")
		}
		equal(t, "chunk id", chunk.Get("id").Str, a.id)
		a.addChunk(t, chunk)
	}
	require(t, slices.Contains([]string{"stop", "tool_calls", "length", "error"}, a.finish), "finish reason %q", a.finish)
	require(t, a.finish != "stop" || a.reasoning+a.text != "", "empty response")
	a.items = chatSaid(a.reasoning, a.text, a.calls...)
	a.agreesWithOpenAI(t, stream)
	return a
}

func (a *answer) addChunk(t testing.TB, chunk gjson.Result) {
	delta := chunk.Get("choices.0.delta")
	reasoning, text, calls := cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str), delta.Get("content").Str, delta.Get("tool_calls").Array()
	require(t, a.finish == "" || reasoning+text == "" && len(calls) == 0, "output after the finish: %s", chunk.Raw)
	a.reasoning, a.text = a.reasoning+reasoning, a.text+text
	for _, call := range calls {
		index := int(call.Get("index").Int())
		if id := call.Get("id").Str; id != "" {
			equal(t, "index of a new call", index, len(a.calls))
			a.calls = append(a.calls, toolCall{id: id, name: call.Get("function.name").Str})
		}
		require(t, index < len(a.calls), "arguments of no call: %s", call.Raw)
		a.calls[index].args += call.Get("function.arguments").Str
	}
	if reason := chunk.Get("choices.0.finish_reason").Str; reason != "" {
		// OpenRouter says it again beside its usage.
		require(t, a.finish == "" || a.finish == reason && a.input == 0, "a second finish reason: %s", chunk.Raw)
		a.finish = reason
	}
	if usage := chunk.Get("usage"); usage.IsObject() {
		a.input, a.output = wholeUsage(t, usage, "prompt_tokens", "completion_tokens")
	}
}

func (a *answer) agreesWithOpenAI(t testing.TB, stream string) {
	var sum openai.ChatCompletionAccumulator
	chunks := ssestream.NewStream[openai.ChatCompletionChunk](ssestream.NewDecoder(asResponse(stream)), nil) //nolint:bodyclose // in memory
	for chunks.Next() {
		require(t, sum.AddChunk(chunks.Current()), "openai-go discards %s", chunks.Current().RawJSON())
	}
	require(t, (chunks.Err() != nil) == (a.finish == "error"), "openai-go's error at finish %q: %v", a.finish, chunks.Err())
	var calls []toolCall
	for _, call := range sum.Choices[0].Message.ToolCalls {
		calls = append(calls, toolCall{call.ID, call.Function.Name, call.Function.Arguments})
	}
	equal(t, "openai-go's result", []any{sum.Choices[0].Message.Content, calls, sum.Usage.PromptTokens}, []any{a.text, a.calls, a.input})
}

func readChatBody(t testing.TB, body gjson.Result) answer {
	var completion openai.ChatCompletion
	require(t, completion.UnmarshalJSON([]byte(body.Raw)) == nil && len(completion.Choices) == 1, "openai-go cannot read the body")
	choice, message := completion.Choices[0], body.Get("choices.0.message")
	a := answer{id: completion.ID, reasoning: message.Get("reasoning_content").Str, text: choice.Message.Content, finish: choice.FinishReason, items: []string{message.Raw}}
	for _, call := range choice.Message.ToolCalls {
		a.calls = append(a.calls, toolCall{call.ID, call.Function.Name, call.Function.Arguments})
	}
	a.input, a.output = wholeUsage(t, body.Get("usage"), "prompt_tokens", "completion_tokens")
	return a
}

func chatSaid(reasoning, text string, calls ...toolCall) []string {
	message := fmt.Sprintf(`{"role":"assistant","content":%s}`, quote(text))
	if reasoning != "" {
		message = set(message, "reasoning_content", quote(reasoning))
	}
	for _, call := range calls {
		message = set(message, "tool_calls.-1",
			fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}`, call.id, call.name, quote(call.args)))
	}
	return []string{message}
}
