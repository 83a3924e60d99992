package detect

// decision is what the signals come to.
type decision struct {
	verdict Verdict
	witness signal // on which the verdict rests
	stalled bool
	// excused is set from where a rule that is switched off would have cut, until no signal is suspect.
	// Otherwise the next signal would cut the same text under another name.
	excused bool
}

// decide sets the verdict: a Loop once any signal's evidence has outrun its allowance.
func (d *Detector) decide() {
	d.decision = decision{excused: d.excused}
	anySuspect := false
	for _, s := range d.signals {
		if s.gathered().isEmpty() {
			continue
		}
		if found := s.find(&d.reader); found.suspect {
			anySuspect = true
			d.weigh(s, found)
		}
	}
	if d.excused = d.excused && anySuspect; d.excused && d.verdict.State != Loop {
		d.decision = decision{excused: true}
	}
}

// weigh raises the verdict to what one suspect signal warrants.
func (d *Detector) weigh(s signal, found finding) {
	t, e := d.opts.Tuning, s.gathered()
	verdict := Verdict{Suspect, found.rule, e.onset}
	// An exact loop fills other signals too, and its period says best what it is and where it began.
	if c := d.cycle; !c.isEmpty() && c.onset <= e.onset && found.rule != TokenLeak {
		if verdict.Onset = c.onset; c.isClosed() {
			verdict.Rule, s = c.rule(), c
			found.items, found.exact = c.copies(), true
		}
	}
	isGrowing := e.end == d.reader.fragment.end
	isDue := isGrowing && !found.early && d.outruns(e, extent{bytes: found.floor}) && d.outruns(e, t.allowance(d.channel, found.shape))
	if d.opts.Disabled[d.channel].Has(verdict.Rule) {
		d.excused = d.excused || isDue
	}
	if d.excused || d.opts.Disabled[d.channel].Has(verdict.Rule) {
		return
	}
	if isDue && !d.isAllowed(e, found) {
		verdict.State = Loop
	}
	if verdict.State > d.verdict.State {
		d.verdict, d.witness = verdict, s
	}
	if found.shape == chatter && !found.early && d.outruns(e, extent{bytes: t.Stall}) && !d.isAsked(e, found) {
		d.stalled = true
	}
}

func (d *Detector) outruns(e *evidence, allowance extent) bool {
	scale := d.opts.Sensitivity.scale
	return e.level.bytes >= scale(allowance.bytes) && e.level.chars >= scale(allowance.chars)
}

// isAllowed reports whether the request lets a run go on. Only one that dictates it does so past the Asked allowance.
func (d *Detector) isAllowed(e *evidence, found finding) bool {
	if !d.isAsked(e, found) {
		return false
	}
	if !d.outruns(e, extent{chars: d.opts.Tuning.Asked}) {
		return true
	}
	if e.dictated == 0 && found.exact { // once, since the last copy may end differently
		e.dictated = found.itemSize(e) * d.request.dictated(&d.reader) * d.opts.Tuning.Miscount
	}
	return e.level.bytes <= e.dictated
}

// isAsked reports whether the request calls for a run. What it has granted holds for the whole run.
func (d *Detector) isAsked(e *evidence, found finding) bool {
	if d.opts.Prompt == nil || e.asked {
		return e.asked
	}
	if d.request == nil {
		d.request = readRequest(d.opts.Prompt(), d.opts.Tuning)
	}
	e.asked = d.request.callsFor(&d.reader, found.shape)
	if found.items > 0 {
		e.room = max(e.room, found.itemSize(e)*d.request.room(&d.reader, found.exact)*d.opts.Tuning.Miscount)
	}
	return e.asked || e.level.bytes <= e.room
}
