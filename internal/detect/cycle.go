package detect

import (
	"bytes"
	"unicode/utf8"
)

const (
	// tightPeriod is the longest unit of a tight-period-loop, in bytes. A longer one is a gram-recycle.
	tightPeriod = 200
	// reachBack bounds the search for the start of a cycle, which keeps the work linear.
	reachBack = 512
)

// cycle follows text that equals, byte for byte, the text one period before it.
type cycle struct {
	period int // 0 while there is none
	onset  int
	level  int
}

// observe takes the next fragment, which starts at window[at].
func (c *cycle) observe(f *fragment, window []byte, at int, r *profile) {
	text := window[at : at+f.size()]
	repeats := func(period int) bool { return bytes.Equal(text, window[at-period:][:len(text)]) }
	weight := len(text)
	if f.texture == data || f.texture == stutter {
		weight = f.chars()
	}
	switch {
	case c.period > 0 && repeats(c.period):
	case f.seen > 0 && repeats(f.gap):
		c.period = f.gap
		if f.gap <= tightPeriod && f.ending <= endsClause {
			c.period = shortestPeriod(window[at-f.gap : at])
		}
		before := at - cycleStart(window, at, c.period)
		c.onset, c.level = f.start-before, 0
		weight += before * weight / len(text)
	default:
		c.period, c.level = 0, 0
		return
	}
	c.level = min(c.level+weight*r.cycle[f.texture], ceiling)
}

// closed reports whether the second copy is whole at offset end and touches the first.
// Until then the text may be only quoting itself.
func (c *cycle) closed(end int) bool { return c.period > 0 && end-c.onset >= c.period }

// evidence is the level of a closed cycle, held down until enough of the third copy has come.
func (c *cycle) evidence(end int, r *profile) int {
	return capped(c.level, end-c.onset-c.period, min(c.period, r.third))
}

func (c *cycle) rule() Rule {
	if c.period <= tightPeriod {
		return TightPeriod
	}
	return GramRecycle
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
