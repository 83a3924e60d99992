package detect

import "math/bits"

// tally is what a fragment is made of. It is taken only of fragments that have come before.
type tally struct {
	letters int // bytes of letters, in any script
	wide    int // those of them beyond ASCII
	variety int // different letters of the English alphabet
	joins   int // places where a word in lower case follows another word
	symbols int // punctuation that belongs to code
}

// A byte's class: three counters, so that one addition a byte tallies a fragment, and above them
// a bit for each letter of the alphabet.
const (
	isLetter = 1 << (counterBits * iota)
	isSymbol
	isWide
	isA

	counterBits = 10
)

// A byte's role among its neighbours: three bits, so that the last three bytes index a small table.
const (
	roleUpper = 1 + iota
	roleLower
	roleSpace
	roleE3 // kana and Chinese punctuation begin with E3,
	role80 // and the punctuation goes on with 80
)

var byteClass, byteRole = func() (class [256]uint64, role [256]uint8) {
	for i := range 26 {
		class['a'+i], role['a'+i] = isLetter|isA<<i, roleLower
		class['A'+i], role['A'+i] = isLetter|isA<<i, roleUpper
	}
	for _, b := range `{}[]<>=_|/\"#$%&+@^~` {
		class[b] = isSymbol
	}
	// The first byte stands for the whole letter. E2 begins symbols.
	for b := 0xC3; b < 0xEE; b++ {
		if b < 0xE0 {
			class[b] = 2 * isWide
		} else if b != 0xE2 && b != 0xE3 {
			class[b] = 3 * isWide
		}
	}
	role[' '], role[0xE3], role[0x80] = roleSpace, roleE3, role80
	return class, role
}()

// isJoin is a counter among triples, beside isWide.
const isJoin = 1

var tripleClass = func() (class [1 << 9]uint32) {
	class[roleUpper<<6|roleSpace<<3|roleLower] = isJoin
	class[roleLower<<6|roleSpace<<3|roleLower] = isJoin
	for before := range 8 {
		class[before<<6|roleE3<<3] = 3 * isWide
	}
	return class
}()

func tallyOf(text []byte) tally {
	var sum, union, triples, roles uint64
	for _, b := range text {
		sum += byteClass[b]
		union |= byteClass[b]
		roles = roles<<3 + uint64(byteRole[b])
		triples += uint64(tripleClass[roles%uint64(len(tripleClass))])
	}
	wide := counted(sum, isWide) + counted(triples, isWide)
	return tally{
		letters: counted(sum, isLetter) + wide, wide: wide, variety: bits.OnesCount64(union / isA),
		joins: counted(triples, isJoin), symbols: counted(sum, isSymbol),
	}
}

func counted(sum, class uint64) int { return int(sum / class % (1 << counterBits)) }
