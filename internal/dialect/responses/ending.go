package responses

import (
	"bytes"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// Complete keeps the retry's id where the host stores responses: the first would name the cut attempt.
func (e *encoder) Complete(out *bytes.Buffer, end *dialect.Event) []byte {
	e.closeItems(out, nil)
	if end == nil || !end.Data().Get("response").IsObject() {
		return e.end(e.response("completed"), dialect.Usage{})
	}
	data := end.Data()
	for key, value := range e.identity.Members() {
		if string(key) != "id" || !e.audience.StoresResponses {
			data = data.Set("response."+string(key), value)
		}
	}
	theirs := data.Get("response", "output")
	if end.Stop == dialect.Refusal && !theirs.HasContent() {
		return e.numbered(data) // the host has withdrawn the output
	}
	if len(e.sources) == 0 && end.Acts { // the answer came in this event alone
		for item := range theirs.Elements() {
			e.addItem(item).done = true
		}
	}
	return e.numbered(data.Set("response.output", e.output()))
}

func (e *encoder) Stop(out *bytes.Buffer, reason dialect.Stop, u dialect.Usage) []byte {
	e.closeItems(out, nil)
	if reason == dialect.Limit {
		return e.end(e.response("incomplete").Set("incomplete_details", rawjson.Object("reason", "max_output_tokens")), u)
	}
	return e.end(e.response("completed"), u)
}

// Fail does not use response.failed, on which Codex asks again five times.
func (e *encoder) Fail(out *bytes.Buffer, message string, u dialect.Usage) []byte {
	e.closeItems(out, nil)
	return e.end(e.response("incomplete").Set("incomplete_details", rawjson.Object("reason", dialect.ErrorCode)).
		Set("error", rawjson.Object("code", dialect.ErrorCode, "message", message)), u)
}

func (e *encoder) end(response rawjson.Value, u dialect.Usage) []byte {
	if e.audience.StoresResponses {
		response = response.Set("id", dialect.NewID("resp_"))
	}
	return e.numbered(rawjson.Object("type", "response."+response.Get("status").Text(), "response", response.Set("usage", rawjson.Object(
		"input_tokens", u.Input, "input_tokens_details", rawjson.Object("cached_tokens", u.Cached),
		"output_tokens", u.Output, "output_tokens_details", rawjson.Object("reasoning_tokens", u.Reasoning),
		"total_tokens", u.Input+u.Output))))
}

func (e *encoder) response(status string) rawjson.Value {
	return e.identity.Set("status", status).Set("error", nil).Set("incomplete_details", nil).Set("output", e.output())
}

func (e *encoder) output() rawjson.Value {
	items := make([]rawjson.Value, len(e.items))
	for i, item := range e.items {
		if items[i] = item.json; !item.done {
			items[i] = item.snapshot("incomplete")
		}
	}
	return rawjson.Array(items...)
}
