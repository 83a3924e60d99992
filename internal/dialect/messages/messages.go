// Package messages is the dialect of Anthropic's Messages.
package messages

import (
	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// Dialect is Messages.
var Dialect = &dialect.Dialect{
	Name: "messages", Endpoint: "/v1/messages", Suffix: "/messages",

	History:         history{},
	NewDecoder:      func() dialect.Decoder { return &decoder{blocks: map[int]block{}} },
	NewEncoder:      func(a dialect.Audience) dialect.Encoder { return &encoder{audience: a} },
	NewAssembler:    func() dialect.Assembler { return &assembler{} },
	ReadBody:        readBody,
	EnsureReasoning: ensureReasoning,
	ErrorBody:       errorBody,
}

func errorBody(status int, code, message string) []byte {
	return rawjson.Object("type", "error", "error", rawjson.Object("type", dialect.ErrorType(status), "message", message, "code", code))
}

func thinkingBlock(text, signature string) rawjson.Value {
	return rawjson.Object("type", "thinking", "thinking", text, "signature", signature)
}
