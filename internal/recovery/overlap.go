package recovery

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// Less than this at the end of the shown text may be said again by chance.
const minOverlapBytes = 16

// Overlap drops the opening of a retry's text where it repeats what the client
// already has: from the top, or from somewhere up to the end.
type Overlap struct {
	shown   []byte
	pending []byte // the retry's text, while all of it occurs in shown
	lead    int    // white space at its start, which is not compared
	at      int    // where in shown it first occurs
	settled bool
	dropped int
}

// NewOverlap compares with the text that the client has.
func NewOverlap(shown string) *Overlap {
	text := bytes.TrimLeftFunc([]byte(shown), unicode.IsSpace)
	return &Overlap{shown: text, settled: len(text) == 0}
}

// Settled reports whether text now passes as it is.
func (o *Overlap) Settled() bool { return o.settled }

// Dropped returns how many bytes of the retry's text have not gone out.
func (o *Overlap) Dropped() int { return o.dropped + len(o.pending) }

// Feed takes the retry's next text, and returns what is to be sent now.
func (o *Overlap) Feed(text []byte) []byte {
	if o.settled {
		return text
	}
	checked := len(o.pending) - o.lead
	o.pending = append(o.pending, text...)
	if checked == 0 {
		o.lead = len(o.pending) - len(bytes.TrimLeftFunc(o.pending, unicode.IsSpace))
	}
	opening := o.pending[o.lead:]
	if bytes.HasPrefix(o.shown[o.at+checked:], opening[checked:]) {
		return nil
	}
	if next := bytes.Index(o.shown[o.at:], opening); next >= 0 {
		o.at += next
		return nil
	}
	return o.Settle()
}

// Settle ends the comparison, and returns the text that was waiting and is new.
func (o *Overlap) Settle() []byte {
	pending := o.pending
	if repeated := o.repeated(pending[min(o.lead, len(pending)):]); repeated > 0 {
		o.dropped = o.lead + repeated
	}
	o.settled, o.pending, o.shown = true, nil, nil
	return pending[min(o.dropped, len(pending)):]
}

// repeated returns how much of opening the client already has.
func (o *Overlap) repeated(opening []byte) int {
	if len(opening) == 0 {
		return 0
	}
	// White space at the end of the shown text need not be repeated, and is dropped if it is.
	words, same := bytes.TrimRightFunc(o.shown, unicode.IsSpace), commonPrefix(opening, o.shown)
	if same >= len(words) || same == len(opening) && same >= minOverlapBytes {
		return same
	}
	for n := min(len(opening), len(words)); n >= minOverlapBytes; n-- {
		if bytes.HasSuffix(words, opening[:n]) {
			return n + commonPrefix(opening[n:], o.shown[len(words):])
		}
	}
	// A restart that goes its own way loses only whole sentences, so that a line
	// which merely begins like the first is kept.
	if whole := sentencesEnd(opening[:same]); whole >= minOverlapBytes {
		return whole
	}
	return 0
}

// commonPrefix returns how many bytes of whole characters a and b begin with alike.
func commonPrefix(a, b []byte) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	for same > 0 && same < len(a) && !utf8.RuneStart(a[same]) {
		same--
	}
	return same
}

func sentencesEnd(text []byte) int {
	end := 0
	if i := bytes.LastIndexAny(text, "\n。！？"); i >= 0 {
		_, size := utf8.DecodeRune(text[i:])
		end = i + size
	}
	if i := bytes.LastIndex(text, []byte(". ")); i >= 0 {
		end = max(end, i+2)
	}
	return end
}
