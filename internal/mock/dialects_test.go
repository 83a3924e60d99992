package mock_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

var everything = mock.Reply{
	ID:    "id",
	Usage: mock.Usage{Input: 100, Cached: 60, Output: 30, Reasoning: 20},
	Steps: []mock.Step{
		mock.Think("想一想"), mock.Think(" <first>\n"), mock.Say(`It is "done".`),
		mock.Call("read", `{"path":`), mock.Args(`"a"}`), mock.Call("list", `{}`),
	},
}

func TestChatStreamAddsUpToTheWholeBody(t *testing.T) {
	client := openai.NewClient(option.WithBaseURL(serve(t, everything).url), option.WithAPIKey("sk-made-up"))
	params := openai.ChatCompletionNewParams{
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("hi")},
		Logprobs: openai.Bool(true),
	}
	var sum openai.ChatCompletionAccumulator
	stream := client.Chat.Completions.NewStreaming(t.Context(), params)
	for stream.Next() {
		equal(t, "chunk accepted", sum.AddChunk(stream.Current()), true)
	}
	equal(t, "stream error", stream.Err(), nil)

	for _, got := range []*openai.ChatCompletion{&sum.ChatCompletion, must(client.Chat.Completions.New(t.Context(), params))} {
		choice := got.Choices[0]
		summary := fmt.Sprintln(choice.Message.Content, choice.FinishReason, len(choice.Logprobs.Content), got.Usage.TotalTokens)
		for _, call := range choice.Message.ToolCalls {
			summary += fmt.Sprintln(call.ID, call.Function.Name, call.Function.Arguments)
		}
		equal(t, "completion", summary, "It is \"done\". tool_calls 4 130\ncall_00_id read {\"path\":\"a\"}\ncall_01_id list {}\n")
	}
}

func TestMessagesStreamAddsUpToTheWholeBody(t *testing.T) {
	client := anthropic.NewClient(anthropicoption.WithBaseURL(serve(t, everything).url), anthropicoption.WithAPIKey("sk-made-up"))
	params := anthropic.MessageNewParams{
		MaxTokens: 1000,
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("hi"))},
	}
	var sum anthropic.Message
	stream := client.Messages.NewStreaming(t.Context(), params)
	for stream.Next() {
		equal(t, "event error", sum.Accumulate(stream.Current()), nil)
	}
	equal(t, "stream error", stream.Err(), nil)

	for _, got := range []*anthropic.Message{&sum, must(client.Messages.New(t.Context(), params))} {
		summary := fmt.Sprint(got.StopReason, " ", got.Usage.InputTokens, got.Usage.CacheReadInputTokens, got.Usage.OutputTokens)
		for _, b := range got.Content {
			summary += "|" + b.Thinking + b.Signature + b.Text + b.Name + string(b.Input)
		}
		equal(t, "message", summary, "tool_use 40 60 30|想一想 <first>\nid|It is \"done\".|read{\"path\":\"a\"}|list{}")
	}
}

func TestResponsesStreamAddsUpToTheWholeBody(t *testing.T) {
	u := serve(t, everything)
	var deltas, done []string
	all := events(must(u.post(t, responsesPath, streamed)))
	for i, event := range all {
		data := gjson.Parse(event.Data)
		equal(t, "type", data.Get("type").String(), event.Type)
		equal(t, "sequence number", data.Get("sequence_number").Int(), int64(i))
		deltas = append(deltas, data.Get("delta").String())
		if event.Type == "response.output_item.done" {
			done = append(done, data.Get("item").Raw)
		}
	}
	body := must(u.post(t, responsesPath, whole))
	equal(t, "final response", gjson.Get(all[len(all)-1].Data, "response").Raw, body)
	equal(t, "output", gjson.Get(body, "output").Raw, "["+strings.Join(done, ",")+"]")
	equal(t, "deltas", strings.Join(deltas, ""), "想一想 <first>\nIt is \"done\".{\"path\":\"a\"}{}")
	equal(t, "reasoning", gjson.Get(body, "output.0.content.0.text").String(), "想一想 <first>\n")
}

func TestEventOrder(t *testing.T) {
	for _, c := range []struct {
		path  string
		reply mock.Reply
		want  string
	}{
		{
			messagesPath, mock.Script(mock.Say("ok")),
			"message_start content_block_start ping content_block_delta content_block_stop " +
				"content_block_start content_block_delta content_block_stop message_delta message_stop",
		},
		{
			responsesPath, mock.Script(mock.Think("hm"), mock.Opaque(`{"type":"web_search_call"}`), mock.CustomCall("apply_patch", "x")),
			"created in_progress output_item.added content_part.added reasoning_text.delta reasoning_text.done " +
				"content_part.done output_item.done output_item.added output_item.done output_item.added " +
				"custom_tool_call_input.delta custom_tool_call_input.done output_item.done completed",
		},
		{responsesPath, mock.Reply{Finish: "length"}, "created in_progress incomplete"},
		{responsesPath, mock.Script(mock.ErrorEvent("no")), "failed"},
		{messagesPath, mock.Script(mock.ErrorEvent("no")), "error"},
		{messagesPath, mock.Script(mock.ErrorFrame("no")), "unnamed"},
	} {
		var names []string
		for _, event := range events(must(serve(t, c.reply).post(t, c.path, streamed))) {
			equal(t, "valid JSON in "+event.Data, gjson.Valid(event.Data), true)
			names = append(names, cmp.Or(strings.TrimPrefix(event.Type, "response."), "unnamed"))
		}
		equal(t, c.path, strings.Join(names, " "), c.want)
	}
}

func TestHostsKeepTheirHabits(t *testing.T) {
	habits := map[mock.Host]struct{ inStream, inBody string }{
		mock.DeepSeek:    {`{"content":null,"reasoning_content":"想一想"}`, `"reasoning_content":"想一想 <first>\n"`},
		mock.VLLM:        {`"choices":[],"usage":{`, `"reasoning":"想一想`},
		mock.SGLang:      {`"id":null,"function":{"name":null,`, `"reasoning_content":"想一想`},
		mock.Ollama:      {`{"name":"read","arguments":"{\"path\":\"a\"}"}`, `"reasoning":"想一想`},
		mock.LlamaServer: {`"delta":{},"logprobs":null,"finish_reason":"tool_calls"`, `"reasoning_content":"想一想`},
		mock.LlamaCpp:    {`{"content":"<think>"}`, `"content":"<think>想一想 <first>\n</think>It is`},
		mock.NoParser:    {`{"content":"</think>"}`, `"content":"想一想 <first>\n</think>It is`},
		mock.OpenRouter:  {": OPENROUTER PROCESSING\n\n", `"reasoning_details":[{"type":"reasoning.text","text":"想一想 <first>\n"`},
		mock.SiliconFlow: {`"id":"","function":{"name":"",`, `"reasoning_content":"想一想`},
		mock.Gateway:     {"data:\r\n\r\ndata:{", `"reasoning_content":"想一想`},
	}
	equal(t, "hosts", len(mock.Hosts()), len(habits))
	for host, habit := range habits {
		reply := everything
		reply.Host = host
		u := serve(t, reply)
		stream := must(u.post(t, chatPath, `{"stream":true,"stream_options":{"include_usage":true},`+question+`}`))
		body := must(u.post(t, chatPath, whole))
		equal(t, habit.inStream, strings.Contains(stream, habit.inStream), true)
		equal(t, habit.inBody, strings.Contains(body, habit.inBody) && gjson.Valid(body), true)
		equal(t, "[DONE] from "+string(host), strings.HasSuffix(stream, "data: [DONE]\n\n"), host != mock.Gateway)
		var content string
		for _, event := range events(stream) {
			equal(t, "valid JSON in "+event.Data, gjson.Valid(event.Data), event.Data != "" && event.Data != "[DONE]")
			content += gjson.Get(event.Data, "choices.0.delta.content").String()
		}
		equal(t, "content from "+string(host), content, gjson.Get(body, "choices.0.message.content").String())
	}
}
