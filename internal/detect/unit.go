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
			return u.onsets[length]
		}
	}
	return -1
}
