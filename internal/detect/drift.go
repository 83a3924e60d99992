package detect

// tripleSlots is about how many word triples are remembered. Text shorter than that many bytes
// over four goes without the table, which spares most answers its memory.
const tripleSlots = 1 << 13

// drift follows text that brings hardly any new word triples, though its sentences may all differ.
type drift struct {
	evidence
	counter *counter
	words   triple
	seen    *[tripleSlots]uint16
}

// triple hashes each word with the two before it.
type triple struct{ second, latest uint64 }

func (t *triple) next(word uint64) uint64 {
	hash := mix(mix(mix(0, t.second), t.latest), word)
	t.second, t.latest = t.latest, word
	return hash
}

func (d *drift) observe(r *reader) {
	f, t := &r.fragment, r.tuning
	if f.end < tripleSlots/4 {
		return
	}
	s := f.looseShape()
	if f.hasBrace && r.channel != Reasoning { // minified code
		s = max(s, records)
	}
	worth := len(f.text) - d.countNew(f.words)*t.TripleWorth
	switch {
	case !f.exact.isKnown() && (s == data || f.isField && !f.masked.isKnown()): // a new row or record needs no new words
		worth = -len(f.text)
	case worth > 0 && f.exact.isKnown() && int(f.exact.times) < t.Drafts:
		return
	case worth > 0 && r.channel == Reasoning && f.shape != chatter: // a search goes over the same ground for pages
		return
	}
	d.add(r, extent{worth, worth * f.chars / len(f.text)}, s)
}

// countNew returns how many of the words end a triple that has not been seen, and notes them.
func (d *drift) countNew(words []uint64) (count int) {
	if d.seen == nil {
		d.seen = new([tripleSlots]uint16)
	}
	for _, word := range words {
		hash := d.words.next(word) >> 32
		if slot, tag := &d.seen[hash%tripleSlots], uint16(hash>>16); *slot != tag {
			*slot = tag
			count++
		}
	}
	return count
}

func (d *drift) find(r *reader) finding {
	t := r.tuning
	found := finding{rule: GramRecycle, shape: d.counter.atLeastRecords(r, d.shape(t)), floor: t.Drift}
	switch {
	case r.channel == Reasoning:
		found.floor = t.DriftInReasoning
	case found.shape >= records: // code and test data are poor in triples, and a generated file most of all
		found.floor = t.Asked + r.fileFloor()
	}
	found.suspect = d.level.bytes*100 >= found.floor*t.HoldDriftPercent
	return found
}
