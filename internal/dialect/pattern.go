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

// match returns the size of the frame with which b begins, or 0 if it does not fit.
func (p *pattern) match(b []byte) (size int, text rawjson.Value, sequence int) {
	if len(p.holes) == 0 {
		return 0, nil, 0
	}
	from := 0
	for i, hole := range p.holes {
		if !bytes.HasPrefix(b[size:], p.frame[from:hole.Start]) {
			return 0, nil, 0
		}
		size += hole.Start - from
		var filling int
		if p.frame[hole.Start] == '"' {
			filling = stringSize(b[size:])
		} else {
			filling, sequence = leadingNumber(b[size:])
		}
		if filling <= 0 {
			return 0, nil, 0
		}
		if i == p.text {
			text = b[size : size+filling]
		}
		size, from = size+filling, hole.End
	}
	if !bytes.HasPrefix(b[size:], p.frame[from:]) || !text.HasText() {
		return 0, nil, 0
	}
	return size + len(p.frame) - from, text, sequence
}

// stringSize returns the size of the valid string with which b begins, or -1.
func stringSize(b []byte) int {
	if len(b) == 0 || b[0] != '"' {
		return -1
	}
	for i, c := range b[1:min(len(b), maxPatternBytes)] {
		if c == '"' {
			return i + 2
		}
		if c == '\\' || c < ' ' {
			break
		}
	}
	// Bounded, so that a string which is still arriving is not searched again and again.
	size := rawjson.StringEnd(b[:min(len(b), maxPatternBytes)], 0)
	if size < 0 || !rawjson.Value(b[:size]).Valid() {
		return -1
	}
	return size
}

func leadingNumber(b []byte) (size, n int) {
	for ; size < min(len(b), 18) && b[size]-'0' <= 9; size++ {
		n = n*10 + int(b[size]-'0')
	}
	return size, n
}
