package detect

import "bytes"

const (
	// history is the text that must stay in front of the next fragment.
	history    = horizon + 2*reachBack
	maxWindow  = 128 << 10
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
	r.splitter, r.layout, r.fragment = splitter{}, layout{}, fragment{}
	r.sightings.reset()
}

// absorb appends a delta that fits in the window, and reports whether it may have completed
// a fragment. It is the fast path: most deltas are a few letters and complete none.
func (r *reader) absorb(text []byte) bool {
	have, s := len(r.window), &r.splitter
	r.window = r.window[:have+len(text)]
	room, marked := r.window[have:], false
	for i, b := range text {
		room[i] = b
		if mayEnd[b] {
			marked = true
		}
	}
	if marked || r.at+s.scanned != have || s.ending != endsNot || s.scanned+len(text) > maxFragment {
		return true
	}
	s.scanned += len(text)
	return false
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
	body := trimBlank(text)
	again := f.maskedSeen > 0 && end == f.ending && bytes.Equal(text, r.window[r.at-f.size():r.at])
	f.start, f.end, f.ending, f.tag = r.base+r.at, r.base+r.at+size, end, 0
	r.at += size

	if !again { // a tight loop keeps its digest and tally
		f.take(body, end)
	}
	if end == endsTag {
		f.tag = controlToken(body)
	}
	f.sighting = r.sightings.see(f.hash, f.start)
	f.maskedSeen = f.seen
	if f.numbers > 0 {
		f.maskedSeen = max(f.seen, r.sightings.see(f.masked, f.start).seen)
	}
	r.layout.follow(f, text)
	if f.maskedSeen == 0 {
		f.texture, f.wordy = data, false // new text only drains the evidence, whatever it is made of
		return
	}
	if !again {
		f.tally = tallyOf(body)
	}
	r.layout.classify(f, body)
}

func trimBlank(text []byte) []byte {
	for len(text) > 0 && blank[text[len(text)-1]] {
		text = text[:len(text)-1]
	}
	return text
}
