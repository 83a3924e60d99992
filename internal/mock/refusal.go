package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	efforts = []string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"}
	toggles = []string{"", "enabled", "disabled"}

	reasoningFields = map[string]string{Chat: "reasoning_content", Messages: "content[].thinking", Responses: "reasoning_text"}
)

// refusal is why DeepSeek would answer 400, or empty if it would not.
func refusal(r Request) string {
	if r.Dialect == "" {
		return ""
	}
	if !json.Valid(r.Body) {
		return "Failed to parse the request body as JSON"
	}
	turns, malformed := readHistory(r)
	return cmp.Or(badThinking(r), badChatOption(r), malformed, badCalls(turns), badPrefix(r, turns), missingReasoning(r, turns))
}

func badThinking(r Request) string {
	choice := r.fields["tool_choice"]
	if choice.IsObject() {
		choice = choice.Get("type")
	}
	adaptive := r.Dialect == Messages && r.toggle() == "adaptive"
	switch {
	case !slices.Contains(toggles, r.toggle()) && !adaptive:
		return fmt.Sprintf("thinking.type: unknown variant %q", r.toggle())
	case !slices.Contains(efforts, r.effort()):
		return fmt.Sprintf("effort: unknown variant %q", r.effort())
	case r.Thinking && !slices.Contains([]string{"", "auto", "none"}, choice.String()):
		return "Thinking mode does not support this tool_choice"
	}
	return ""
}

func badChatOption(r Request) string {
	switch {
	case r.Dialect != Chat:
		return ""
	case r.fields["n"].Int() > 1:
		return "Invalid n value (only n = 1 is supported)"
	case r.fields["stream_options"].Type != gjson.Null && !r.Stream:
		return "stream_options needs stream = true"
	}
	return ""
}

// badCalls requires each call to have one result, with nothing between them.
func badCalls(turns []turn) string {
	const unanswered = "A tool call must be followed at once by its result: "
	var open []string
	for _, t := range turns {
		if t.role == "tool" {
			i := slices.Index(open, t.answers)
			if i < 0 {
				return "A tool result must answer a call of the message before it: " + t.answers
			}
			open = slices.Delete(open, i, i+1)
			continue
		}
		if len(open) > 0 {
			return unanswered + open[0]
		}
		for _, id := range t.calls {
			if slices.Contains(open, id) {
				return "Duplicate tool call id: " + id
			}
			open = append(open, id)
		}
	}
	if len(open) > 0 {
		return unanswered + open[0]
	}
	return ""
}

func badPrefix(r Request, turns []turn) string {
	switch {
	case len(turns) == 0 || !turns[len(turns)-1].prefix:
		return ""
	case !strings.Contains(r.Path, "/beta/"):
		return "prefix is only available on the /beta path"
	case r.hasTools() || slices.ContainsFunc(turns, func(t turn) bool { return len(t.calls) > 0 }):
		return "prefix cannot be used with tools"
	case r.fields["response_format"].Get("type").String() == "json_object":
		return "prefix cannot be used with JSON output"
	}
	return ""
}

// missingReasoning applies the passback rule to what follows the last user message.
func missingReasoning(r Request, turns []turn) string {
	for _, t := range slices.Backward(turns) {
		if !r.Thinking || t.role == "user" {
			break
		}
		if t.role == "assistant" && !t.reasoned && (r.hasTools() || len(t.calls) > 0) {
			return fmt.Sprintf("The `%s` in the thinking mode must be passed back to the API.", reasoningFields[r.Dialect])
		}
	}
	return ""
}
