package mock

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// turn is a message of any dialect, reduced to what the history rules look at.
// Each tool result is a turn of its own, with the role "tool".
type turn struct {
	role             string
	calls            []string
	answers          string
	reasoned, prefix bool
}

// readHistory returns the request's turns, or what is wrong with a single message.
func readHistory(r Request) (turns []turn, malformed string) {
	history := r.history()
	if r.Dialect == Responses && history.Type == gjson.String {
		return []turn{{role: "user"}}, ""
	}
	if !history.Get("0").Exists() {
		return nil, "Empty input messages"
	}
	for i, message := range history.Array() {
		switch r.Dialect {
		case Chat:
			turns, malformed = readChatMessage(turns, message)
		case Messages:
			turns, malformed = readMessagesMessage(turns, message)
		case Responses:
			turns = readResponsesItem(turns, message)
		}
		if malformed != "" {
			return nil, fmt.Sprintf("messages.%d: %s", i, malformed)
		}
	}
	return turns, ""
}

func readChatMessage(turns []turn, message gjson.Result) ([]turn, string) {
	fields := message.Map()
	t := turn{
		role:     fields["role"].String(),
		answers:  fields["tool_call_id"].String(),
		reasoned: fields["reasoning_content"].Type == gjson.String,
		prefix:   fields["prefix"].Bool(),
	}
	for _, toolCall := range fields["tool_calls"].Array() {
		t.calls = append(t.calls, toolCall.Get("id").String())
	}
	switch {
	case !slices.Contains([]string{"system", "developer", "user", "assistant", "tool", "latest_reminder"}, t.role):
		return nil, fmt.Sprintf("unknown role %q", t.role)
	case fields["tool_calls"].IsArray() && t.calls == nil:
		return nil, "tool_calls must not be an empty array"
	case fields["content"].Type == gjson.Null && t.calls == nil && !t.prefix:
		return nil, "content or tool_calls must be set"
	}
	return append(turns, t), ""
}

func readMessagesMessage(turns []turn, message gjson.Result) ([]turn, string) {
	t, content := turn{role: message.Get("role").String()}, message.Get("content")
	if content.Type == gjson.String {
		return append(turns, t), ""
	}
	if !content.Get("0").Exists() {
		return nil, "content must not be empty"
	}
	onlyResults := true
	for _, b := range content.Array() {
		switch blockType := b.Get("type").String(); {
		case blockType == "tool_result" && onlyResults:
			turns = append(turns, turn{role: "tool", answers: b.Get("tool_use_id").String()})
			continue
		case blockType == "tool_result":
			return nil, "tool_result blocks must come first"
		case blockType == "text" && t.calls != nil:
			// DeepSeek's wording for this is just as misleading.
			return nil, "tool_use was not followed at once by a tool_result"
		case blockType == "redacted_thinking":
			return nil, "redacted_thinking is not supported"
		case blockType == "tool_use":
			t.calls = append(t.calls, b.Get("id").String())
		case blockType == "thinking":
			t.reasoned = true
		}
		onlyResults = false
	}
	if onlyResults {
		return turns, ""
	}
	return append(turns, t), ""
}

// readResponsesItem joins consecutive items of the model into one turn.
func readResponsesItem(turns []turn, item gjson.Result) []turn {
	itemType, role, id := item.Get("type").String(), item.Get("role").String(), item.Get("call_id").String()
	isCall := itemType == "function_call" || itemType == "custom_tool_call"
	switch {
	case itemType == "function_call_output" || itemType == "custom_tool_call_output":
		return append(turns, turn{role: "tool", answers: id})
	case role != "" && role != "assistant":
		return append(turns, turn{role: role})
	case role == "" && itemType != "reasoning" && !isCall:
		return turns
	case len(turns) == 0 || turns[len(turns)-1].role != "assistant":
		turns = append(turns, turn{role: "assistant"})
	}
	t := &turns[len(turns)-1]
	if isCall {
		t.calls = append(t.calls, id)
	}
	// Only content counts as reasoning, and DeepSeek-backed gateways refuse it empty.
	t.reasoned = t.reasoned || itemType == "reasoning" && item.Get("content.0.text").String() != ""
	return turns
}
