package dialect

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/maypok86/otter/v2"
	"github.com/sourcegraph/conc/iter"
	"github.com/zeebo/xxh3"

	"loopproxy/internal/rawjson"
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

// Summary is what an item holds. Summaries are shared and never change.
type Summary struct {
	Digest Digest
	// Parts are the user's text, or the assistant's reasoning and text.
	Parts []Part
	// Calls, Results and Said are hashes of the tool calls, the tool results
	// and the assistant's text, without ids; 0 where there are none.
	Calls, Results, Said uint64
	SaidBytes            int
	Role                 Role

	tokens, reasoningTokens int
}

// Part is a JSON string in an item.
type Part struct {
	rawjson.Span
	Channel Channel
	// Echo is set on a second copy of the same reasoning.
	Echo bool
}

// Parser reads requests. An agent sends its whole history at every step, so the
// parser remembers the items that it has seen, without their text.
type Parser struct {
	seed      uint64
	summaries *otter.Cache[Digest, *Summary]
}

// The memory that a summary takes, with its cache entry.
const summaryBytes, partBytes = 320, 24

// NewParser returns a parser that remembers at most cacheBytes.
func NewParser(cacheBytes int64) *Parser {
	return &Parser{seed: rand.Uint64(), summaries: otter.Must(&otter.Options[Digest, *Summary]{
		MaximumWeight: uint64(max(1, cacheBytes)),
		Weigher:       func(_ Digest, s *Summary) uint32 { return uint32(summaryBytes + partBytes*cap(s.Parts)) },
	})}
}

// readItems reports whether the history is valid JSON.
func (p *Parser) readItems(r *Request, array rawjson.Value) bool {
	seed := p.seed ^ xxh3.HashString(r.Dialect.Name())
	var unseen []int
	wellFormed := array.Walk(func(_, raw rawjson.Value) bool {
		digest := xxh3.Hash128Seed(raw, seed)
		summary, seen := p.summaries.GetIfPresent(digest)
		if !seen {
			summary, unseen = &Summary{Digest: digest}, append(unseen, len(r.Items))
		}
		r.Items = append(r.Items, Item{raw, summary})
		return len(r.Items) <= maxItems
	})
	if !wellFormed {
		return false
	}
	valid := make([]bool, len(unseen))
	ForEach(len(unseen), func(i int) {
		item := r.Items[unseen[i]]
		if valid[i] = item.Raw.Valid(); valid[i] {
			r.Dialect.summarize(item.Raw, &summarizer{item.Raw, item.Summary})
			p.summaries.Set(item.Digest, item.Summary)
		}
	})
	return !slices.Contains(valid, false)
}

// ForEach does the work for n unseen items: on all cores if there are many, as
// when a long conversation first comes to this replica.
func ForEach(n int, work func(i int)) {
	if n >= 16 {
		iter.ForEachIdx(make([]struct{}, n), func(i int, _ *struct{}) { work(i) })
		return
	}
	for i := range n {
		work(i)
	}
}

// summarizer is the vocabulary in which a dialect describes an item.
type summarizer struct {
	item rawjson.Value
	*Summary
}

func summarizePrompt(prompt rawjson.Value) *Summary {
	s := summarizer{prompt, &Summary{Role: User, Digest: xxh3.Hash128(prompt)}}
	s.text(prompt)
	return s.Summary
}

func (s *summarizer) role(role rawjson.Value) {
	switch string(role.Inner()) {
	case "user":
		s.Role = User
	case "assistant":
		s.Role = Assistant
	case "tool", "function":
		s.Role = Tool
	}
}

// content takes a string, or an array of blocks of which some have text.
func (s *summarizer) content(content rawjson.Value) {
	s.text(content)
	for block := range content.Elements() {
		s.text(block.Get("text"))
	}
}

func (s *summarizer) text(text rawjson.Value) {
	if !text.HasText() {
		return
	}
	s.tokens += estimateTokens(text)
	if (s.Role == User || s.Role == Assistant) && len(s.Parts) < maxParts {
		s.Parts = append(s.Parts, Part{Span: s.item.SpanOf(text), Channel: Text})
	}
	if s.Role == Assistant {
		s.Said, s.SaidBytes = xxh3.HashSeed(text, s.Said), s.SaidBytes+len(text)
	}
}

func (s *summarizer) reasoning(text rawjson.Value, echo bool) {
	if s.Role == Assistant && text.HasText() && len(s.Parts) < maxParts {
		s.Parts = append(s.Parts, Part{s.item.SpanOf(text), Reasoning, echo})
		if !echo {
			s.reasoningTokens += estimateTokens(text)
		}
	}
}

func (s *summarizer) call(name, arguments rawjson.Value) {
	s.Calls = xxh3.HashSeed(arguments, xxh3.HashSeed(name, s.Calls))
	s.tokens += estimateTokens(arguments)
}

// result takes a string or an array of blocks.
func (s *summarizer) result(content rawjson.Value) {
	s.Results = xxh3.HashSeed(nil, s.Results)
	if !content.IsArray() {
		s.Results = xxh3.HashSeed(withoutRunHeader(content), s.Results)
		s.tokens += estimateTokens(content)
	}
	for block := range content.Elements() {
		if text := block.Get("text"); text.IsString() {
			s.result(text)
		} else {
			s.Results = xxh3.HashSeed(block, s.Results)
		}
	}
}

// withoutRunHeader skips the lines that Codex varies between equal results.
func withoutRunHeader(result rawjson.Value) []byte {
	if !result.IsString() {
		return result
	}
	text := result.Inner()
	for _, label := range []string{"Chunk ID: ", "Wall time: "} {
		if bytes.HasPrefix(text, []byte(label)) {
			_, text, _ = bytes.Cut(text, []byte(`\n`))
		}
	}
	return text
}

// estimateTokens counts 0.3 for an ASCII character and 0.6 for a Chinese one,
// which is three bytes, or six if it is escaped.
func estimateTokens(raw []byte) int {
	wide, rest := 0, raw
	for ; len(rest) >= 8; rest = rest[8:] {
		wide += bits.OnesCount64(binary.LittleEndian.Uint64(rest) & 0x8080808080808080)
	}
	escaped := 0
	if wide == 0 {
		escaped = bytes.Count(raw, []byte(`\u`))
	}
	return max(0, 3*len(raw)-wide-12*escaped) / 10
}
