package detect

const (
	longestPeriod = 32 << 10
	// reachBack bounds the search for the start of a cycle, which keeps the work linear.
	reachBack = 512
	// history is the text that must stay in front of the next fragment.
	history = longestPeriod + 2*reachBack
	// maxWindow leaves room enough that the history is seldom moved.
	maxWindow = 2 * history

	// fieldsInContext is how many JSON fields before one must be the same for it to be a repeat.
	fieldsInContext = 8
)

// reader turns text into fragments and knows the past of each.
type reader struct {
	channel     Channel
	tuning      *Tuning
	sensitivity Sensitivity

	window []byte // the recent text
	base   int    // the offset of window[0] in all text written
	at     int    // where in window the next fragment starts

	splitter  splitter
	layout    layout
	sightings sightings
	fields    uint64   // a hash of the last few fields
	fragment  fragment // the last one read
}

// fill appends as much of text as fits in the window, and returns the rest.
func (r *reader) fill(text []byte) []byte {
	if len(r.window) == maxWindow {
		old := r.at - history
		r.window = r.window[:copy(r.window, r.window[old:])]
		r.base, r.at = r.base+old, history
	}
	n := min(len(text), maxWindow-len(r.window))
	r.window = append(r.window, text[:n]...)
	return text[n:]
}

// takePlain appends text if that cannot complete a fragment, as most deltas cannot.
func (r *reader) takePlain(text []byte) bool {
	s, size := &r.splitter, len(r.window)
	pending := size - r.at
	if s.ending != endsNot || s.scanned != pending || pending+len(text) > maxFragment || size+len(text) > min(cap(r.window), maxWindow) {
		return false
	}
	window := r.window[:size+len(text)]
	for i, b := range text {
		if mayEnd[b] {
			return false
		}
		window[size+i] = b
	}
	r.window, s.scanned = r.window[:len(window)], pending+len(text)
	return true
}

// recent returns the last few sentences that were read.
func (r *reader) recent() []byte { return r.window[max(0, r.at-r.tuning.LongLine):r.at] }

// fileFloor is the bytes allowed of records with no exact period in a file, which is what arguments
// and fences hold. Fixtures and generated code count through a template for pages, and then end.
func (r *reader) fileFloor() int {
	if r.channel == ToolArgs || r.channel == Text && r.layout.fence.Open() {
		return r.tuning.Asked
	}
	return 0
}

// next reads a fragment, if the window holds a whole one.
func (r *reader) next() bool {
	size, end := r.splitter.next(r.window[r.at:])
	if size == 0 {
		return false
	}
	f := &r.fragment
	f.text, f.start, f.end, f.ending = r.window[r.at:r.at+size], r.base+r.at, r.base+r.at+size, end
	r.at += size
	f.take(f.text)
	r.layout.classify(f, r.channel, r.tuning)

	signs := f.signs
	if f.shape == chatter {
		signs = 0 // other punctuation or an emoji does not make a sentence new
	}
	// Records draw on few values, and are new in how they combine them.
	if f.isField {
		signs ^= r.fields
		r.fields = r.fields<<(64/fieldsInContext) ^ f.template
	}
	f.exact = r.sightings.see(f.wording^signs, f)
	if f.masked = f.exact; f.template != f.wording {
		f.masked = r.sightings.see(f.template^signs, f)
	}
	r.layout.leave(f)
	return true
}
