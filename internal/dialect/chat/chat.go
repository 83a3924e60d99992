// Package chat is the dialect of Chat Completions.
package chat

import "loopproxy/internal/dialect"

// Dialect is Chat Completions.
var Dialect = &dialect.Dialect{
	Name: "chat", Endpoint: "/chat/completions", Suffix: "/chat/completions", ModelOptional: true,

	History:         history{},
	NewDecoder:      func() dialect.Decoder { return &decoder{} },
	NewEncoder:      func(a dialect.Audience) dialect.Encoder { return &encoder{model: a.Model} },
	NewAssembler:    func() dialect.Assembler { return &assembler{} },
	ReadBody:        readBody,
	EnsureReasoning: ensureReasoning,
	ErrorBody:       dialect.OpenAIError,
}
