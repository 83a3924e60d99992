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
	if len(event.Deltas) != 1 || len(frame) > maxPatternBytes || !contains(frame, text) {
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

func (p *pattern) match(frame []byte, event *Event) (text rawjson.Value, ok bool) {
	if len(p.holes) == 0 {
		return nil, false
	}
	from, sequence := 0, 0
	for i, hole := range p.holes {
		if frame, ok = bytes.CutPrefix(frame, p.frame[from:hole.Start]); !ok {
			return nil, false
		}
		var size int
		if p.frame[hole.Start] == '"' {
			size = stringSize(frame)
		} else {
			size, sequence = leadingNumber(frame)
		}
		if size <= 0 {
			return nil, false
		}
		if i == p.text {
			text = frame[:size]
		}
		frame, from = frame[size:], hole.End
	}
	if !bytes.Equal(frame, p.frame[from:]) || !text.HasText() {
		return nil, false
	}
	event.step, event.block, event.sequence, event.varied = stepDelta, p.block, sequence, text
	return text, true
}

// stringSize returns the size of the valid string with which b begins, or -1.
func stringSize(b []byte) int {
	if len(b) == 0 || b[0] != '"' {
		return -1
	}
	for i, c := range b[1:] {
		if c == '"' {
			return i + 2
		}
		if c == '\\' || c < ' ' {
			break
		}
	}
	size := rawjson.StringEnd(b, 0)
	if size < 0 || !rawjson.Value(b[:size]).Valid() {
		return -1
	}
	return size
}

func leadingNumber(b []byte) (size, n int) {
	for ; size < len(b) && b[size]-'0' <= 9; size++ {
		n = n*10 + int(b[size]-'0')
	}
	return size, n
}
