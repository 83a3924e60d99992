package session

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"loopproxy/internal/detect"
)

// codexLog reads a Codex rollout, which has the items of the Responses API and does not say where a response ends.
type codexLog struct{ *recorder }

func (l *codexLog) read(kind string, record gjson.Result, line int) bool {
	switch kind {
	case "response_item":
		return l.item(record.Get("payload"), line)
	case "event_msg":
		l.event(record.Get("payload"))
	}
	return false
}

func (l *codexLog) item(item gjson.Result, line int) bool {
	switch kind := item.Get("type").Str; {
	case kind == "reasoning":
		l.response(item, line).add(detect.Reasoning, line, cmp.Or(textOf(item.Get("content")), textOf(item.Get("summary"))))
	case kind == "message":
		if role := item.Get("role").Str; role == "assistant" {
			l.response(item, line).add(detect.Text, line, textOf(item.Get("content")))
		} else if role == "user" {
			l.message(textOf(item.Get("content")))
		}
	case strings.HasSuffix(kind, "_call"):
		step := l.response(item, line)
		if id := item.Get("call_id").Str; id != "" { // the others ran on the server
			arguments := cmp.Or(item.Get("arguments").String(), item.Get("input").String(), item.Get("action").Raw)
			step.call(line, Call{id, cmp.Or(item.Get("name").Str, kind), arguments})
		}
	case strings.HasSuffix(kind, "_output"):
		l.result(item.Get("call_id").Str, item.Get("output"))
	default:
		return false
	}
	return true
}

// response returns the step that an item of the assistant belongs to.
func (l *codexLog) response(item gjson.Result, line int) *Step {
	if l.step == nil || len(l.step.Results) > 0 {
		l.begin(&Step{Line: line})
		if turn, id := item.Get("internal_chat_message_metadata_passthrough.turn_id").Str, item.Get("id").Str; turn != "" && id != "" {
			l.step.Key = turn + id
		}
	}
	return l.step
}

func (l *codexLog) event(event gjson.Result) {
	if l.step == nil {
		return
	}
	switch event.Get("type").Str {
	case "token_count":
		if usage := event.Get("info.last_token_usage"); usage.IsObject() {
			l.step.Tokens = Tokens{sum(usage, "input_tokens"), sum(usage, "output_tokens")}
		}
	case "task_complete":
		// A turn that failed completes too, but its last response has no usage.
		l.step.Finished = l.step.Tokens != Tokens{} && event.Get("error").Type == gjson.Null
		l.flush()
	case "turn_aborted":
		l.flush()
	}
}
