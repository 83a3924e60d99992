package steps

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

func hash(text []byte) uint64 { return xxh3.Hash(text) }

// mix adds a value to a hash, in which order counts.
func mix(sum, value uint64) uint64 {
	const golden = 0x9E3779B97F4A7C15
	hi, lo := bits.Mul64(bits.RotateLeft64(sum, 23)^value^golden, golden)
	return hi ^ lo
}

func isDigit(c byte) bool        { return c-'0' < 10 }
func isLetter(c byte) bool       { return c|0x20-'a' < 26 }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
func isNotHex(c byte) bool       { return !isDigit(c) && c|0x20-'a' >= 6 }

func firstWord(text []byte) []byte {
	n := 0
	for n < len(text) && isLetter(text[n]) {
		n++
	}
	return text[:n]
}

func lettersAtEnd(text []byte) (n int) {
	for n < len(text) && isLetter(text[len(text)-1-n]) {
		n++
	}
	return n
}

func hasPrefix(text []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return len(text) >= len(p) && string(text[:len(p)]) == p })
}

func contains(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

// hasWord reports whether text has one of the words, whole, and before a rest that is accepted. A nil accept takes any.
func hasWord(text []byte, accept func(rest []byte) bool, words ...string) bool {
	for _, word := range words {
		for rest := text; ; {
			before, after, found := bytes.Cut(rest, []byte(word))
			if !found {
				break
			}
			if rest = after; lettersAtEnd(before) == 0 && len(firstWord(after)) == 0 && (accept == nil || accept(after)) {
				return true
			}
		}
	}
	return false
}
