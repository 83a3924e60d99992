package sanitize

import (
	"bytes"
	"iter"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopproxy/internal/fence"
)

// Fillers are tiny sentences such as "OK." and "好。". They breed in history long before they make a loop.
// One that stands alone may be the verdict on a case, so only those in a run count.
const (
	maxFillerBytes = 26
	minRun         = 3
	// Fillers come from a small pool, unlike short facts that are gone over again.
	maxPool = 8
	// One that is among the last maxPool weighs as much as two other sentences. They are removed
	// from reasoning in which, over some stretch, they outweigh the others by minExcess.
	fillerWeight, minExcess = 2, 14
)

// stops are the marks that end a filler.
var (
	stops    = [...]string{".", "!", "。", "！", "…"}
	anyStops = strings.Join(stops[:], "")
)

func (s *scrubber) hasFillers(text []byte) bool {
	if !hasCloseStops(text) {
		return false
	}
	excess := 0
	for _, ago := range s.fillers(text) {
		if ago == 0 || ago > maxPool {
			excess = max(0, excess-1)
		} else if excess += fillerWeight; excess >= minExcess {
			return true
		}
	}
	return false
}

// hasCloseStops rules out most reasoning at little cost: it looks only for stops as close as those of a run.
func hasCloseStops(text []byte) bool {
	const maxGap = maxFillerBytes + 8 // with the blank space between two
	var ends [len(stops)]int          // of the next stop of each kind
	for at, run := 0, 0; ; {
		next := math.MaxInt
		for kind, stop := range stops {
			if ends[kind] <= at {
				ends[kind] = math.MaxInt
				if i := bytes.Index(text[at:], []byte(stop)); i >= 0 {
					ends[kind] = at + i + len(stop)
				}
			}
			next = min(next, ends[kind])
		}
		if next == math.MaxInt {
			return false
		}
		if run++; next-at > maxGap {
			run = 1
		}
		if at = next; run == minRun {
			return true
		}
	}
}

// withoutFillers keeps the first copy of each.
func (s *scrubber) withoutFillers(text []byte) []byte {
	out := text[:0]
	for sentence, ago := range s.fillers(text) {
		if ago == 0 {
			out = append(out, sentence...)
		} else if sentence[len(sentence)-1] == '\n' && out[len(out)-1] != '\n' {
			out = append(out, '\n') // what follows may be a list or a fence
		}
	}
	return out
}

// fillers yields each sentence of text. With a filler in a run, it yields how many such ago it last came, or else 0.
func (s *scrubber) fillers(text []byte) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		clear(s.seen)
		var code fence.State
		inRun, count := false, 0
		for sentence := range sentences(text) {
			code.Line(sentence)
			hash, ago := hashSentence(sentence), 0
			last := s.seen[hash]
			if inRun = !code.Open() && (last > 0 || isFiller(sentence)) && (inRun || opensRun(text)); inRun {
				if count++; last > 0 {
					ago = count - last
				}
				s.seen[hash] = count
			}
			if text = text[len(sentence):]; !yield(sentence, ago) {
				return
			}
		}
	}
}

func opensRun(text []byte) bool {
	for range minRun {
		end := sentenceEnd(text)
		if !isFiller(text[:end]) {
			return false
		}
		text = text[end:]
	}
	return true
}

// isFiller reports whether a sentence is a few words and nothing else: no number, symbol or label such as "B".
func isFiller(sentence []byte) bool {
	if sentence = bytes.TrimSpace(sentence); len(sentence) > maxFillerBytes {
		return false
	}
	words := bytes.TrimRight(sentence, anyStops)
	if len(words) == len(sentence) || len(words) == 0 {
		return false
	}
	for word := range bytes.FieldsFuncSeq(words, isGap) {
		isLabel := len(word) == 1 && word[0] != 'I' && word[0] != 'a'
		if first, _ := utf8.DecodeRune(word); isLabel || !unicode.IsLetter(first) || bytes.ContainsFunc(word, isNoLetter) {
			return false
		}
	}
	return true
}

func isGap(r rune) bool { return strings.ContainsRune(" ,，、", r) }

func isNoLetter(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' && r != '’'
}
