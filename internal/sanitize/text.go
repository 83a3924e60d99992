package sanitize

import (
	"bytes"
	"slices"
	"sync"
	"unicode"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/fence"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/receipt"
)

const thinkOpen, thinkClose = "<think>", "</think>"

// scrubber works on decoded text, in memory that the next passage uses again.
type scrubber struct {
	options    *Options
	prompt     func() []byte
	readPrompt bool
	scrubs     receipt.Scrubs

	decoded, scrubbed, quoted []byte
	seen                      map[uint64]int // sentences, by their hashes
}

// scrubbers saves a quarter of the time that a history takes when it is first seen.
var scrubbers = sync.Pool{New: func() any { return &scrubber{seen: map[uint64]int{}} }}

func borrow(options *Options, prompt func() []byte) *scrubber {
	s := scrubbers.Get().(*scrubber)
	s.options, s.prompt, s.readPrompt, s.scrubs, s.quoted = options, prompt, false, receipt.Scrubs{}, s.quoted[:0]
	return s
}

func (s *scrubber) giveBack() {
	if s.options, s.prompt = nil, nil; cap(s.decoded)+cap(s.quoted) <= 512<<10 {
		scrubbers.Put(s)
	}
}

func (s *scrubber) askPrompt() []byte {
	s.readPrompt = true
	return s.prompt()
}

// decode returns a JSON string's text, which is valid until the next call.
func (s *scrubber) decode(value rawjson.Value) []byte {
	s.decoded = value.AppendText(slices.Grow(s.decoded[:0], len(value)))
	return s.decoded
}

// scrub returns text without our words and the loops between them. It overwrites text.
func (s *scrubber) scrub(text []byte, ours []marker.Found, channel dialect.Channel, hasReasoning bool) (_ []byte, changed bool) {
	before := s.scrubs
	// A host without a reasoning parser leaves the reasoning in the text.
	inTags := channel == dialect.Text && bytes.HasPrefix(bytes.TrimLeft(text, " \r\n"), []byte(thinkOpen))
	clean := func(piece []byte) []byte {
		if !inTags {
			return s.withoutLoops(piece, channel)
		}
		end := bytes.Index(piece, []byte(thinkClose))
		if inTags = end < 0; inTags {
			return s.withoutLoops(piece, detect.Reasoning)
		}
		thought, answer := s.withoutLoops(piece[:end], detect.Reasoning), s.withoutLoops(piece[end+len(thinkClose):], detect.Text)
		return append(append(thought, thinkClose...), answer...)
	}
	switch {
	case len(ours) == 0:
		text = clean(text)
	case channel == dialect.Reasoning: // attempts that each begin with the same thought add up to a loop
		text = clean(s.withoutOurs(text, ours, func(piece []byte) []byte { return piece }))
	default: // the guard judged each attempt's text alone
		text = s.withoutOurs(text, ours, clean)
	}
	if channel == dialect.Text && !s.options.Detect[detect.Text].Disabled[detect.Text].Has(detect.TokenLeak) {
		var removed int
		text, removed = withoutTokens(text, hasReasoning, s.askPrompt)
		s.scrubs.Tokens += removed
	}
	return text, s.scrubs != before
}

// withoutOurs joins what clean leaves of each attempt.
func (s *scrubber) withoutOurs(text []byte, ours []marker.Found, clean func([]byte) []byte) []byte {
	s.scrubs.Markers += len(ours)
	out := s.scrubbed[:0]
	out = append(out, clean(text[:ours[0].Start])...)
	var code fence.State
	read := 0
	for i, found := range ours {
		out = bytes.TrimRightFunc(out, unicode.IsSpace)
		for line := range bytes.Lines(out[min(read, len(out)):]) {
			code.Line(line)
		}
		if found.EndsFence && code.Open() {
			out, code = append(append(out, '\n'), code.Closing()...), fence.State{}
		}
		end := len(text)
		if read = len(out); i+1 < len(ours) {
			end = ours[i+1].Start
		}
		if next := bytes.TrimLeft(text[found.End:end], "\r\n"); !isBlank(next) {
			if code.Open() {
				out = append(out, '\n')
			} else if len(out) > 0 {
				out = append(out, "\n\n"...)
			}
			out = append(out, clean(next)...)
		}
	}
	s.scrubbed = out
	return out
}

// scrubArguments removes the loop from a call that never closed. One that did may have run as it stands.
func (s *scrubber) scrubArguments(arguments rawjson.Value) (_ []byte, changed bool) {
	if !arguments.IsString() {
		return nil, false
	}
	text := s.decode(arguments)
	if object := rawjson.Trim(text); !object.IsObject() || object.Walk(func(_, _ rawjson.Value) bool { return true }) {
		return nil, false
	}
	scrubbed := s.withoutLoops(text, detect.ToolArgs)
	return scrubbed, len(scrubbed) < len(text)
}
