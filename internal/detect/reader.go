package detect

import (
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

const (
	// history is the text that must stay in front of the next fragment.
	history    = horizon + 2*reachBack
	maxWindow  = 96 << 10
	minWindow  = 512
	windowStep = 4 // the window grows by this factor, and is 8 KiB at 2,000 characters
)

// reader turns text into fragments and knows the past of each.
type reader struct {
	window []byte // the recent text
	base   int    // the offset of window[0] in all text written
	at     int    // where in window the next fragment starts

	splitter  splitter
	layout    layout
	sightings sightings
	fragment  fragment // the last one read
}

// reset forgets all text and keeps the memory.
func (r *reader) reset() {
	r.window, r.base, r.at = r.window[:0], 0, 0
	r.splitter, r.layout = splitter{}, layout{}
	r.sightings.reset()
}

// fill appends as much of text as fits in the window, and returns the rest.
func (r *reader) fill(text []byte) []byte {
	if len(r.window) == cap(r.window) {
		r.makeRoom()
	}
	n := copy(r.window[len(r.window):cap(r.window)], text)
	r.window = r.window[:len(r.window)+n]
	return text[n:]
}

func (r *reader) makeRoom() {
	if cap(r.window) < maxWindow {
		size := min(max(cap(r.window)*windowStep, minWindow), maxWindow)
		r.window = append(make([]byte, 0, size), r.window...)
		return
	}
	old := r.at - history
	r.window = r.window[:copy(r.window, r.window[old:])]
	r.base, r.at = r.base+old, history
}

// next reads a fragment, if the window holds a whole one.
func (r *reader) next() bool {
	size, end := r.splitter.next(r.window[r.at:])
	if size > 0 {
		r.read(size, end)
	}
	return size > 0
}

func (r *reader) read(size int, end ending) {
	f, text := &r.fragment, r.window[r.at:r.at+size]
	f.start, f.end, f.ending, f.tag = r.base+r.at, r.base+r.at+size, end, 0
	r.at += size

	body := trimBlank(text)
	f.count(body)
	switch {
	case end == endsTag:
		f.tag = controlToken(body)
	case end == endsSentence && isDecoration(body[0]) && f.letters > 0:
		f.hash = xxh3.Hash(trimDecoration(body))
	}
	f.sighting = r.sightings.see(f.hash, f.start)
	f.maskedSeen = f.seen
	if f.numbers > 0 {
		f.maskedSeen = r.sightings.see(f.masked, f.start).seen
	}
	r.layout.place(f, text)
}

func trimBlank(text []byte) []byte {
	for len(text) > 0 && blank[text[len(text)-1]] {
		text = text[:len(text)-1]
	}
	return text
}

// isDecoration reports whether b is the first byte of an emoji or a dingbat.
func isDecoration(b byte) bool { return b == 0xF0 || b == 0xE2 }

// trimDecoration drops the emoji in front of a sentence, which would make an old one look new.
func trimDecoration(text []byte) []byte {
	for len(text) > 0 && (isDecoration(text[0]) || text[0] == ' ') {
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return text
}
