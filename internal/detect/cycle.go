package detect

import (
	"bytes"
	"unicode/utf8"
)

// tightPeriod is the longest unit of a tight-period-loop, in bytes. A longer one is a gram-recycle.
const tightPeriod = 200

// cycle follows text that equals, byte for byte, the text one period before it.
type cycle struct {
	evidence
	period int
}

func (c *cycle) observe(r *reader) {
	f := &r.fragment
	at := r.at - len(f.text)
	repeats := func(period int) bool {
		return period <= min(at, longestPeriod) && bytes.Equal(f.text, r.window[at-period:][:len(f.text)])
	}
	if !c.isEmpty() && repeats(c.period) {
		c.add(r, f.extent(), f.shape)
		return
	}
	*c = cycle{}
	gap := f.end - f.exact.end
	if !f.exact.isKnown() || !repeats(gap) {
		return
	}
	if c.period = gap; gap <= tightPeriod {
		c.period = shortestPeriod(r.window[at-gap : at])
	}
	before := r.window[cycleStart(r.window, at, c.period):at]
	c.add(r, f.extent().plus(extent{len(before), countChars(before)}), f.shape)
	c.onset -= len(before)
}

// isClosed reports whether the second copy is whole and touches the first.
func (c *cycle) isClosed() bool { return !c.isEmpty() && c.level.bytes >= c.period }

func (c *cycle) copies() int { return 1 + c.level.bytes/c.period }

func (c *cycle) rule() Rule {
	if c.period <= tightPeriod {
		return TightPeriod
	}
	return GramRecycle
}

func (c *cycle) find(r *reader) finding {
	t, f, size := r.tuning, &r.fragment, c.level.bytes
	found := finding{rule: c.rule(), shape: c.shape(t), floor: r.leastCycle(c.period), early: size < c.period+min(c.period, t.HoldCycle)}
	found.items, found.exact = c.copies(), true
	if c.period <= t.FloodUnit && len(f.words) == 0 {
		found.shape = min(found.shape, phrase)
	}
	// Code is often quoted at length, and by every edit, so only chatter is held in its second copy.
	isEcho := r.channel != ToolArgs && found.shape == chatter && size >= t.HoldEcho
	found.suspect = isEcho || c.isClosed() && size >= t.HoldCycle
	return found
}

// leastCycle is the fewest bytes of repetition that make a loop of anything with this period. A thought
// may be gone over twice, a chorus or a refrain comes more often, and a prayer or a form by the ten.
func (r *reader) leastCycle(period int) int {
	t, laps := r.tuning, period
	if r.channel != Reasoning {
		laps = max(period, min(t.Laps*period, t.Records))
	}
	if r.channel == Text && r.endsOneParagraph(period) {
		laps = max(laps, manyCopies*period)
	}
	return laps + t.allowance(r.channel, chatter).bytes
}

// endsOneParagraph reports whether the last period is one short paragraph, yet longer than any chatter.
func (r *reader) endsOneParagraph(period int) bool {
	if period <= tightPeriod || period > min(r.at, r.tuning.LongLine) {
		return false
	}
	unit := r.window[r.at-period : r.at]
	return bytes.Count(unit, []byte("\n\n"))+bytes.Count(unit, []byte("\n\r\n")) == 1
}

// shortestPeriod returns the length of the shortest unit that text is made of.
// Without full stops, one fragment holds many units.
func shortestPeriod(text []byte) int {
	for p := 1; p <= len(text)/2; p++ {
		if text[p] == text[0] && len(text)%p == 0 && bytes.Equal(text[p:], text[:len(text)-p]) {
			return p
		}
	}
	return len(text)
}

// cycleStart walks back from window[at] to where the second copy begins.
func cycleStart(window []byte, at, period int) int {
	i := at
	for limit := max(period, at-reachBack); i > limit && window[i-1] == window[i-1-period]; {
		i--
	}
	// The text before the first copy often ends as the unit does. That punctuation is no repeat.
	for i < at {
		switch b := window[i]; {
		case blank[b] || !utf8.RuneStart(b):
			if period == 1 && blank[b] {
				return i
			}
			i++
		case mayEnd[b]:
			end, width := endingAt(window, i)
			if end == endsNot || width >= period {
				return i
			}
			i += width
		default:
			return i
		}
	}
	return at
}
