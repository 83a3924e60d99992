package detect

// counter follows fragments that are new only in that their numbers move by a steady step.
// Numbers that move by uneven steps are measurements or results, and news even if they have come before.
type counter struct {
	recurrence
	counting bool // a number has moved in this run
}

func (c *counter) observe(r *reader) {
	f := &r.fragment
	c.counting = c.counting && !c.isEmpty()
	last, rise := f.exact, int32(f.sum)-f.masked.sum
	switch {
	case !f.masked.isKnown() || rise == 0:
	case rise != f.masked.rise:
		last = sighting{}
	case !last.isKnown():
		last, c.counting = f.masked, true
	}
	c.weigh(r, last)
}

func (c *counter) find(r *reader) finding {
	return finding{
		rule: CounterLoop, shape: max(c.shape(r.tuning), records), floor: r.fileFloor(),
		suspect: c.counting && c.level.bytes >= r.tuning.HoldPool,
	}
}

// atLeastRecords raises s while a template is being counted through, whatever its sentences look like.
func (c *counter) atLeastRecords(r *reader, s shape) shape {
	if c.counting && c.level.bytes >= r.tuning.HoldPool {
		return max(s, records)
	}
	return s
}
