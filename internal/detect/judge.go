package detect

// Suspect reasoning is not progress to the guard's timer, and a long grid is suspect but healthy.
// So after maxDoubt characters, reasoning that is still no Loop passes as Healthy for a few deltas.
const (
	maxDoubt = 1000
	respite  = 128
)

// judge sets the verdict from the signals. The slow gauges are often a little full in
// healthy text, so they become suspect later than the quick ones.
func (d *Detector) judge() {
	d.verdict = Verdict{}
	g, end, quick, slow := &d.gauges, d.fragment.end, d.enough/7, d.enough/2
	if g.leak.level >= 2*quick {
		d.report(TokenLeak, g.leak.onset, g.leak.level, false)
	}
	if d.cycle.level >= quick && d.cycle.closed(end) {
		d.report(d.cycle.rule(), d.cycle.onset, d.cycle.evidence(end, d.rates), true)
	}
	if g.counter.level >= slow {
		d.report(CounterLoop, g.counter.onset, g.counter.level, false)
	}
	if g.pool.level >= quick {
		d.reportRecycled(g.pool.recycleRule(end), &g.pool)
	}
	if g.drift.level >= slow {
		d.reportRecycled(g.drift.recycleRule(end), &g.drift)
	}
	if g.scatter.level >= slow {
		d.reportRecycled(CharCollapse, &g.scatter)
	}
	if g.sparse.level >= slow {
		d.reportRecycled(SparseRepeat, &g.sparse)
	}
}

// reportRecycled reports a gauge that an exact period also fills. Such a loop keeps the period's
// name, so that switching that rule off lets it through, and never trips on less text than prose
// with an exact period needs.
func (d *Detector) reportRecycled(rule Rule, g *gauge) {
	end := d.fragment.end
	level := capped(g.evidence(end), end-g.onset, profiles[d.channel].cycle[prose])
	if d.cycle.closed(end) && d.cycle.onset <= g.onset {
		d.report(d.cycle.rule(), d.cycle.onset, level, true)
	} else {
		d.report(rule, g.onset, level, false)
	}
}

// report offers a signal that is at least suspect. Of equal states, the first one stands.
func (d *Detector) report(rule Rule, onset, level int, exact bool) {
	state := Suspect
	if level >= d.enough {
		state = Loop
	}
	if state > d.verdict.State && !d.disabled.Has(rule) {
		d.verdict, d.exact = Verdict{state, rule, onset}, exact
	}
}

func (d *Detector) limitDoubt() {
	if d.channel != Reasoning || d.verdict.State != Suspect {
		// A healthy moment may pass within one delta, unseen by the guard, so it takes a respite to start over.
		d.doubted = max(0, d.doubted-d.fragment.chars()*(maxDoubt/respite+1))
		return
	}
	if d.doubted >= maxDoubt {
		d.verdict = Verdict{}
	}
	d.doubted += d.fragment.chars()
	if d.verdict.State == Healthy && d.doubted >= maxDoubt+maxFragment+respite {
		d.doubted = 0
	}
}
