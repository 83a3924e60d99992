package detect

import (
	"math/bits"

	"github.com/zeebo/xxh3"
)

// tally is what a fragment is made of, leaving out the blank space at its end.
type tally struct {
	length   int    // bytes
	trailing int    // bytes that continue a code point
	letters  int    // bytes of letters, in any script
	wide     int    // those of them beyond ASCII
	variety  int    // different letters of the English alphabet
	joins    int    // places where a word in lower case follows another word
	digits   int    // ASCII digits
	numbers  int    // runs of digits or Chinese numerals
	symbols  int    // punctuation that belongs to code
	keys     int    // the `":` of a JSON object
	hash     uint64 // of the text
	masked   uint64 // of the text without its numbers
}

// A byte's class. The low half holds counters of 8 bits, so that one addition a byte tallies a
// fragment, and the high half a bit for each letter of the alphabet.
const (
	isLetter = 1 << (8 * iota)
	isSymbol
	isDigit
	isTrailing
	isA
)

// A byte's role in a join or a key: three bits, so that the last three bytes index a small table.
const (
	roleUpper = 1 + iota
	roleLower
	roleSpace
	roleQuote
	roleColon
)

const (
	isJoin = 1 << (8 * iota)
	isKey
)

var byteClass, byteRole = func() (class [256]uint64, role [256]uint8) {
	for i := range 26 {
		class['a'+i], role['a'+i] = isLetter|isA<<i, roleLower
		class['A'+i], role['A'+i] = isLetter|isA<<i, roleUpper
	}
	for b := '0'; b <= '9'; b++ {
		class[b] = isDigit
	}
	for _, b := range `{}[]<>=_|/\"#$%&+@^~` {
		class[b] = isSymbol
	}
	for b := 0x80; b < 0xC0; b++ {
		class[b] = isTrailing
	}
	role[' '], role['"'], role[':'] = roleSpace, roleQuote, roleColon
	return class, role
}()

var tripleClass = func() (class [1 << 9]uint16) {
	class[roleUpper<<6|roleSpace<<3|roleLower] = isJoin
	class[roleLower<<6|roleSpace<<3|roleLower] = isJoin
	for before := range 8 {
		class[before<<6|roleQuote<<3|roleColon] = isKey
	}
	return class
}()

var chineseNumerals = func() (set [1 << 10]uint64) {
	for _, r := range "零一二三四五六七八九十百千万" {
		set[r/64] |= 1 << (r % 64)
	}
	return set
}()

// count tallies text, which is shorter than 256 bytes.
func (t *tally) count(text []byte) {
	var sum, union uint64
	var roles, triples uint
	for _, b := range text {
		sum += byteClass[b]
		union |= byteClass[b]
		roles = roles<<3 + uint(byteRole[b])
		triples += uint(tripleClass[roles%uint(len(tripleClass))])
	}
	t.length, t.trailing = len(text), int(uint8(sum/isTrailing))
	t.letters, t.variety = int(uint8(sum/isLetter)), bits.OnesCount64(union/isA)
	t.digits, t.symbols = int(uint8(sum/isDigit)), int(uint8(sum/isSymbol))
	t.joins, t.keys = int(uint8(triples/isJoin)), int(uint8(triples/isKey))
	t.hash, t.numbers, t.wide = xxh3.Hash(text), 0, 0
	if t.digits+t.trailing > 0 {
		t.mask(text)
	}
}

// mask finds the numbers and the letters beyond ASCII. It reads the first byte of a code point
// for its script, as decoding each one would double the cost of Chinese.
func (t *tally) mask(text []byte) {
	var hash uint64
	wide, numbers, inNumber := 0, 0, false
	for i := 0; i < len(text); i++ {
		c := uint64(text[i])
		numeral := c-'0' < 10
		switch {
		case c < 0xC3:
		case c >= 0xE4 && c <= 0xE9 && i+2 < len(text): // Han
			c = c&0xF<<12 | uint64(text[i+1]&0x3F)<<6 | uint64(text[i+2]&0x3F)
			numeral = chineseNumerals[c/64]>>(c%64)&1 != 0
			wide += 3
			i += 2
		case c < 0xE0: // accented Latin, Greek, Cyrillic, Hebrew, Arabic
			wide += 2
		case c < 0xE2, c == 0xE3 && i+1 < len(text) && text[i+1] > 0x80, c > 0xE9 && c < 0xEE: // Indic, Thai, kana, Hangul
			wide += 3
		}
		if !numeral {
			hash = hash*33 + c
		} else if !inNumber {
			numbers++
		}
		inNumber = numeral
	}
	const spread = 0x9E3779B97F4A7C15 // the table of sightings reads the high bits
	t.wide, t.numbers, t.masked = wide, numbers, (hash+1)*spread
	t.letters += wide
}

// readsAsWords reports whether the text is running words, as opposed to names, code or cells.
func (t *tally) readsAsWords() bool {
	return t.joins*14 >= t.length && t.variety >= 4
}
