package sanitize

import (
	"bytes"
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// sentences yields text a sentence or line at a time, each with the blank space after it.
func sentences(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			end := sentenceEnd(text)
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

var mayEnd = [256]bool{'\n': true, '.': true, '!': true, '?': true, 0xe3: true, 0xef: true}

func sentenceEnd(text []byte) int {
	for i, c := range text {
		if !mayEnd[c] {
			continue
		}
		end := i + 1
		switch c {
		case '\n':
		case '.', '!', '?':
			if end < len(text) && !isSpace(text[end]) {
				continue
			}
		default:
			r, size := utf8.DecodeRune(text[i:])
			if end = i + size; r != '。' && r != '！' && r != '？' {
				continue
			}
		}
		// Indentation belongs to the line that it begins.
		for next := end; next < len(text) && isSpace(text[next]); next++ {
			if text[next] == '\n' || end == next && text[end-1] != '\n' {
				end = next + 1
			}
		}
		return end
	}
	return len(text)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// isNew notes a sentence, and reports whether it is the first of its kind.
func (s *scrubber) isNew(sentence []byte) bool {
	hash := hashSentence(sentence)
	s.seen[hash]++
	return s.seen[hash] == 1
}

func hashSentence(sentence []byte) uint64 { return xxh3.Hash(bytes.TrimSpace(sentence)) }

// isWorded reports whether letters make up a third of a sentence or more.
func isWorded(sentence []byte) bool {
	letters, all := 0, 0
	for _, r := range string(bytes.TrimSpace(sentence)) {
		if all++; unicode.IsLetter(r) {
			letters++
		}
	}
	return letters > 0 && 3*letters >= all
}

func firstSentence(text []byte) []byte {
	text = bytes.TrimSpace(text)
	return clip(text[:sentenceEnd(text)])
}

// clip shortens text to the length of a long sentence.
func clip(text []byte) []byte {
	const maxBytes = 160
	end := min(len(text), maxBytes)
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return bytes.TrimSpace(text[:end])
}
