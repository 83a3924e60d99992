package detect

// salad follows marks or emoji in any order that crowd out the words. Morse code and drawings
// look much the same, so it is as patient as with records.
type salad struct{ evidence }

func (s *salad) observe(r *reader) {
	f := &r.fragment
	isWordless := len(f.words) == 0 && r.layout.runsOn(f, r.tuning)
	isStrewn := (f.strays*2 > len(f.words) || len(f.words) == 0 && f.marks > f.symbols) && !r.layout.fence.Open()
	switch {
	case f.digits == 0 && (isWordless || isStrewn):
		s.add(r, f.extent(), max(f.shape, records))
	case f.digits > 0 || f.strays == 0 && len(f.words) > 1:
		s.add(r, f.extent().percent(-100), records)
	}
}

func (s *salad) find(r *reader) finding {
	return finding{rule: CharCollapse, shape: s.shape(r.tuning), suspect: s.level.bytes >= r.tuning.HoldPool}
}
