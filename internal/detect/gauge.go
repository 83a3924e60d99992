package detect

// gauge gathers evidence over a run of fragments. Repeats fill it, new text drains it,
// and the run begins again whenever it is empty.
type gauge struct {
	level int
	onset int
	lap   int // the usual gap between two sightings in the run, as a moving average
	// The fragments of the run, those of them that were new, and those that ended a sentence.
	fragments, fresh, sentences int
}

func (g *gauge) add(evidence int, f *fragment) {
	if g.level == 0 {
		if evidence <= 0 {
			return
		}
		*g = gauge{onset: f.start, lap: f.gap}
	}
	g.level = min(max(g.level+evidence, 0), ceiling)
	g.fragments++
	if evidence > 0 {
		g.lap += (f.gap - g.lap) / 4
	}
	if f.seen == 0 {
		g.fresh++
	}
	if f.ending == endsSentence || f.ending == endsLine {
		g.sentences++
	}
}

// evidence is the level at offset end, held down until the run has gone round twice.
// One more draft of a paragraph can fill the gauge, but the comment after it ends the run.
func (g *gauge) evidence(end int) int { return capped(g.level, end-g.onset, 2*g.lap) }

// capped holds a level down to the share that have is of need.
func capped(level, have, need int) int {
	if have >= need*(ceiling/full) {
		return level
	}
	return int(min(int64(level), int64(have)*full/int64(need)))
}

// recycleRule names a run of recycled fragments that reaches to offset end.
func (g *gauge) recycleRule(end int) Rule {
	const tiny = 10 // bytes, on average
	switch size := end - g.onset; {
	case size <= 2*tiny*g.fragments && g.fresh*8 >= g.fragments:
		return SparseRepeat
	case size <= tiny*g.fragments:
		return CharCollapse
	case g.sentences*3 >= g.fragments:
		return SentenceRecycle
	}
	return GramRecycle
}
