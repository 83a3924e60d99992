package session

import (
	"cmp"

	"github.com/tidwall/gjson"

	"loopproxy/internal/detect"
)

// claudeLog reads Claude Code's log, which has a record for each block of a response.
// A result may stand between two of them.
type claudeLog struct {
	*recorder
	responseID string
}

func (l *claudeLog) read(kind string, record gjson.Result, line int) bool {
	if kind != "user" && kind != "assistant" {
		return false
	}
	message := record.Get("message")
	content := message.Get("content")
	switch {
	case kind == "user":
		for _, block := range content.Array() {
			if block.Get("type").Str == "tool_result" {
				l.result(block.Get("tool_use_id").Str, block.Get("content"))
			}
		}
		if !record.Get("isMeta").Bool() { // which it sends as a reminder
			l.message(textOf(content))
		}
	case !content.IsArray():
		l.out.Unknown("Claude Code's responses without a list of blocks")
	case message.Get("model").Str != "<synthetic>": // its own words, such as an error
		if id := message.Get("id").Str; l.step == nil || id == "" || id != l.responseID {
			l.responseID = id
			l.begin(&Step{Line: line, Key: record.Get("uuid").Str})
		}
		for _, block := range content.Array() {
			l.block(block, line)
		}
		usage := message.Get("usage")
		l.step.Tokens = Tokens{sum(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"), sum(usage, "output_tokens")}
		l.step.Finished = message.Get("stop_reason").Str == "end_turn"
	}
	return true
}

func (l *claudeLog) block(block gjson.Result, line int) {
	switch block.Get("type").Str {
	case "thinking":
		l.step.add(detect.Reasoning, line, block.Get("thinking").Str)
	case "text":
		l.step.add(detect.Text, line, block.Get("text").Str)
	case "tool_use":
		l.step.call(line, Call{block.Get("id").Str, block.Get("name").Str, cmp.Or(block.Get("input").Raw, "{}")})
	default:
		l.strangeBlock(ClaudeCode, block)
	}
}
