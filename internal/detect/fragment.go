package detect

import "unicode/utf8"

// fragment is a sentence, clause or line, with what the signals need to know about it.
type fragment struct {
	text       []byte // valid until the next one is read
	start, end int    // byte offsets in all text written
	ending     ending
	makeup
	shape   shape
	isField bool // it holds a JSON key
	// exact and masked are its earlier sightings: as it is, and whatever its numbers were.
	exact, masked sighting
}

func (f *fragment) extent() extent { return extent{len(f.text), f.chars} }

// looseShape is its shape where there is no exact period. Worked steps, such as the moves of
// a puzzle, return often and hold numbers, and Morse code has few signs to choose from.
func (f *fragment) looseShape() shape {
	if f.digits > 0 || f.letters == 0 && f.marks+f.symbols > 0 {
		return max(f.shape, records)
	}
	return f.shape
}

// makeup is what a fragment is made of.
type makeup struct {
	chars      int
	letters    int // in bytes, as an ideograph says more than a letter
	ideographs int
	digits     int
	symbols    int
	marks      int
	opened     int // square brackets, less those that it closes
	hasBrace   bool
	strays     int   // marks that stand alone
	spaces     int   // blanks that follow a word
	sum        int64 // of its numbers
	// Hashes of its words and numbers, of its words alone, and of all else but blank space.
	wording, template, signs uint64
	words                    []uint64 // a hash of each word and number
}

func mix(hash, value uint64) uint64 { return (hash>>32 ^ hash ^ value) * 0x9E3779B97F4A7C15 }

// take reads text, and forgets the fragment before it.
func (m *makeup) take(text []byte) {
	*m = makeup{words: m.words[:0]}
	table := classes()
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf || r == '\\' {
			r, size = decode(text[i:])
		}
		switch c := classOf(table, r); c {
		case isLetter:
			size = m.takeWord(text[i:], table)
		case isDigit, isNumeral:
			size = m.takeNumber(text[i:], table, c)
		case isIdeograph:
			m.letters, m.ideographs = m.letters+3, m.ideographs+1
			m.addWord(uint64(r))
		case isSymbol:
			m.symbols++
			switch r {
			case '[':
				m.opened++
			case ']':
				m.opened--
			case '{', '}':
				m.hasBrace = true
			}
			m.signs = mix(m.signs, uint64(r)+uint64(len(m.words))<<32)
		case isMark:
			m.marks++
			if i > 0 && text[i-1] == ' ' && i+size < len(text) && blank[text[i+size]] {
				m.strays++
			}
			m.signs = mix(m.signs, uint64(r)+uint64(len(m.words))<<32)
		}
		i += size
	}
	m.chars = countChars(text)
}

// longestWord is the bytes after which letters begin another word, so that a gene has many.
const longestWord = 20

// takeWord reads the letters that text starts with and a space after them, and returns their size.
func (m *makeup) takeWord(text []byte, table *[1 << 16]class) int {
	var hash uint64
	i := 0
	for head := text[:min(len(text), longestWord)]; i < len(head); {
		if lower := head[i] | 0x20; lower-'a' < 26 {
			hash, i = hash*131+uint64(lower), i+1
			continue
		}
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf || r == '\\' {
			r, size = decode(text[i:])
		}
		if c := classOf(table, r); c != isLetter {
			break
		}
		hash = hash*131 + uint64(r|0x20) // which folds the case of most alphabets
		i += size
	}
	m.letters += i
	m.addWord(hash)
	if i < len(text) && text[i] == ' ' {
		m.spaces++
		i++
	}
	return i
}

func (m *makeup) addWord(hash uint64) {
	m.words = append(m.words, hash)
	m.wording, m.template = mix(m.wording, hash), mix(m.template, hash)
}

// takeNumber reads the digits or numerals that text starts with, and returns their size.
func (m *makeup) takeNumber(text []byte, table *[1 << 16]class, c class) int {
	var n number
	var hash uint64
	i := 0
	for i < len(text) {
		r, size := decode(text[i:])
		if classOf(table, r) != c {
			break
		}
		n.add(r, c)
		hash, i = hash*131+uint64(r), i+size
		if c == isDigit {
			m.digits++
		} else {
			m.letters += 3
		}
	}
	m.words = append(m.words, hash)
	m.wording, m.template, m.sum = mix(m.wording, hash), mix(m.template, '0'), m.sum+n.value()
	return i
}

// isWordy reports whether it is running words, as opposed to names, code or cells.
func (m *makeup) isWordy(t *Tuning) bool {
	return m.letters > 1 && m.letters >= t.LettersPerSymbol*(m.digits+m.symbols)
}
