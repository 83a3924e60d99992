package mock

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// quirks are how a host's streams of Messages and Responses differ from DeepSeek's,
// as seen from llama.cpp b9222 and Ollama 0.24.
type quirks struct {
	// respell returns an event's data as the host sends it, or "" if it sends none.
	respell func(name, data string) string
	// closesLate keeps every block open until the answer ends.
	closesLate bool
	// alwaysCompleted says "completed" even at the token limit.
	alwaysCompleted bool
	// callIDNamesItem gives a call's item no id of its own.
	callIDNamesItem bool
	// summaries means that reasoning is sent as its own summary.
	summaries  bool
	wholeCalls bool
}

var hostQuirks = map[Host]quirks{
	LlamaServer: {respell: llamaServerEvent, closesLate: true, alwaysCompleted: true, callIDNamesItem: true},
	Ollama:      {respell: ollamaEvent, alwaysCompleted: true, summaries: true, wholeCalls: true},
}

// namedEvent sends an event of Messages or Responses, and reports whether the host has it.
func (p *player) namedEvent(name, data string) bool {
	if p.quirks.respell != nil {
		if data = p.quirks.respell(name, data); data == "" {
			return false
		}
		name = gjson.Get(data, "type").Str
	}
	p.event(name, data)
	return true
}

func llamaServerEvent(name, data string) string {
	switch {
	case name == "ping", name == "response.reasoning_text.done", name == "response.function_call_arguments.done", isReasoningPart(data):
		return ""
	case isSignature(data):
		return with(data, "delta.signature", `""`)
	case name == "message_delta":
		return with(data, "usage", gjson.Get(data, "usage.{output_tokens}").Raw)
	case name == "response.created", name == "response.in_progress":
		data = with(data, "response", gjson.Get(data, "response.{id,object,status}").Raw)
	}
	return without(data, "output_index", "content_index", "sequence_number", "content_block.signature", "content_block.input")
}

func ollamaEvent(name, data string) string {
	switch {
	case name == "ping", isSignature(data), isReasoningPart(data):
		return ""
	case strings.HasPrefix(name, "response.reasoning_text."):
		data = with(data, "type", quote(strings.Replace(name, "reasoning_text", "reasoning_summary_text", 1)))
		return with(without(data, "content_index"), "summary_index", "0")
	}
	return without(data, "content_block.signature", "message.stop_reason", "message.stop_sequence", "delta.stop_sequence")
}

func summaryItem(id, thought string) string {
	if thought == "" {
		return fmt.Sprintf(`{"type":"reasoning","id":%s,"summary":[]}`, id)
	}
	return fmt.Sprintf(`{"type":"reasoning","id":%s,"summary":[{"type":"summary_text","text":%s}],"encrypted_content":%[2]s}`, id, quote(thought))
}

func isSignature(data string) bool     { return gjson.Get(data, "delta.type").Str == "signature_delta" }
func isReasoningPart(data string) bool { return gjson.Get(data, "part.type").Str == "reasoning_text" }

func with(data, path, value string) string {
	data, _ = sjson.SetRaw(data, path, value) // fails only for a malformed path
	return data
}

func without(data string, paths ...string) string {
	for _, path := range paths {
		data, _ = sjson.Delete(data, path) // fails only for a malformed path
	}
	return data
}
