package splice

import (
	"bytes"
	"slices"

	"loopproxy/internal/fence"
)

// Less than this, white space apart, may be said again by chance.
const minOverlapBytes = 16

// overlap drops the opening of a retry's text where it repeats what the client
// already has: from the top, or from somewhere up to the end. White space is
// not compared. In doubt it keeps the text: a duplicate is better than a loss.
type overlap struct {
	versions []*version // none once it is settled
	pending  []byte     // the retry's text, while all of it occurs in a version
	opening  []byte     // the same without white space
	dropped  int
	// resumes is the version at whose very end the rest takes up, if any.
	resumes *version
}

// version is a form of the shown text.
type version struct {
	text     []byte // without white space
	trailing []byte // the white space at its end
	at       int    // where the opening first occurs, or -1
	fence    fence.State
}

// newOverlap compares with versions of the text that the client has.
func newOverlap(versions ...[]byte) *overlap {
	o := &overlap{}
	for _, text := range versions {
		if words := bytes.TrimRight(text, whiteSpace); len(words) > 0 {
			o.versions = append(o.versions, &version{text: appendSolid(nil, words), trailing: text[len(words):], fence: fence.At(text)})
		}
	}
	return o
}

// feed takes the retry's next text, and returns what is to be sent now.
func (o *overlap) feed(text []byte) []byte {
	if len(o.versions) == 0 {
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
	return o.settle()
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

// settle ends the comparison, and returns the text that was waiting and is new.
func (o *overlap) settle() []byte {
	for _, v := range o.versions {
		if n := o.upToEnd(v); n > o.dropped {
			o.dropped, o.resumes = n, v
		}
	}
	if o.dropped == 0 && len(o.opening) >= minOverlapBytes && slices.ContainsFunc(o.versions, func(v *version) bool { return v.at >= 0 }) {
		o.dropped = len(o.pending) // it has stopped before it came to anything new
	} else if o.dropped == 0 && len(o.versions) > 0 {
		o.dropped = o.partialRestart(o.versions[len(o.versions)-1])
	}
	rest := o.pending[min(o.dropped, len(o.pending)):]
	o.versions, o.pending, o.opening = nil, nil, nil
	return rest
}

// upToEnd returns how much of the pending text repeats the end of v, or all of v.
func (o *overlap) upToEnd(v *version) int {
	for n := min(len(o.opening), len(v.text)); n >= min(minOverlapBytes, len(v.text)); n-- {
		if !bytes.HasSuffix(v.text, o.opening[:n]) {
			continue
		}
		end := o.offsetOf(n)
		if !mayPartAt(o.pending, end, v.fence.Open()) {
			return 0
		}
		return end + commonPrefix(o.pending[end:], v.trailing)
	}
	return 0
}

// partialRestart returns how much to drop of a text that starts like v and then
// goes its own way. Only whole sentences go, and only if they are a good
// part of v: a second file or function may well begin like the first.
func (o *overlap) partialRestart(v *version) int {
	end := o.offsetOf(commonPrefix(o.opening, v.text))
	end = len(o.pending) - len(bytes.TrimLeft(o.pending[end:], whiteSpace))
	sentences := o.pending[:boundary(o.pending[:end])]
	if size := len(appendSolid(nil, sentences)); size < max(minOverlapBytes, len(v.text)/3) || fence.At(sentences).Open() {
		return 0
	}
	return len(sentences)
}

// offsetOf returns where in the pending text the first n bytes of the opening end.
func (o *overlap) offsetOf(n int) int {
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

func appendSolid(dst, text []byte) []byte {
	for _, c := range text {
		if !isWhiteSpace(c) {
			dst = append(dst, c)
		}
	}
	return dst
}

// commonPrefix returns how many bytes a and b begin with alike.
func commonPrefix(a, b []byte) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return same
}
