package dialect

import (
	"strconv"

	"loopproxy/internal/rawjson"
)

func (messages) NewAssembler() Assembler { return &messagesAssembler{} }

type messagesAssembler struct {
	message object
	blocks  object // by index
	growth
}

func (a *messagesAssembler) Add(event *Event) error {
	if a.repeat(event) {
		return nil
	}
	data := event.Data()
	switch event.step {
	case stepStart:
		a.addToMessage(data.Get("message"))
	case stepBlockStart:
		a.block(event).putAll(data.Get("content_block"))
	case stepDelta, stepSignature:
		return a.addDelta(a.block(event), data.Get("delta"))
	case stepBlockStop:
	default:
		a.addToMessage(data.Get("delta"))
		a.addToMessage(data.Delete("type").Delete("delta"))
	}
	return nil
}

func (a *messagesAssembler) block(event *Event) *object {
	var key [20]byte
	return a.blocks.child(strconv.AppendInt(key[:0], int64(event.block), 10))
}

func (a *messagesAssembler) addToMessage(fields rawjson.Value) {
	for key, value := range fields.Members() {
		if string(key) == "usage" {
			a.message.child(key).putAll(value)
		} else {
			a.message.put(key, value)
		}
	}
}

func (a *messagesAssembler) addDelta(block *object, delta rawjson.Value) error {
	var field string
	switch string(delta.Get("type").Inner()) {
	case "thinking_delta":
		field = "thinking"
	case "text_delta":
		field = "text"
	case "signature_delta":
		field = "signature"
	case "input_json_delta":
		field = "partial_json"
	case "citations_delta":
		a.extend(block, []byte("citations"), rawjson.Array(delta.Get("citation")))
		return nil
	default:
		return errUnplaced
	}
	a.extend(block, []byte(field), delta.Get(field))
	return nil
}

func (a *messagesAssembler) Body(reasoning string) []byte {
	for _, member := range a.blocks.members {
		block := member.nested
		// Arguments that the token limit cut short stay the empty object, never a repaired one.
		if input := rawjson.Trim(block.get("partial_json").AppendText(nil)); input.IsObject() && input.Valid() {
			block.set("input", input)
		}
		block.remove("partial_json")
	}
	blocks := a.blocks.children()
	if reasoning != "" && (len(blocks) == 0 || !blocks[0].Get("type").Is("thinking")) {
		blocks = append([]rawjson.Value{thinkingBlock(reasoning, a.message.get("id").Text())}, blocks...)
	}
	a.message.set("content", rawjson.Array(blocks...))
	return a.message.json()
}
