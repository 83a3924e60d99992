package sanitize

import (
	"bytes"
	"slices"
	"sync"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
)

var placeholder = []byte(marker.Placeholder)

// Removing a token can bring another, or a loop, to light. Real text settles in
// two passes; the bound keeps crafted text linear.
const maxPasses = 8

// scratch holds decoded text.
type scratch struct{ text []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) giveBack() {
	if cap(s.text) <= 1<<20 {
		scratches.Put(s)
	}
}

// decode returns a JSON string's text, which is valid until the next call.
func (s *scratch) decode(value rawjson.Value) []byte {
	s.text = value.AppendText(slices.Grow(s.text[:0], len(value)))
	return s.text
}

// scrubbed is the result for one JSON string.
type scrubbed struct {
	value  rawjson.Value // nil if nothing changes
	text   []byte
	counts Counts
	cuts   int
}

func (s *scratch) scrub(value rawjson.Value, channel dialect.Channel) scrubbed {
	result := scrubbed{text: s.decode(value)}
	for range maxPasses {
		ours := marker.Find(result.text)
		result.cuts += countCuts(ours)
		edits := loopEdits(result.text, ours, detect.Channel(channel), &result.counts)
		if len(edits) == 0 && channel == dialect.Text {
			edits = tokenEdits(result.text)
			result.counts.Tokens += len(edits)
		}
		if len(edits) == 0 {
			break
		}
		value = value.EditText(edits)
		if result.text = s.decode(value); len(bytes.TrimSpace(result.text)) == 0 {
			value = rawjson.Quote(marker.Placeholder) // an empty block is refused
			result.text = s.decode(value)
		}
		result.value = value
	}
	return result
}

func countCuts(ours []marker.Found) int {
	cuts := 0
	for _, found := range ours {
		if found.IsMarker {
			cuts++
		}
	}
	return cuts
}

// loopEdits replaces our own words, and the loops between them.
func loopEdits(text []byte, ours []marker.Found, channel detect.Channel, counts *Counts) []rawjson.Edit {
	r := replacements{text: text}
	at := 0
	for _, found := range ours {
		counts.Loops += r.addLoops(at, found.Start, channel)
		r.add(found.Start, found.End)
		at = found.End
	}
	counts.Loops += r.addLoops(at, len(text), channel)
	counts.Markers += len(ours)

	var edits []rawjson.Edit
	for _, span := range r.spans {
		if !bytes.Equal(text[span.Start:span.End], placeholder) {
			edits = append(edits, rawjson.Edit{Span: span, With: placeholder})
		}
	}
	return edits
}

// replacements are the spans of a text that each become one placeholder.
type replacements struct {
	text  []byte
	spans []rawjson.Span
}

func (r *replacements) add(start, end int) {
	if n := len(r.spans); n > 0 && len(bytes.TrimSpace(r.text[r.spans[n-1].End:start])) == 0 {
		r.spans[n-1].End = end
		return
	}
	r.spans = append(r.spans, rawjson.Span{Start: start, End: end})
}

// addLoops starts the detector afresh after each placeholder, as it did after
// whatever the placeholder stands for.
func (r *replacements) addLoops(start, end int, channel detect.Channel) (loops int) {
	for {
		piece, _, more := bytes.Cut(r.text[start:end], placeholder)
		for _, loop := range detect.Find(channel, piece, detect.Options{}) {
			r.add(start+loop.Start, start+loop.End)
			loops++
		}
		if !more {
			return loops
		}
		start += len(piece) + len(placeholder)
		r.add(start-len(placeholder), start)
	}
}
