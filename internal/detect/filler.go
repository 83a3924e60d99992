package detect

// filler follows tiny sentences that outnumber the new ones between them. One after each new sentence
// is no loop: it may be the verdict on a case.
type filler struct{ evidence }

func (l *filler) observe(r *reader) {
	f, t := &r.fragment, r.tuning
	worth := -max(t.SentenceWorth, len(f.text))
	if f.shape == chatter && f.ending == endsSentence && len(f.text) <= t.TinyFragment && int(f.exact.times) >= t.Drafts {
		worth = t.SentenceWorth
	}
	l.addWorth(r, worth, phrase)
}

func (l *filler) find(r *reader) finding {
	floor := r.tuning.Fillers * r.tuning.SentenceWorth
	return finding{rule: SparseRepeat, shape: phrase, floor: floor, suspect: l.level.bytes >= floor/2}
}
