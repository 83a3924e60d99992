package dialect

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"loopproxy/internal/rawjson"
)

// pattern recognises a delta event without parsing it. Within a block, events
// differ only in their text and perhaps a counter, so a frame that equals the
// last parsed one everywhere else means what that one meant.
type pattern struct {
	frame   []byte
	holes   []rawjson.Span // in order; none until a pattern is learned
	text    int            // which hole is the delta
	channel Channel
	block   int
}

// Copying a larger frame would cost more than parsing the next one saves.
const maxPatternBytes = 2 << 10

// learn takes event, whose one delta is text, as the pattern. Other names the
// strings and sequence number that vary with it.
func (p *pattern) learn(event *Event, text rawjson.Value, other ...rawjson.Value) {
	frame := rawjson.Value(event.Raw)
	if len(event.Deltas) != 1 || len(frame) > maxPatternBytes || frame[len(frame)-1] != '\n' || !contains(frame, text) {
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
	p.channel, p.block = event.Deltas[0].Channel, event.block
}

func (p *pattern) forget() { p.holes = p.holes[:0] }

// contains is false for data that was joined from several lines.
func contains(frame, part rawjson.Value) bool {
	span := frame.SpanOf(part)
	return span.Start >= 0 && span.End <= len(frame)
}

// match is a frame that fits the pattern. Its size is 0 if there is none.
type match struct {
	size, sequence int
	text           rawjson.Value
	escaped        bool
}

// match finds the frame with which b begins.
func (p *pattern) match(b []byte) (m match) {
	rest, from := b, 0
	for i, hole := range p.holes {
		fixed := p.frame[from:hole.Start]
		if !bytes.HasPrefix(rest, fixed) {
			return match{}
		}
		rest = rest[len(fixed):]
		var size int
		switch {
		case i == p.text:
			size, m.escaped = stringSize(rest)
			m.text = rest[:size]
		case p.frame[hole.Start] == '"':
			size, _ = stringSize(rest)
		default:
			size, m.sequence = leadingNumber(rest)
		}
		if size == 0 {
			return match{}
		}
		rest, from = rest[size:], hole.End
	}
	if m.text.HasText() && bytes.HasPrefix(rest, p.frame[from:]) {
		m.size = len(b) - len(rest) + len(p.frame) - from
	}
	return m
}

// stringSize returns the size of the valid string with which b begins, or 0.
func stringSize(b []byte) (size int, escaped bool) {
	if len(b) == 0 || b[0] != '"' {
		return 0, false
	}
	// Bounded, so that a string which is still arriving is not searched again and again.
	b = b[:min(len(b), maxPatternBytes)]
	// Eight bytes at a time, up to the first quote, backslash or control character.
	const each, high = 0x0101010101010101, 0x8080808080808080
	for at := 1; at+8 <= len(b); at += 8 {
		word := binary.LittleEndian.Uint64(b[at:])
		if special := (((word ^ '"'*each) - each) | ((word ^ '\\'*each) - each) | (word - ' '*each)) &^ word & high; special != 0 {
			if at += bits.TrailingZeros64(special) / 8; b[at] == '"' {
				return at + 1, false
			}
			break
		}
	}
	if size = rawjson.StringEnd(b, 0); size < 0 || !rawjson.Value(b[:size]).Valid() {
		return 0, false
	}
	return size, bytes.IndexByte(b[:size], '\\') >= 0
}

func leadingNumber(b []byte) (size, n int) {
	for ; size < min(len(b), 18) && b[size]-'0' <= 9; size++ {
		n = n*10 + int(b[size]-'0')
	}
	return size, n
}
