package responses

import (
	"bytes"
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// assembler has little to do: the final event holds the whole response.
type assembler struct {
	response rawjson.Value
	done     []rawjson.Value
}

func (a *assembler) Add(event *dialect.Event) error {
	if event.Step == dialect.BlockStop {
		a.done = append(a.done, bytes.Clone(event.Data().Get("item")))
	}
	if event.Kind == dialect.End && a.response == nil {
		if a.response = bytes.Clone(event.Data().Get("response")); !a.response.IsObject() {
			return dialect.ErrUnplaced
		}
	}
	return nil
}

func (a *assembler) Body() []byte {
	if len(slices.Collect(a.response.Get("output").Elements())) >= len(a.done) {
		return a.response
	}
	return a.response.Set("output", rawjson.Array(a.done...)) // some gateways leave the final output empty
}

func ensureReasoning(body rawjson.Value, reasoning string) rawjson.Value {
	output := body.Get("output")
	if !output.IsArray() || output.First() != nil && channelOf(output.First()) == dialect.Reasoning {
		return body
	}
	items := []rawjson.Value{newItem(dialect.Reasoning, "completed", reasoningPart.with(reasoning))}
	return body.Set("output", rawjson.Array(slices.AppendSeq(items, output.Elements())...))
}
