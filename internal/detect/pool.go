package detect

// recurrence gathers fragments that return in any order. One counts only if nothing new has come since
// it was last seen: a redraft or a template brings something new each time round, and a loop does not.
type recurrence struct {
	evidence
	lastNews   int  // where the last new fragment ended
	lap        int  // the longest gap between two sightings in this run
	afterStock bool // the last fragment is one that comes once after each piece of news
}

// weigh counts the reader's fragment, given its last sighting.
func (p *recurrence) weigh(r *reader, last sighting) {
	f := &r.fragment
	if p.isEmpty() {
		p.lap = 0
	}
	s, amount := f.looseShape(), f.extent()
	isAnswer := p.afterStock // such as "Yes." to the questions that are put to each case
	p.afterStock = last.times > 1 && last.end < p.lastNews && len(f.text) > r.tuning.TinyFragment
	switch {
	case !last.isKnown():
		p.lastNews = f.end
		p.add(r, amount.percent(-r.tuning.NewsPercent), s)
	case last.end >= p.lastNews:
		if s == chatter && !isAnswer {
			amount.bytes += r.tuning.SentenceWorth
		}
		p.lap = max(p.lap, f.end-last.end)
		p.add(r, amount, s)
	case last.times == 1: // a second draft, which would otherwise add up its own stock phrases
		p.add(r, amount.percent(-r.tuning.RedraftPercent), s)
	}
}

// pool follows a few sentences or lines that come again and again.
type pool struct {
	recurrence
	counter          *counter
	fragments, fresh int // of this run: all, and those that were new
}

func (p *pool) observe(r *reader) {
	if p.isEmpty() {
		p.fragments, p.fresh = 0, 0
	}
	if p.fragments++; !r.fragment.exact.isKnown() {
		p.fresh++
	}
	p.weigh(r, r.fragment.exact)
}

func (p *pool) find(r *reader) finding {
	t := r.tuning
	found := finding{rule: SentenceRecycle, shape: p.shape(t), suspect: p.level.bytes >= t.HoldPool}
	if r.channel != Reasoning {
		found.shape = p.counter.atLeastRecords(r, found.shape)
	}
	found.floor = t.allowance(r.channel, found.shape).bytes * t.PoolPercent / 100
	if found.shape >= records {
		found.floor = r.fileFloor()
	}
	found.items = p.fragments
	size := r.fragment.end - p.onset
	keepsBringingNews := p.fresh*t.TinyFragment >= p.fragments
	if keepsBringingNews && r.channel != Reasoning { // verses with a refrain
		found.floor = max(found.floor, t.Drift)
	}
	// However tiny its sentences, a pool takes as much text as an exact period.
	lap := p.lap
	if r.channel == Reasoning {
		lap = 0 // the evidence begins after the second
	}
	found.early = size < r.sensitivity.scale(r.leastCycle(lap))
	switch tiny := t.TinyFragment * p.fragments; {
	case size <= 2*tiny && keepsBringingNews:
		found.rule = SparseRepeat
	case size <= tiny:
		found.rule = CharCollapse
	}
	return found
}
