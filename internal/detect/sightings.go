package detect

// generation is how many different fragments are surely remembered. At most twice as many are kept.
const generation = 896

// sighting is the last time that a fragment came.
type sighting struct {
	end   int   // the offset of its end, or 0 if it never came
	sum   int32 // of its numbers
	rise  int32 // from the sum before that
	times int32 // that it has come
}

func (s sighting) isKnown() bool { return s.end > 0 }

// sightings remembers recent fragments by their hashes.
type sightings struct{ recent, older map[uint64]sighting }

// see records a fragment under key and returns the sighting before it.
func (s *sightings) see(key uint64, f *fragment) sighting {
	last, ok := s.recent[key]
	if !ok {
		last = s.older[key]
		if s.recent == nil || len(s.recent) == generation {
			s.turnOver()
		}
	}
	s.recent[key] = sighting{f.end, int32(f.sum), int32(f.sum) - last.sum, last.times + 1}
	return last
}

func (s *sightings) turnOver() {
	s.recent, s.older = s.older, s.recent
	if s.recent == nil {
		s.recent = map[uint64]sighting{}
	}
	clear(s.recent)
}
