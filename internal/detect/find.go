package detect

import "bytes"

// Span is a loop in a text: byte offsets on code point boundaries.
type Span struct {
	Start, End int
	Rule       Rule
}

// Find returns every loop that a Detector with these Options would cut in text, from its onset to
// where it ended. It starts afresh at each End, so the text between the spans holds no loop. If it
// finds none without a Prompt, it finds none with any. It is safe for concurrent use.
func Find(channel Channel, text []byte, opts Options) []Span {
	var spans []Span
	d := New(channel, opts)
	for at := 0; ; d.Reset() {
		span, ok := d.findFirst(text[at:])
		if !ok {
			return spans
		}
		span.Start, span.End = at+span.Start, at+span.End
		spans, at = append(spans, span), span.End
	}
}

// findFirst reads text in place, a step at a time so that the unit rule never runs far ahead.
func (d *Detector) findFirst(text []byte) (Span, bool) {
	r := &d.reader
	for read := 0; read < len(text) && d.verdict.State != Loop; read = len(r.window) {
		step, unitOnset := d.takeUnits(text[read:min(read+reachBack, len(text))])
		r.window = text[:read+len(step)]
		d.scan()
		d.cutUnit(unitOnset)
	}
	if d.verdict.State != Loop {
		return Span{}, false
	}
	span, read := Span{Start: d.verdict.Onset, Rule: d.verdict.Rule}, len(r.window)
	switch r.window = text; d.witness {
	case nil:
		span.End = periodEnd(text, span.Start, read, d.unit.period)
	case d.cycle:
		span.End = d.cycleEnd()
	default:
		span.End = d.runEnd()
	}
	return span, true
}

// periodEnd returns the end of the last whole unit, given that the period holds from onset to at.
// The bytes that match after it may be the start of good text, unless the text ends with them.
func periodEnd(text []byte, onset, at, period int) int {
	end := at
	for end < len(text) && text[end] == text[end-period] {
		end++
	}
	if end == len(text) {
		return end
	}
	return runeStart(text, max(at, end-(end-onset)%period))
}

// cycleEnd returns the end of the last whole unit or fragment that keeps the period.
func (d *Detector) cycleEnd() int {
	r, period := &d.reader, d.cycle.period
	end := r.at
	for r.next() && bytes.HasPrefix(r.window[end-period:], r.fragment.text) {
		end = r.at
	}
	return periodEnd(r.window, d.verdict.Onset, end, period)
}

// runEnd returns the end of a loop that has no period: where its evidence was highest before it was dropped.
func (d *Detector) runEnd() int {
	r, e := &d.reader, d.witness.gathered()
	end := e.end
	for !e.isEmpty() && r.next() {
		d.witness.observe(r)
		end = max(end, e.end)
	}
	// The splitter waits for more text, and there is none.
	if tail := trimBlank(r.window[r.at:]); end == r.at && !e.isEmpty() && bytes.Contains(r.window[:end], tail) {
		return len(r.window)
	}
	// The blank space in front of the good text is the good text's.
	if trimmed := len(trimBlank(r.window[:end])); trimmed > d.verdict.Onset {
		return trimmed
	}
	return end
}
