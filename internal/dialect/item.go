package dialect

import (
	"bytes"
	"hash/crc32"

	"github.com/zeebo/xxh3"

	"loopproxy/internal/rawjson"
	"loopproxy/internal/tokens"
)

// Role says who wrote an item of history.
type Role uint8

// The roles. An item that has only tool results is the Tool's.
const (
	System Role = iota
	User
	Assistant
	Tool
)

// Item is one element of a request's history.
type Item struct {
	Raw rawjson.Value
	*Summary
}

// Digest identifies an item's bytes within this process.
type Digest = xxh3.Uint128

// Summary is where an item has what. Summaries are shared and never change.
type Summary struct {
	Digest Digest
	// Parts are the user's text, or the assistant's reasoning and text.
	Parts   []Part
	Calls   []Call
	Results []Result
	Role    Role

	tokens, reasoningTokens int
}

// Part is a JSON string in an item.
type Part struct {
	rawjson.Span
	Channel Channel
	// Echo is set on a second copy of the same reasoning.
	Echo bool
}

// Call is a tool call in an item.
type Call struct {
	// Name is a JSON string. Arguments is one too, or else an object.
	Name, Arguments rawjson.Span
	// ID is a hash of the id that its result names.
	ID uint32
}

// Result is what a tool gave: a JSON string, or an array of blocks of which some have text.
type Result struct {
	rawjson.Span
	ID uint32
	// Spaces counts those in its text. Results that differ only in their numbers have as many.
	Spaces uint32
}

// maxParts bounds each list of one item. Later ones are left as they are.
const maxParts = 1_000

// Summarizer is the vocabulary in which a dialect describes an item.
type Summarizer struct {
	item rawjson.Value
	*Summary
}

// SetRole takes the role as the dialects spell it.
func (s *Summarizer) SetRole(role rawjson.Value) {
	switch string(role.Inner()) {
	case "user":
		s.Role = User
	case "assistant":
		s.Role = Assistant
	case "tool", "function":
		s.Role = Tool
	}
}

// AddContent takes a string, or an array of blocks of which some have text.
func (s *Summarizer) AddContent(content rawjson.Value) {
	s.AddText(content)
	for block := range content.Elements() {
		s.AddText(block.Get("text"))
	}
}

// AddText takes a string, and ignores anything else.
func (s *Summarizer) AddText(text rawjson.Value) {
	if !text.HasText() {
		return
	}
	s.tokens += tokens.InJSON(text)
	if (s.Role == User || s.Role == Assistant) && len(s.Parts) < maxParts {
		s.Parts = append(s.Parts, Part{Span: s.span(text), Channel: Text})
	}
}

// AddReasoning takes a string, which may be an echo of the last.
func (s *Summarizer) AddReasoning(text rawjson.Value, echo bool) {
	if s.Role == Assistant && text.HasText() && len(s.Parts) < maxParts {
		s.Parts = append(s.Parts, Part{s.span(text), Reasoning, echo})
		if !echo {
			s.reasoningTokens += tokens.InJSON(text)
		}
	}
}

// AddCall takes a tool call.
func (s *Summarizer) AddCall(id, name, arguments rawjson.Value) {
	if s.tokens += tokens.InJSON(arguments); len(s.Calls) < maxParts {
		s.Calls = append(s.Calls, Call{s.span(name), s.span(arguments), crc32.ChecksumIEEE(id)})
	}
}

// AddResult takes what a tool gave.
func (s *Summarizer) AddResult(id, content rawjson.Value) {
	result := Result{Span: s.span(content), ID: crc32.ChecksumIEEE(id)}
	add := func(text rawjson.Value) {
		s.tokens += tokens.InJSON(text)
		result.Spaces += uint32(bytes.Count(text, []byte{' '}))
	}
	if content.IsString() {
		add(content)
	}
	for block := range content.Elements() {
		add(block.Get("text"))
	}
	if len(s.Results) < maxParts {
		s.Results = append(s.Results, result)
	}
}

// span is empty for a value that is missing.
func (s *Summarizer) span(value rawjson.Value) rawjson.Span {
	if value == nil {
		return rawjson.Span{}
	}
	return s.item.SpanOf(value)
}
