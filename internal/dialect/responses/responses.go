// Package responses is the dialect of OpenAI's Responses.
package responses

import "loopproxy/internal/dialect"

// Dialect is Responses.
var Dialect = &dialect.Dialect{
	Name: "responses", Endpoint: "/responses", Suffix: "/responses",

	History:         history{},
	NewDecoder:      func() dialect.Decoder { return &decoder{} },
	NewEncoder:      func(a dialect.Audience) dialect.Encoder { return &encoder{audience: a, sequence: -1} },
	NewAssembler:    func() dialect.Assembler { return &assembler{} },
	ReadBody:        readBody,
	EnsureReasoning: ensureReasoning,
	ErrorBody:       dialect.OpenAIError,
}
