package sanitize

import (
	"bytes"
	"iter"
	"unicode"
	"unicode/utf8"

	"loopproxy/internal/fence"
)

// Fillers are tiny sentences such as "OK." and "好。". They breed in history long before they make a loop.
// One that stands alone may be the verdict on a case, so only those in a run count.
const (
	maxFillerBytes = 20
	minRun         = 3
	// minFillers is how many must come again in one piece of reasoning.
	minFillers = 8
)

func (s *scrubber) hasFillers(text []byte) bool {
	repeats := 0
	for _, isRepeat := range s.fillers(text) {
		if isRepeat {
			if repeats++; repeats == minFillers {
				return true
			}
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
		for rest := text; len(rest) > 0; {
			size, count := 0, 0
			for sentence := range sentences(rest) {
				if code.Open() || !isFiller(sentence) {
					if count == 0 {
						code.Line(sentence)
						size = len(sentence)
					}
					break
				}
				size, count = size+len(sentence), count+1
			}
			if count < minRun {
				if !yield(rest[:size], false) {
					return
				}
			} else {
				for filler := range sentences(rest[:size]) {
					if !yield(filler, !s.isNew(filler)) {
						return
					}
				}
			}
			rest = rest[size:]
		}
	}
}

func isFiller(sentence []byte) bool {
	if sentence = bytes.TrimSpace(sentence); len(sentence) > maxFillerBytes {
		return false
	}
	words := bytes.TrimRight(sentence, ".!。！")
	if len(words) == len(sentence) || len(words) < 2 {
		return false
	}
	first, _ := utf8.DecodeRune(words)
	return unicode.IsLetter(first) && !bytes.ContainsFunc(words, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark) && !bytes.ContainsRune([]byte(" ,，'’"), r)
	})
}
