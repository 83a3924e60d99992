package neverworse

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

type chatReader struct {
	*reading
	id, finish       string
	thought, content strings.Builder
	// byIndex has the latest call under each of the stream's indexes.
	byIndex       []int
	over, errored bool
}

var chatEndings = map[string]ending{"stop": done, "tool_calls": done, "length": limited, "content_filter": refused}

func (r *chatReader) event(e event, chunk gjson.Result) {
	r.require(!r.over, "an event follows [DONE]")
	if r.over = e.data == "[DONE]"; r.over {
		return
	}
	if chunk.Get("error").IsObject() {
		r.errored = true
		return
	}
	choice := chunk.Get("choices.0")
	delta := choice.Get("delta")
	if id := chunk.Get("id").Str; r.id == "" {
		r.id = id
		r.require(delta.Get("role").Str == "assistant", "the first chunk has no role")
	} else {
		r.require(id == r.id, "the id changes from %s to %s", r.id, id)
	}
	said := r.say(delta, e)
	r.require(!said || r.finish == "" || r.habit == finishesEarly, "output follows the finish reason")
	if reason := choice.Get("finish_reason").Str; reason != "" || said {
		r.finish = reason
	}
}

func (r *chatReader) body(data gjson.Result) {
	r.say(data.Get("choices.0.message"), event{})
	r.finish, r.over = data.Get("choices.0.finish_reason").Str, true
}

func (r *chatReader) say(delta gjson.Result, e event) (said bool) {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "reasoning", "reasoning_content":
			r.thought.WriteString(value.Str)
		case "content":
			if r.habit == snapshots && value.Str != "" {
				r.content.Reset()
			}
			r.content.WriteString(value.Str)
		case "tool_calls":
			for _, fragment := range value.Array() {
				said = true
				r.addFragment(fragment, e)
			}
		default:
			continue
		}
		said = said || value.Str != ""
	}
	return said
}

func (r *chatReader) addFragment(fragment gjson.Result, e event) {
	index, id := int(fragment.Get("index").Int()), fragment.Get("id").Str
	if id != "" {
		r.require(index == len(r.calls) || r.habit == oneIndex, "call %d has index %d", len(r.calls), index)
		r.byIndex = append(r.byIndex[:min(index, len(r.byIndex))], len(r.calls))
		r.calls = append(r.calls, toolCall{id: id, name: fragment.Get("function.name").Str})
	}
	if r.require(index < len(r.byIndex), "arguments come for call %d, which has not begun", index) {
		call := &r.calls[r.byIndex[index]]
		call.add(fragment.Get("function.arguments").Str, e.at)
		call.closed = strings.HasSuffix(call.arguments, "}") && gjson.Valid(call.arguments)
	}
}

var inTags = regexp.MustCompile(`(?s)<think>(.*?)(</think>|$)`)

func (r *chatReader) end() {
	if ending, known := chatEndings[r.finish]; known && !r.errored && (r.over || r.host == mock.Gateway) {
		r.ending = ending
	}
	r.reasoning, r.text = r.thought.String(), r.content.String()
	r.items = []any{chatMessage(r.reasoning, r.text, r.calls)}
	if r.host == mock.LlamaCpp {
		for _, match := range inTags.FindAllStringSubmatch(r.text, -1) {
			r.reasoning += match[1]
			r.require(match[2] != "" || r.ending != done, "a think tag is left open")
		}
		r.text = inTags.ReplaceAllString(r.text, "")
	}
	r.stored = r.text
}
