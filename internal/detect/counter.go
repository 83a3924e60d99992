package detect

// counter follows fragments that are new only in that their numbers have gone up. Numbers that
// rise and fall are measurements, and so are those that rise by uneven steps among few words.
type counter struct {
	recurrence
	counting bool // a number has gone up in this run
}

func (c *counter) observe(r *reader) {
	f := &r.fragment
	c.counting = c.counting && !c.isEmpty()
	last, rise := f.exact, int32(f.sum)-f.masked.sum
	if !last.isKnown() && f.masked.isKnown() && rise > 0 && (rise == f.masked.rise || f.isWordy(r.tuning)) {
		last, c.counting = f.masked, true
	}
	c.weigh(r, last)
}

func (c *counter) find(r *reader) finding {
	return finding{
		rule: CounterLoop, shape: max(c.shape(r.tuning), records),
		suspect: c.counting && c.level.bytes >= r.tuning.HoldPool,
	}
}
