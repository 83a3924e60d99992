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

func (a *assembler) Body(reasoning string) []byte {
	items := slices.Collect(a.response.Get("output").Elements())
	complete := len(items) >= len(a.done)
	if !complete {
		items = a.done // some gateways leave the final output empty
	}
	if reasoning != "" && (len(items) == 0 || channelOf(items[0]) != dialect.Reasoning) {
		items, complete = slices.Insert(items, 0, newItem(dialect.Reasoning, "completed", reasoningPart.with(reasoning))), false
	}
	if complete {
		return a.response
	}
	return a.response.Set("output", rawjson.Array(items...))
}
