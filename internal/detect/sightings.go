package detect

const (
	horizon = 32 << 10 // bytes after which a sighting is forgotten; also the longest period
	nearby  = 1 << 10  // the longest gap within a streak

	fewBuckets  = 1 << 7  // 4 KiB, enough for a short answer
	manyBuckets = 1 << 11 // 64 KiB
	growAt      = 8 << 10 // bytes of text: more than 2,000 characters in any script
	maxCount    = 15
)

// sighting is the past of one fragment.
type sighting struct {
	seen   int // how often it came before, up to maxCount
	streak int // how many of those times led up to this one with no gap over nearby
	gap    int // bytes from the start of the last one
}

type entry struct {
	key          uint16
	seen, streak uint8
	at           uint32 // wraps; only differences are read
}

type bucket [4]entry

// sightings counts recent hashes. A full bucket forgets the entry that came first.
type sightings struct{ buckets []bucket }

func (s *sightings) reset() {
	s.resize(fewBuckets)
}

func (s *sightings) resize(buckets int) {
	if cap(s.buckets) < buckets {
		s.buckets = make([]bucket, buckets)
	}
	s.buckets = s.buckets[:buckets]
	clear(s.buckets)
}

// see records hash at an offset and returns its past.
func (s *sightings) see(hash uint64, offset int) sighting {
	if offset >= growAt && len(s.buckets) == fewBuckets {
		s.grow()
	}
	key, at := uint16(hash>>48), uint32(offset)
	b := &s.buckets[int(hash>>32&0xFFFF)&(len(s.buckets)-1)]
	for i := range b {
		e := &b[i]
		if e.key != key || at-e.at > horizon {
			continue
		}
		gap := int(at - e.at)
		if gap > nearby {
			e.streak = 0
		}
		past := sighting{int(e.seen), int(e.streak), gap}
		*e = entry{key, min(e.seen+1, maxCount), min(e.streak+1, maxCount), at}
		return past
	}
	b[3], b[2], b[1], b[0] = b[2], b[1], b[0], entry{key, 1, 1, at}
	return sighting{}
}

// grow moves to the large table. An entry does not hold the bits that choose its new bucket,
// so it goes into each candidate, where the spare copies age away.
func (s *sightings) grow() {
	old := [fewBuckets]bucket(s.buckets)
	s.resize(manyBuckets)
	for i := 0; i < manyBuckets; i += fewBuckets {
		copy(s.buckets[i:], old[:])
	}
}
