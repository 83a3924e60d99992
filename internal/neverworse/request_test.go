package neverworse

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"

	"loopproxy/internal/mock"
)

type object = map[string]any

var paths = map[string]string{mock.Chat: "/chat/completions", mock.Messages: "/v1/messages", mock.Responses: "/responses"}

func (s *scenario) request(body []byte) *http.Request {
	r := httptest.NewRequest(http.MethodPost, paths[s.dialect], bytes.NewReader(body))
	r.Header = s.client.header.Clone()
	r.Header.Set("Content-Type", "application/json")
	if s.output == compaction {
		r.Header.Set("X-Deepseek-Harness-Compact", "1")
	}
	return r
}

func (s *scenario) requestBody(history []any, stream bool) []byte {
	thinking := object{"type": map[bool]string{true: "enabled", false: "disabled"}[s.thinking]}
	tool, format := object{"name": "shell", "parameters": object{"type": "object"}}, object{"type": "json_object"}
	body, asJSON := object{"messages": history, "thinking": thinking, "max_tokens": 4000}, object{"response_format": format}
	switch s.dialect {
	case mock.Chat:
		tool = object{"type": "function", "function": tool}
	case mock.Messages:
		tool, asJSON = object{"name": "shell", "input_schema": object{"type": "object"}}, object{"output_config": object{"format": object{"type": "json_schema"}}}
	case mock.Responses:
		tool["type"], asJSON = "function", object{"text": object{"format": format}}
		body = object{"input": history, "max_output_tokens": 4000, "reasoning": object{"effort": map[bool]string{true: "high", false: "none"}[s.thinking]}}
	}
	if body["model"], body["stream"] = "deepseek-flash", stream; s.tools {
		body["tools"] = []any{tool}
	}
	maps.Copy(body, map[output]object{jsonFormat: asJSON, guided: {"guided_json": object{"type": "object"}}}[s.output])
	return []byte(quote(body))
}

func user(text string) any { return object{"role": "user", "content": text} }

// history is what the client's first request holds.
func (s *scenario) history() []any {
	w := writer{newDice(s.seed, -2), s.chinese}
	history := []any{user(map[bool]string{false: "The disk is full. Find the cause and mend it.", true: "磁盘满了，请找出原因并修复。"}[s.chinese])}
	for n := range s.past.steps {
		step := toolCall{id: fmt.Sprint("past_", n), arguments: fmt.Sprintf(`{"command":"echo ok","label":"check %d"}`, n)}
		thought, result := "One more look.", "ok"
		if !s.past.stuck {
			step.arguments, thought, result = w.call(), w.thought(), w.thought()
		}
		history = append(append(history, s.step(thought, step)...), s.results([]toolCall{step}, result)...)
	}
	if s.output == prefill {
		history = append(history, object{"role": "assistant", "content": "Here it is:"})
	}
	return history
}

// step is an earlier response with one call.
func (s *scenario) step(thought string, call toolCall) []any {
	switch s.dialect {
	case mock.Chat:
		return []any{chatMessage(thought, "", []toolCall{call})}
	case mock.Messages:
		return []any{object{"role": "assistant", "content": []any{object{"type": "thinking", "thinking": thought, "signature": "sig"}, toolUse(call)}}}
	}
	return []any{object{"type": "reasoning", "summary": []any{}, "content": []any{object{"type": "reasoning_text", "text": thought}}},
		object{"type": "function_call", "call_id": call.id, "name": "shell", "arguments": call.arguments}}
}

func chatMessage(reasoning, content string, calls []toolCall) any {
	message := object{"role": "assistant", "content": content, "reasoning_content": reasoning}
	var list []any
	for _, call := range calls {
		list = append(list, object{"id": call.id, "type": "function", "function": object{"name": "shell", "arguments": call.arguments}})
		message["tool_calls"] = list
	}
	return message
}

func toolUse(call toolCall) any {
	input := json.RawMessage(call.arguments)
	if !json.Valid(input) {
		input = []byte("{}")
	}
	return object{"type": "tool_use", "id": call.id, "name": "shell", "input": input}
}

func (s *scenario) results(calls []toolCall, result string) (items []any) {
	for _, call := range calls {
		items = append(items, map[string]object{
			mock.Chat:      {"role": "tool", "tool_call_id": call.id, "content": result},
			mock.Messages:  {"type": "tool_result", "tool_use_id": call.id, "content": result},
			mock.Responses: {"type": "function_call_output", "call_id": call.id, "output": result},
		}[s.dialect])
	}
	if s.dialect == mock.Messages && items != nil {
		return []any{object{"role": "user", "content": items}}
	}
	return items
}

func (s *scenario) withResults(history []any, r *reading) []any {
	closed := slices.DeleteFunc(slices.Clone(r.calls), func(call toolCall) bool { return !call.closed && s.dialect == mock.Responses })
	return append(history, s.results(closed, "Finished.")...)
}

// afterAnswer returns the history of the request that follows an answer.
func (s *scenario) afterAnswer(history []any, r *reading) []any {
	if history = s.withResults(append(history, r.items...), r); len(r.calls) == 0 {
		history = append(history, user("Go on."))
	}
	return history
}
