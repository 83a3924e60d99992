package recovery

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// Less than this, white space apart, may be said again by chance.
const minOverlapBytes = 16

// Shown is the healthy text that the client has, from all attempts.
type Shown struct {
	Text string
	// Core is Text without the first copy of each loop, which a retry that
	// starts over is likely to leave out.
	Core string
}

// Add appends an attempt's healthy text, whose last bytes from firstCopy on went on to loop.
func (s Shown) Add(text []byte, firstCopy int) Shown {
	// The stop that ends the last good sentence often ends the loop's unit too.
	unit := bytes.TrimLeftFunc(text[firstCopy:], func(r rune) bool { return !isWordRune(r) })
	return Shown{s.Text + string(text), s.Core + string(text[:len(text)-len(unit)])}
}

// Overlap drops the opening of a retry's text where it repeats what the client
// already has: from the top, or from somewhere up to the end. White space is
// not compared. In doubt it keeps the text: a duplicate is better than a loss.
type Overlap struct {
	versions []*version // none once it is settled
	pending  []byte     // the retry's text, while all of it occurs in a version
	opening  []byte     // the same without white space
	dropped  int
	seamless bool
}

// version is a form of the shown text.
type version struct {
	text     []byte // without white space
	trailing []byte // the white space at its end
	at       int    // where the opening first occurs, or -1
}

// NewOverlap compares with the text that the client has.
func NewOverlap(shown Shown) *Overlap {
	o := &Overlap{}
	for _, text := range [][]byte{[]byte(shown.Text), []byte(shown.Core)} {
		if words := bytes.TrimRight(text, whiteSpace); len(words) > 0 {
			o.versions = append(o.versions, &version{text: appendSolid(nil, words), trailing: text[len(words):]})
		}
	}
	return o
}

// Settled reports whether text now passes as it is.
func (o *Overlap) Settled() bool { return len(o.versions) == 0 }

// Dropped returns how many bytes of the retry's text have not gone out.
func (o *Overlap) Dropped() int { return o.dropped + len(o.pending) }

// Seamless reports whether what is left takes up right where the shown text ends.
func (o *Overlap) Seamless() bool { return o.seamless }

// Feed takes the retry's next text, and returns what is to be sent now.
func (o *Overlap) Feed(text []byte) []byte {
	if o.Settled() {
		return text
	}
	checked := len(o.opening)
	o.pending, o.opening = append(o.pending, text...), appendSolid(o.opening, text)
	occurs := false
	for _, v := range o.versions {
		occurs = v.follow(o.opening, checked) || occurs
	}
	if occurs {
		return nil
	}
	return o.Settle()
}

// follow reports whether opening still occurs. Its first bytes were checked before.
func (v *version) follow(opening []byte, checked int) bool {
	if v.at >= 0 && !bytes.HasPrefix(v.text[v.at+checked:], opening[checked:]) {
		if next := bytes.Index(v.text[v.at:], opening); next >= 0 {
			v.at += next
		} else {
			v.at = -1
		}
	}
	return v.at >= 0
}

// Settle ends the comparison, and returns the text that was waiting and is new.
func (o *Overlap) Settle() []byte {
	for _, v := range o.versions {
		if n := o.upToEnd(v); n > o.dropped {
			o.dropped, o.seamless = n, true
		}
	}
	if o.dropped == 0 && !o.Settled() {
		o.dropped = o.partialRestart(o.versions[len(o.versions)-1])
	}
	rest := o.pending[min(o.dropped, len(o.pending)):]
	o.versions, o.pending, o.opening = nil, nil, nil
	return rest
}

// upToEnd returns how much of the pending text repeats the end of v, or all of v.
func (o *Overlap) upToEnd(v *version) int {
	for n := min(len(o.opening), len(v.text)); n >= min(minOverlapBytes, len(v.text)); n-- {
		if !bytes.HasSuffix(v.text, o.opening[:n]) {
			continue
		}
		end := o.offsetOf(n)
		spaces := commonPrefix(o.pending[end:], v.trailing)
		// A short text counts only as whole words: "1 " is not the start of "1024".
		if n < minOverlapBytes && end < len(o.pending) && (len(v.trailing) > 0 && spaces == 0 || splitsWord(o.pending, end)) {
			return 0
		}
		return end + spaces
	}
	return 0
}

// partialRestart returns how much to drop of a text that starts like v and then
// stops or goes its own way. Only whole sentences go, and only if they are a good
// part of v: a second file or function may well begin like the first.
func (o *Overlap) partialRestart(v *version) int {
	same := commonPrefix(o.opening, v.text)
	if same == len(o.opening) && same >= minOverlapBytes {
		return len(o.pending)
	}
	end := o.offsetOf(same)
	end = len(o.pending) - len(bytes.TrimLeft(o.pending[end:], whiteSpace))
	sentences := o.pending[:sentencesEnd(o.pending[:end])]
	if size := len(appendSolid(nil, sentences)); size < max(minOverlapBytes, len(v.text)/3) || bytes.Count(sentences, []byte("```"))%2 == 1 {
		return 0
	}
	return len(sentences)
}

// offsetOf returns where in the pending text the first n bytes of the opening end.
func (o *Overlap) offsetOf(n int) int {
	at := 0
	for ; n > 0; at++ {
		if !isWhiteSpace(o.pending[at]) {
			n--
		}
	}
	return at
}

const whiteSpace = " \t\r\n"

func isWhiteSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func appendSolid(dst, text []byte) []byte {
	for _, c := range text {
		if !isWhiteSpace(c) {
			dst = append(dst, c)
		}
	}
	return dst
}

func splitsWord(text []byte, at int) bool {
	before, _ := utf8.DecodeLastRune(text[:at])
	after, _ := utf8.DecodeRune(text[at:])
	return isWordRune(before) && isWordRune(after)
}

// commonPrefix returns how many bytes a and b begin with alike.
func commonPrefix(a, b []byte) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return same
}

func sentencesEnd(text []byte) int {
	end := 0
	if i := bytes.LastIndexAny(text, "\n。！？"); i >= 0 {
		_, size := utf8.DecodeRune(text[i:])
		end = i + size
	}
	if i := bytes.LastIndex(text, []byte(". ")); i >= 0 {
		end = max(end, i+2)
	}
	return end
}
