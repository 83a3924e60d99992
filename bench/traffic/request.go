package traffic

import (
	"fmt"

	"loopproxy/internal/mock"
)

// template holds the JSON of a dialect's requests. The head takes the stream
// flag and the question; a step takes its number, reasoning, text and tool result.
// Go's quoting is JSON's for the text that is used here.
type template struct{ path, head, step string }

const schema = `{"type":"object","properties":{"path":{"type":"string"}}}`

var templates = map[string]template{
	mock.Chat: {
		path: "/chat/completions",
		head: `{"model":"deepseek-flash","stream":%t,"max_tokens":256000,` +
			`"tools":[{"type":"function","function":{"name":"read","parameters":` + schema + `}}],` +
			`"messages":[{"role":"user","content":%q}`,
		step: `,{"role":"assistant","reasoning_content":%[2]q,"content":%[3]q,"tool_calls":` +
			`[{"id":"call_%[1]d","type":"function","function":{"name":"read","arguments":"{\"path\":\"%[1]d.go\"}"}}]},` +
			`{"role":"tool","tool_call_id":"call_%[1]d","content":%[4]q}`,
	},
	mock.Messages: {
		path: "/anthropic/v1/messages",
		head: `{"model":"deepseek-flash","stream":%t,"max_tokens":256000,` +
			`"tools":[{"name":"read","input_schema":` + schema + `}],` +
			`"messages":[{"role":"user","content":[{"type":"text","text":%q}]}`,
		step: `,{"role":"assistant","content":[{"type":"thinking","thinking":%[2]q,"signature":"s%[1]d"},` +
			`{"type":"text","text":%[3]q},{"type":"tool_use","id":"call_%[1]d","name":"read","input":{"path":"%[1]d.go"}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"call_%[1]d","content":%[4]q}]}`,
	},
	mock.Responses: {
		path: "/responses",
		head: `{"model":"deepseek-flash","stream":%t,"max_output_tokens":256000,` +
			`"tools":[{"type":"function","name":"read","parameters":` + schema + `}],` +
			`"input":[{"type":"message","role":"user","content":[{"type":"input_text","text":%q}]}`,
		step: `,{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":%[2]q}]},` +
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%[3]q}]},` +
			`{"type":"function_call","call_id":"call_%[1]d","name":"read","arguments":"{\"path\":\"%[1]d.go\"}"},` +
			`{"type":"function_call_output","call_id":"call_%[1]d","output":%[4]q}`,
	},
}

// Step is the n-th step of an agent, as JSON for Request: the model reasons,
// speaks and calls a tool, and the tool answers.
func (c Case) Step(n int, reasoning, text, result string) []byte {
	return fmt.Appendf(nil, templates[c.Dialect].step, n, reasoning, text, result)
}

// Request is a body that holds the user's question and then the steps.
func (c Case) Request(stream bool, question string, steps ...[]byte) []byte {
	body := fmt.Appendf(nil, templates[c.Dialect].head, stream, question)
	for _, step := range steps {
		body = append(body, step...)
	}
	return append(body, "]}"...)
}
