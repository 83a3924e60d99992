package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"loopproxy/internal/mock"
)

// api is how a client speaks one of the APIs. In templates, each %s is a JSON value.
type api struct {
	name, path string
	// The paths of fields in a request.
	historyKey, effortKey, capKey, formatKey string

	tools, resultItem string
	// said returns the history items of one answer. Empty parts are left out.
	said func(reasoning, text string, calls ...toolCall) []string
	// finishing is found in the event that ends a tool call's stream, and heartbeat in an idle one.
	finishing, heartbeat string

	readStream func(testing.TB, string) answer
	readBody   func(testing.TB, gjson.Result) answer
}

var dialects = []*api{
	{
		name: mock.Chat, path: "/chat/completions",
		historyKey: "messages", effortKey: "reasoning_effort", capKey: "max_tokens", formatKey: "response_format",
		tools:      `[{"type":"function","function":{"name":"run"}}]`,
		resultItem: `{"role":"tool","tool_call_id":%s,"content":%s}`,
		finishing:  `"finish_reason":"tool_calls"`, heartbeat: ": keep-alive\n",
		said: chatSaid, readStream: readChatStream, readBody: readChatBody,
	},
	{
		name: mock.Messages, path: "/v1/messages",
		historyKey: "messages", effortKey: "output_config.effort", capKey: "max_tokens", formatKey: "output_config.format",
		tools:      `[{"name":"run","input_schema":{"type":"object"}}]`,
		resultItem: `{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":%s}]}`,
		finishing:  `"stop_reason":"tool_use"`, heartbeat: "event: ping\n",
		said: messagesSaid, readStream: readMessagesStream, readBody: readMessagesBody,
	},
	{
		name: mock.Responses, path: "/responses",
		historyKey: "input", effortKey: "reasoning.effort", capKey: "max_output_tokens", formatKey: "text.format",
		tools:      `[{"type":"function","name":"run"}]`,
		resultItem: `{"type":"function_call_output","call_id":%s,"output":%s}`,
		finishing:  "event: response.completed", heartbeat: "event: keepalive\n",
		said: responsesSaid, readStream: readResponsesStream, readBody: readResponsesBody,
	},
}

// style is a way of calling the model.
type style struct {
	*api
	stream bool
}

var (
	chatStream      = style{dialects[0], true}
	chatBody        = style{dialects[0], false}
	messagesStream  = style{dialects[1], true}
	responsesStream = style{dialects[2], true}
)

func everyStyle(t *testing.T, test func(*testing.T, style))  { each(t, test, true, false) }
func everyStream(t *testing.T, test func(*testing.T, style)) { each(t, test, true) }
func everyBody(t *testing.T, test func(*testing.T, style))   { each(t, test, false) }

func each(t *testing.T, test func(*testing.T, style), streams ...bool) {
	t.Parallel()
	for _, d := range dialects {
		for _, stream := range streams {
			t.Run(fmt.Sprintf("%s,stream=%t", d.name, stream), func(t *testing.T) {
				t.Parallel()
				test(t, style{d, stream})
			})
		}
	}
}

// request is a body with odd spacing, escapes and a field of no known meaning,
// none of which may change on the way. Its history is one question unless given.
func (s style) request(history ...string) string {
	if len(history) == 0 {
		history = []string{user("What is next?")}
	}
	body := fmt.Sprintf(`{ "model":"deepseek-flash", "x_unknown":[1.50,"\u00e9\/"],`+"\n"+`%q:[%s], "tools":%s, "stream":%t, %q:8000 }`,
		s.historyKey, strings.Join(history, ", "), s.tools, s.stream, s.capKey)
	return set(body, s.effortKey, `"high"`)
}

func (s style) result(call toolCall, output string) string {
	return fmt.Sprintf(s.resultItem, quote(call.id), quote(output))
}

func (s style) history(request mock.Request) []string {
	var items []string
	for _, item := range gjson.GetBytes(request.Body, s.historyKey).Array() {
		items = append(items, item.Raw)
	}
	return items
}

// followUp is the history of the request that a client makes after an answer.
func (s style) followUp(history []string, a answer) []string {
	next := append(append([]string{}, history...), a.items...)
	for _, call := range a.calls {
		next = append(next, s.result(call, "done"))
	}
	if len(a.calls) == 0 {
		next = append(next, user("Go on."))
	}
	return next
}

func user(text string) string { return fmt.Sprintf(`{"role":"user","content":%s}`, quote(text)) }

func set(body, path, raw string) string { return must(sjson.SetRaw(body, path, raw)) }

func field(request mock.Request, path string) string {
	return gjson.GetBytes(request.Body, path).String()
}

// words joins every string in some JSON, so that text can be sought without regard to escapes.
func words(items ...string) string {
	var all strings.Builder
	var walk func(_, value gjson.Result) bool
	walk = func(_, value gjson.Result) bool {
		if value.Type == gjson.JSON {
			value.ForEach(walk)
		} else {
			all.WriteString(value.Str + "\n")
		}
		return true
	}
	for _, item := range items {
		walk(gjson.Result{}, gjson.Parse(item))
	}
	return all.String()
}
