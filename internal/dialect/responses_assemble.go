package dialect

import (
	"bytes"
	"slices"

	"loopproxy/internal/rawjson"
)

func (responses) NewAssembler() Assembler { return &responsesAssembler{} }

// responsesAssembler has little to do: the final event holds the whole response.
type responsesAssembler struct {
	response rawjson.Value
	done     []rawjson.Value
}

func (a *responsesAssembler) Add(event *Event) error {
	switch event.step {
	case stepBlockStop:
		a.done = append(a.done, bytes.Clone(event.Data().Get("item")))
	case stepFinish:
		a.response = bytes.Clone(event.Data().Get("response"))
	}
	if event.Kind == Finish && !a.response.IsObject() {
		return errUnplaced
	}
	return nil
}

func (a *responsesAssembler) TakesRun() bool { return true }

func (a *responsesAssembler) Body(reasoning string) []byte {
	items := slices.Collect(a.response.Get("output").Elements())
	complete := len(items) >= len(a.done)
	if !complete {
		items = a.done // some gateways leave the final output empty
	}
	if reasoning != "" && (len(items) == 0 || !items[0].Get("type").Is("reasoning")) {
		items, complete = append([]rawjson.Value{newItem(Reasoning, "completed", newPart(Reasoning, reasoning))}, items...), false
	}
	if complete {
		return a.response
	}
	return a.response.Set("output", rawjson.Array(items...))
}
