package messages

import (
	"slices"
	"strconv"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type assembler struct {
	message dialect.Object
	blocks  dialect.Object          // in order
	open    map[int]*dialect.Object // by index, which a host may use again
	started int
	dialect.Growth
}

// deltaFields name the field that each type of delta adds to.
var deltaFields = map[string]string{
	"thinking_delta": "thinking", "text_delta": "text", "signature_delta": "signature", "input_json_delta": "partial_json",
}

func (a *assembler) Add(event *dialect.Event) error {
	if a.Repeat(event) {
		return nil
	}
	data := event.Data()
	switch event.Step {
	case dialect.Start:
		a.addToMessage(data.Get("message"))
	case dialect.BlockStart:
		if a.started++; a.open == nil {
			a.open = map[int]*dialect.Object{}
		}
		a.open[event.Block] = a.blocks.Child(strconv.Itoa(a.started))
		a.open[event.Block].PutAll(data.Get("content_block"))
	case dialect.BlockDelta, dialect.Signature:
		return a.addDelta(a.open[event.Block], data.Get("delta"))
	case dialect.BlockStop:
	default:
		a.addToMessage(data.Get("delta"))
		a.addToMessage(data.Delete("type").Delete("delta"))
	}
	return nil
}

func (a *assembler) addToMessage(fields rawjson.Value) {
	for key, value := range fields.Members() {
		if key := string(key); key == "usage" {
			a.message.Child(key).PutAll(value)
		} else {
			a.message.Put(key, value)
		}
	}
}

func (a *assembler) addDelta(block *dialect.Object, delta rawjson.Value) error {
	switch field, known := deltaFields[delta.Get("type").Text()]; {
	case block != nil && known:
		a.Extend(block, field, delta.Get(field))
	case block != nil && delta.Get("type").Is("citations_delta"):
		a.Extend(block, "citations", rawjson.Array(delta.Get("citation")))
	default:
		return dialect.ErrUnplaced
	}
	return nil
}

func (a *assembler) Body() []byte {
	blocks := a.blocks.Children()
	for i, block := range blocks {
		// Arguments that the token limit cut short stay the empty object, never a repaired one.
		if input := rawjson.Trim(block.Get("partial_json").AppendText(nil)); input.IsObject() && input.Valid() {
			block = block.Set("input", input)
		}
		blocks[i] = block.Delete("partial_json")
	}
	if len(blocks) > 0 || !a.message.Get("content").IsArray() {
		a.message.Set("content", rawjson.Array(blocks...))
	}
	return a.message.JSON()
}

func ensureReasoning(body rawjson.Value, reasoning string) rawjson.Value {
	content := body.Get("content")
	if !content.IsArray() || content.First().Get("type").Is("thinking") {
		return body
	}
	blocks := []rawjson.Value{thinkingBlock(reasoning, body.Get("id").Text())}
	return body.Set("content", rawjson.Array(slices.AppendSeq(blocks, content.Elements())...))
}
