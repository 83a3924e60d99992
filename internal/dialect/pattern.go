package dialect

import (
	"bytes"
	"slices"

	"loopproxy/internal/rawjson"
)

// pattern recognises a delta event without parsing it. Within a block, events
// differ only in their text and perhaps a counter, so a frame that equals the
// last parsed one everywhere else means what that one meant.
type pattern struct {
	frame []byte
	holes []rawjson.Span // in order; none until a pattern is learned
	text  int            // which hole is the delta

	block, call int
	channel     Channel
	step        Step
	inText      bool
}

// Copying a larger frame would cost more than parsing the next one saves.
const maxPatternBytes = 2 << 10

func (p *pattern) learn(event *Event, text rawjson.Value, other []rawjson.Value) {
	frame := rawjson.Value(event.Raw)
	if len(frame) > maxPatternBytes || !contains(frame, text) {
		return
	}
	p.holes = append(p.holes, frame.SpanOf(text))
	for _, value := range other {
		if value.IsSet() {
			p.holes = append(p.holes, frame.SpanOf(value))
		}
	}
	slices.SortFunc(p.holes, func(a, b rawjson.Span) int { return a.Start - b.Start })
	p.text = slices.Index(p.holes, frame.SpanOf(text))
	p.frame = append(p.frame[:0], frame...)
	p.block, p.step, p.inText = event.Block, event.Step, event.InText
	p.channel, p.call = event.Deltas[0].Channel, event.Deltas[0].Call
}

func (p *pattern) forget() { p.holes = p.holes[:0] }

// contains is false for data that was joined from several lines.
func contains(frame, part rawjson.Value) bool {
	span := frame.SpanOf(part)
	return span.Start >= 0 && span.End <= len(frame)
}

// match returns the delta of a frame that fits the pattern, or nil.
func (p *pattern) match(frame []byte) (text rawjson.Value, sequence int) {
	rest, from := frame, 0
	for i, hole := range p.holes {
		var fits bool
		if rest, fits = bytes.CutPrefix(rest, p.frame[from:hole.Start]); !fits {
			return nil, 0
		}
		var size int
		if p.frame[hole.Start] == '"' {
			size = stringSize(rest)
		} else {
			size, sequence = leadingNumber(rest)
		}
		if size == 0 {
			return nil, 0
		}
		if i == p.text {
			text = rest[:size]
		}
		rest, from = rest[size:], hole.End
	}
	if !text.HasText() || !bytes.Equal(rest, p.frame[from:]) {
		return nil, 0
	}
	return text, sequence
}

// stringSize returns the size of the valid string with which b begins, or 0.
func stringSize(b []byte) int {
	if len(b) == 0 || b[0] != '"' {
		return 0
	}
	if size := rawjson.StringEnd(b, 0); size > 0 && rawjson.Value(b[:size]).Valid() {
		return size
	}
	return 0
}

func leadingNumber(b []byte) (size, n int) {
	for ; size < min(len(b), 18) && b[size]-'0' <= 9; size++ {
		n = n*10 + int(b[size]-'0')
	}
	return size, n
}
