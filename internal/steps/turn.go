package steps

// patience is how many times as long a turn may wait, or work through a list, as it may repeat itself.
const patience = 10

// turn follows the steps since the last answer or the user's last word.
type turn struct {
	stopAfter int
	sightings map[uint64]sighting
	pressure  pressure
	asText    bool
	message   uint64 // that followed the last step

	// Steps are numbered from 1, and on across turns, so that beginning one costs nothing.
	now, began, lastNews, lastWait int
	// cycle is how many steps ago the last step had been taken before.
	cycle int
}

// sighting is what a turn knows of one key.
type sighting struct {
	last, times int
	// rounds counts those since the last news. Each adds patience to spent, or less if it has an excuse.
	rounds, spent int
}

// repetition is how far an action, or the least repeated action of a step, is an old one.
type repetition struct {
	sighting
	weight, cycle int
	// isNews is set if it may be progress, so that the rounds toward a stop begin again.
	isNews bool
}

func newTurn(stopAfter, steps int) *turn {
	return &turn{stopAfter: stopAfter, sightings: make(map[uint64]sighting, 3*steps)}
}

func (t *turn) begin() { t.began, t.lastNews, t.pressure = t.now, t.now, pressure{} }

// take returns the verdict on a request that ends with the step.
func (t *turn) take(s *step) Verdict {
	if len(s.actions) == 0 || s.asText != t.asText {
		t.begin()
		t.asText, t.message = s.asText, 0
	}
	if t.now++; len(s.actions) == 0 {
		return Verdict{}
	}
	r := t.compare(s.actions)
	if t.cycle = r.cycle; r.isNews {
		t.lastNews = t.now
	}
	t.remember(s.actions)
	verdict := Verdict{Rounds: r.times, Nudge: t.pressure.add(r.weight)}
	if !r.isNews && !s.asText && t.stopAfter > 0 && r.spent/patience >= t.stopAfter {
		verdict = Verdict{Rounds: r.rounds, Stop: true}
	}
	if t.userSpoke(s.message, verdict.Stop) {
		t.begin()
		return Verdict{}
	}
	return verdict
}

func (t *turn) compare(actions []action) repetition {
	for _, a := range actions {
		if a.waits {
			t.lastWait = t.now
		}
	}
	least := t.recall(actions[0])
	for _, a := range actions[1:] {
		r := t.recall(a)
		least.times, least.rounds, least.spent = min(least.times, r.times), min(least.rounds, r.rounds), min(least.spent, r.spent)
		least.weight, least.cycle, least.isNews = min(least.weight, r.weight), max(least.cycle, r.cycle), least.isNews || r.isNews
	}
	return least
}

// recall compares an action with the earlier ones of the turn, by the closest likeness that it has to any.
func (t *turn) recall(a action) repetition {
	for like := range likenesses {
		if before := t.sightings[a.keys[like]]; before.last > t.began {
			return repetition{t.again(before, a, like), t.weigh(before, a, like), t.now - before.last, like == drifting && !a.failed}
		}
	}
	return repetition{times: 1, isNews: true}
}

// weigh returns the pressure that comes of repeating an action.
func (t *turn) weigh(before sighting, a action, like likeness) int {
	switch {
	case t.lastWait > before.last, like == drifting && !a.failed:
		return repeated / patience
	case like != same && a.failed:
		return failing
	case like == counted:
		return counting
	case before.last == t.now-1:
		return inARow
	case (before.times == 1 || before.last < t.lastNews) && !a.failed:
		return secondLook
	}
	return repeated
}

func (t *turn) remember(actions []action) {
	for _, a := range actions {
		for like, key := range a.keys {
			if before := t.sightings[key]; key != 0 && before.last != t.now {
				t.sightings[key] = t.again(before, a, likeness(like))
			}
		}
	}
}

// again returns a sighting with the present step added.
func (t *turn) again(s sighting, a action, like likeness) sighting {
	if s.last <= t.began {
		s = sighting{last: t.now - 1}
	} else if s.last < t.lastNews {
		s = sighting{last: t.now - 1, times: s.times}
	}
	cost := patience
	switch {
	case t.lastWait > s.last:
		cost = 1
	case like > counted || like == counted && !a.failed: // the excuse lasts for so many steps, however long the cycle
		cost = min(patience, t.now-s.last)
	}
	return sighting{last: t.now, times: s.times + 1, rounds: s.rounds + 1, spent: s.spent + cost}
}

// userSpoke tells the user's message from an agent's by its being new. At a stop even an old one, such
// as a second "continue", is taken for the user's, unless the agent sends it with every step.
func (t *turn) userSpoke(message uint64, stopping bool) bool {
	previous := t.message
	if t.message = message; message == 0 || message == previous {
		return false
	}
	isNew := t.sightings[message].last < max(1, t.began)
	t.sightings[message] = sighting{last: t.now}
	return isNew || stopping
}
