package detect

// A signal looks for one kind of loop. Each has a file of its own and a place in Detector.Reset.
type signal interface {
	// observe takes the fragment that the reader read last.
	observe(r *reader)
	// gathered returns the evidence so far.
	gathered() *evidence
	// find reads that evidence, which is not empty.
	find(r *reader) finding
}

// finding is a signal's reading of its evidence.
type finding struct {
	rule    Rule
	suspect bool
	// shape picks the allowance, and floor is the bytes that the signal allows of any shape.
	shape shape
	floor int
	// early is set while the text may be only quoting itself, so that no amount makes a loop.
	early bool
	// items is how many copies or sentences have come, if they can be counted, and exact says that all are alike.
	items int
	exact bool
}

func (f finding) itemSize(e *evidence) int { return (e.level.bytes + f.items - 1) / f.items }

// extent is an amount of text. Chatter is measured in bytes, which weigh the scripts about evenly,
// and what a user may have meant is measured in characters, as a user would count it.
type extent struct{ bytes, chars int }

func (e extent) plus(o extent) extent { return extent{e.bytes + o.bytes, e.chars + o.chars} }
func (e extent) percent(n int) extent { return extent{e.bytes * n / 100, e.chars * n / 100} }

// evidence is what one signal holds against a run of text. It is empty between runs.
type evidence struct {
	onset  int
	level  extent      // how much has repeated, less what new text has cancelled
	shapes [shapes]int // the bytes that have repeated
	// peak is the highest level so far, in bytes, and end the offset at which it was reached.
	peak, end int
	asked     bool // the request calls for this run
	room      int  // the bytes of it that a count in the request explains
	dictated  int  // and those that it spells out, with the unit and the count
}

func (e *evidence) gathered() *evidence { return e }
func (e *evidence) isEmpty() bool       { return e.level.bytes == 0 }

// add counts an amount, which may be negative, for the reader's fragment as one of shape s.
func (e *evidence) add(r *reader, amount extent, s shape) {
	f := &r.fragment
	if level := e.level.bytes + amount.bytes; level <= max(0, e.peak-r.tuning.Recovery) {
		if !e.isEmpty() {
			*e = evidence{}
		}
		return
	}
	if e.isEmpty() {
		e.onset = f.start
	}
	e.level = e.level.plus(amount)
	e.level.chars = max(e.level.chars, 0)
	e.shapes[s] += len(f.text)
	if e.level.bytes > e.peak {
		e.peak, e.end = e.level.bytes, f.end
	}
}

// addWorth is add for a signal that weighs fragments by something other than their size.
func (e *evidence) addWorth(r *reader, worth int, s shape) {
	chars := r.fragment.chars
	if worth < 0 {
		chars = -chars
	}
	e.add(r, extent{worth, chars}, s)
}

// shape is the most patient one that, with those above it, has its share of the run.
func (e *evidence) shape(t *Tuning) shape {
	total, above := 0, 0
	for _, size := range e.shapes {
		total += size
	}
	for s := data; s > chatter; s-- {
		if above += e.shapes[s]; above*100 >= total*t.ShapePercent {
			return s
		}
	}
	return chatter
}
