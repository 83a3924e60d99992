package sanitize

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"loopproxy/internal/fence"
)

// Fillers are tiny sentences such as "OK." and "好。". They breed in history long before they make a loop.
// One that stands alone may be the verdict on a case, so only those in a run count.
const (
	maxFillerBytes = 24
	minRun         = 3
	// A filler that comes again weighs as much as two other sentences. They are removed from
	// reasoning in which, over some stretch, they outweigh the others by minExcess.
	fillerWeight, minExcess = 2, 14
)

func (s *scrubber) hasFillers(text []byte) bool {
	if !hasShortRun(text) {
		return false
	}
	excess := 0
	for _, isRepeat := range s.fillers(text) {
		if !isRepeat {
			excess = max(0, excess-1)
		} else if excess += fillerWeight; excess >= minExcess {
			return true
		}
	}
	return false
}

// hasShortRun rules out most reasoning at little cost.
func hasShortRun(text []byte) bool {
	run := 0
	for sentence := range sentences(text) {
		if len(bytes.TrimSpace(sentence)) > maxFillerBytes {
			run = 0
		} else if run++; run == minRun {
			return true
		}
	}
	return false
}

// withoutFillers keeps the first copy of each.
func (s *scrubber) withoutFillers(text []byte) []byte {
	out := text[:0]
	for piece, isRepeat := range s.fillers(text) {
		if !isRepeat {
			out = append(out, piece...)
		}
	}
	return out
}

// fillers yields all of text in pieces, and with each whether it is a filler in a run that has come before.
func (s *scrubber) fillers(text []byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		clear(s.seen)
		var code fence.State
		inRun := false
		for len(text) > 0 {
			sentence := text[:sentenceEnd(text)]
			code.Line(sentence)
			inRun = !code.Open() && isFiller(sentence) && (inRun || opensRun(text))
			if text = text[len(sentence):]; !yield(sentence, inRun && !s.isNew(sentence)) {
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
	words := bytes.TrimRight(sentence, ".!。！…")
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
