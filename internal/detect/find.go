package detect

import (
	"bytes"
)

// Span is a loop in a text: byte offsets on code point boundaries.
type Span struct {
	Start, End int
	Rule       Rule
}

// Find returns every loop that a Detector with these Options sees in text, from its onset to
// where it ended. It starts afresh at each End, so the text between the spans holds no loop.
// It is safe for concurrent use.
func Find(channel Channel, text []byte, opts Options) []Span {
	if len(text) < shortestLoop {
		return nil
	}
	d := New(channel, opts)
	var spans []Span
	for at := 0; at < len(text); {
		d.Reset()
		d.window = text[at:] // read in place, and never written: only Write fills the window
		d.scan()
		if d.verdict.State != Loop {
			break
		}
		span := Span{Start: at + d.verdict.Onset, Rule: d.verdict.Rule}
		if d.exact {
			span.End = at + d.cycleEnd()
		} else {
			span.End = at + d.runEnd()
		}
		spans, at = append(spans, span), span.End
	}
	return spans
}

// shortestLoop is less than any rule needs. The quickest is 28 control tokens, of five bytes or more.
const shortestLoop = 128

// cycleEnd returns the end of the last whole unit or fragment that keeps the period. The
// bytes that match after it may be the start of good text.
func (d *Detector) cycleEnd() int {
	text, period, end := d.window, d.cycle.period, d.at
	matched := end
	for matched < len(text) && text[matched] == text[matched-period] {
		matched++
	}
	if matched == len(text) {
		return matched
	}
	for {
		size, _ := d.splitter.next(text[end:])
		if size == 0 || end+size > matched {
			break
		}
		end += size
	}
	return max(end, runeStart(text, matched-(matched-d.cycle.onset)%period))
}

// runEnd returns the end of a loop that has no period. Such a loop brings a new fragment now and
// then, so one is passed over if the loop goes on after it for twice as long.
func (d *Detector) runEnd() int {
	const patience = 4 * maxFragment
	end, debt := d.at, 0
	for debt <= patience && d.at-end <= nearby && d.next() {
		size := d.fragment.size()
		switch {
		case !d.belongs():
			debt += 2 * size
		case d.verdict.Rule == SparseRepeat: // its fillers are tiny, and new sentences are part of it
			debt -= size + sentenceWeight
		default:
			debt -= size
		}
		if debt <= 0 {
			end, debt = d.at, 0
		}
	}
	if tail := d.window[d.at:]; end == d.at && len(tail) > 0 {
		// The splitter waits for more text, and there is none.
		cutShort := bytes.Contains(d.window[max(d.verdict.Onset, end-horizon):end], trimBlank(tail))
		if d.read(len(tail), endsTag); cutShort || d.belongs() {
			return len(d.window)
		}
	}
	// The blank space in front of the good text is the good text's.
	return max(len(trimBlank(d.window[:end])), d.verdict.Onset+1)
}

// belongs reports whether the last fragment read is more of the loop.
func (d *Detector) belongs() bool {
	f := &d.fragment
	return f.seen > 0 && f.start-f.gap >= d.verdict.Onset-nearby ||
		d.verdict.Rule == CounterLoop && f.maskedSeen > 1 ||
		d.verdict.Rule == CharCollapse && d.gauges.continuesScatter(d.window[f.start:f.end]) ||
		d.verdict.Rule == TokenLeak && f.tag > 0 && f.length <= 3*f.tag
}
