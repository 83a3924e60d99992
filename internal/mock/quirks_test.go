package mock_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

// The orders of events are those of llama.cpp b9222 and Ollama 0.24.
func TestLocalServersInOtherDialects(t *testing.T) {
	const messages, responses = "/v1/messages", "/v1/responses"
	for _, c := range []struct {
		host       mock.Host
		path       string
		order      string
		has, lacks string
	}{
		{
			mock.LlamaServer, messages,
			"message_start start delta delta start delta start delta delta delta stop stop stop message_delta message_stop",
			`"signature":""`, "ping",
		},
		{
			mock.Ollama, messages,
			"message_start start delta delta stop start delta stop start delta stop message_delta message_stop",
			`"partial_json":"{\"a\":1}"`, "signature",
		},
		{
			mock.LlamaServer, responses,
			"created in_progress output_item.added reasoning_text.delta reasoning_text.delta " +
				"output_item.added content_part.added output_text.delta " +
				"output_item.added function_call_arguments.delta function_call_arguments.delta " +
				"output_item.done output_text.done content_part.done output_item.done output_item.done completed",
			`"item_id":"call_`, "_index",
		},
		{
			mock.Ollama, responses,
			"created in_progress output_item.added reasoning_summary_text.delta reasoning_summary_text.delta " +
				"reasoning_summary_text.done output_item.done " +
				"output_item.added content_part.added output_text.delta output_text.done content_part.done output_item.done " +
				"output_item.added function_call_arguments.delta function_call_arguments.done output_item.done completed",
			`"sequence_number":17}`, `"reasoning_text"`,
		},
	} {
		u := serve(t, mock.Reply{
			Host: c.host, AllDialects: true, Finish: "length",
			Steps: []mock.Step{mock.Think("thought"), mock.Say("Hi"), mock.Call("f", `{"a":1}`)},
		})
		stream := must(u.post(t, c.path, `{"stream":true,"max_tokens":9,"input":"Hi",`+question+`}`))
		var order []string
		for _, event := range events(stream) {
			equal(t, "type in "+event.Data, gjson.Get(event.Data, "type").Str, event.Type)
			order = append(order, strings.TrimPrefix(strings.TrimPrefix(event.Type, "response."), "content_block_"))
		}
		name := string(c.host) + c.path
		equal(t, name, strings.Join(order, " "), c.order)
		equal(t, name+" has "+c.has, strings.Contains(stream, c.has), true)
		equal(t, name+" has "+c.lacks, strings.Contains(stream, c.lacks), false)
	}
}
