package detect

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// digest is the little that must be known of every fragment. Most are new, and need no more.
type digest struct {
	length   int    // bytes, without the blank space at the end
	trailing int    // bytes that continue a code point
	digits   int    // ASCII digits
	numbers  int    // runs of digits or Chinese numerals
	hasKey   bool   // it holds the `":` of a JSON object
	hash     uint64 // of the text
	masked   uint64 // of the text without its numbers, if it has any
}

func (d *digest) take(text []byte, end ending) {
	*d = digest{length: len(text)}
	if !isPlain(text) {
		d.mask(text)
	}
	if end == endsSentence {
		text = trimDecoration(text)
	}
	d.hash = xxh3.Hash(text)
}

// isPlain reports that text is ASCII with no digit or colon. It reads eight bytes at a time,
// and says no to text that is shorter.
func isPlain(text []byte) bool {
	const each, colon = 0x0101010101010101, ':' - '0'
	var found uint64
	for i := 0; i < len(text) && len(text) >= 8; i += 8 {
		word := binary.LittleEndian.Uint64(text[min(i, len(text)-8):])
		fromZero := word ^ '0'*each
		found |= word | (fromZero-(colon+1)*each)&^fromZero
	}
	return len(text) >= 8 && found&(0x80*each) == 0
}

// mask counts the numbers in text and hashes the rest.
func (d *digest) mask(text []byte) {
	var hash uint64
	trailing, afterNumber := 0, -1
	for i := 0; i < len(text); i++ {
		c, start := uint64(text[i]), i
		switch {
		case c-'0' < 10:
			d.digits++
		case c < utf8.RuneSelf:
			if c == ':' && i > 0 && text[i-1] == '"' {
				d.hasKey = true
			}
			hash = hash*33 + c
			continue
		case isHan(text[i]) && i+2 < len(text):
			c = c&0xF<<12 | uint64(text[i+1]&0x3F)<<6 | uint64(text[i+2]&0x3F)
			trailing, i = trailing+2, i+2
			if chineseNumerals[c/64]>>(c%64)&1 == 0 {
				hash = hash*33 + c
				continue
			}
		default:
			if !utf8.RuneStart(text[i]) {
				trailing++
			}
			hash = hash*33 + c
			continue
		}
		if start != afterNumber {
			d.numbers++
		}
		afterNumber = i + 1
	}
	const spread = 0x9E3779B97F4A7C15 // the table of sightings reads the high bits
	d.trailing, d.masked = trailing, (hash+1)*spread
}

// isHan knows a Chinese character by its first byte. Decoding each one would double their cost.
func isHan(first byte) bool { return first-0xE4 <= 0xE9-0xE4 }

var chineseNumerals = func() (set [1 << 10]uint64) {
	for _, r := range "零一二三四五六七八九十百千万" {
		set[r/64] |= 1 << (r % 64)
	}
	return set
}()

// trimDecoration drops the emoji and dingbats in front of a sentence, which would make an old one look new.
func trimDecoration(text []byte) []byte {
	for len(text) > 0 && (text[0] == 0xF0 || text[0] == 0xE2 || text[0] == ' ') {
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return text
}
