package detect

import "unicode/utf8"

const (
	shortestUnit = 4 // characters
	longestUnit  = 40
)

// unitRule is the strict preset's rule: any short unit a fixed number of times running.
type unitRule struct {
	repeats int
	offset  int // bytes taken
	count   int // characters taken
	period  int // in bytes, once it has tripped

	partial []byte // the start of a character, in buffer
	buffer  [utf8.UTFMax]byte

	recent [64]rune             // the last characters, in a ring
	runs   [longestUnit + 1]int // by length: the characters running that equal the one so far back
	onsets [longestUnit + 1]int // and where that run began
}

// write returns how much of text it took, and the onset if the rule tripped there, or else -1.
func (u *unitRule) write(text []byte) (taken, onset int) {
	for i, b := range text {
		u.partial = append(u.buffer[:len(u.partial)], b)
		for len(u.partial) > 0 && utf8.FullRune(u.partial) {
			r, size := utf8.DecodeRune(u.partial)
			u.partial = u.buffer[:copy(u.buffer[:], u.partial[size:])]
			if onset := u.take(r, size); onset >= 0 {
				return i + 1, onset
			}
		}
	}
	return len(text), -1
}

func (u *unitRule) take(r rune, size int) (onset int) {
	const ring = len(u.recent) - 1
	at := u.count
	u.count++
	u.offset += size
	u.recent[at&ring] = r
	for length := shortestUnit; length <= min(longestUnit, at); length++ {
		if u.recent[(at-length)&ring] != r {
			u.runs[length] = 0
			continue
		}
		if u.runs[length] == 0 {
			u.onsets[length] = u.offset - size
		}
		u.runs[length]++
		if u.runs[length]/length >= u.repeats-1 {
			u.period = (u.offset - u.onsets[length]) / (u.repeats - 1)
			return u.onsets[length]
		}
	}
	return -1
}

// takeUnits returns as much of text as comes before the unit rule trips, and its onset or -1.
func (d *Detector) takeUnits(text []byte) ([]byte, int) {
	if d.unit == nil {
		return text, -1
	}
	taken, onset := d.unit.write(text)
	return text[:taken], onset
}

// cutUnit makes the unit rule's onset the verdict, unless a signal came first.
func (d *Detector) cutUnit(onset int) {
	if onset >= 0 && d.verdict.State != Loop {
		d.verdict, d.witness = Verdict{Loop, TightPeriod, onset}, nil
	}
}
