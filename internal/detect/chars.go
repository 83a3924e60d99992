package detect

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// class is the part that a character plays in a text.
type class uint8

const (
	isSymbol    class = iota // belongs to code, formulae and drawings
	isMark                   // the punctuation of prose
	isBlank                  // white space
	isLetter                 // of a script that spaces its words
	isIdeograph              // a word by itself
	isDigit
	isNumeral // a Chinese one, which is also a word
)

const (
	proseMarks = `.,;:!?'"()-*` + "`…—–‘’“”«»¿¡。，、；：！？（）《》「」『』【】・।؟،"
	numerals   = "零一二三四五六七八九十百千万"
)

// classes covers the basic plane. What lies above it is nearly all emoji.
var classes = sync.OnceValue(func() *[1 << 16]class {
	var table [1 << 16]class
	for i := range table {
		switch r := rune(i); {
		case unicode.IsLetter(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r):
			table[i] = isLetter
			if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer) {
				table[i] = isIdeograph
			}
		case unicode.IsDigit(r):
			table[i] = isDigit
		case unicode.IsSpace(r):
			table[i] = isBlank
		}
	}
	for _, r := range proseMarks {
		table[r] = isMark
	}
	for _, r := range numerals {
		table[r] = isNumeral
	}
	return &table
})

func classOf(table *[1 << 16]class, r rune) class {
	if int(r) >= len(table) {
		return isSymbol
	}
	return table[r]
}

// decode returns the first character of text. It reads JSON's escapes in every channel, since an
// agent may write its actions as text.
func decode(text []byte) (rune, int) {
	if text[0] != '\\' || len(text) < 2 {
		return utf8.DecodeRune(text)
	}
	if i := strings.IndexByte(`nrt"\`, text[1]); i >= 0 {
		return rune("\n\r\t\"\\"[i]), 2
	}
	if size := len(`\u0000`); text[1] == 'u' && len(text) >= size {
		if code, err := strconv.ParseUint(string(text[2:size]), 16, 16); err == nil {
			return rune(code), size
		}
	}
	return '\\', 1
}

// number reads a run of digits or Chinese numerals. One too large wraps around.
type number struct{ total, digits int64 }

func (n *number) add(r rune, c class) {
	value := int64(r & 0xF) // nearly every script's zero lies at a multiple of 16
	if c == isNumeral {
		value = [...]int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 100, 1000, 10000}[strings.IndexRune(numerals, r)/3]
	}
	if c == isNumeral && value >= 10 {
		n.total, n.digits = n.total+max(n.digits, 1)*value, 0
	} else {
		n.digits = n.digits*10 + value
	}
}

func (n *number) value() int64 { return n.total + n.digits }

// countChars stands in for utf8.RuneCount, which copies text that is not ASCII.
func countChars(text []byte) int {
	chars := 0
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		chars += 8 - bits.OnesCount64(word&^(word<<1)&0x8080808080808080) // less the bytes 10xxxxxx
	}
	for _, b := range text {
		if utf8.RuneStart(b) {
			chars++
		}
	}
	return chars
}

// runeStart moves i back to the start of the code point that it lies in.
func runeStart(text []byte, i int) int {
	for j := i; j >= 0 && j > i-utf8.UTFMax && j < len(text); j-- {
		if utf8.RuneStart(text[j]) {
			return j
		}
	}
	return i
}

func trimBlank(text []byte) []byte {
	for len(text) > 0 && blank[text[len(text)-1]] {
		text = text[:len(text)-1]
	}
	return text
}
