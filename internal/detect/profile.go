package detect

// Evidence is a whole number, so that every machine reaches the same verdict.
// A rule trips at full, times the factor of the sensitivity.
const (
	full = 1 << 24
	// ceiling keeps the evidence of a disabled rule from growing without end.
	ceiling = 4 * full
)

// profile holds the bytes of repetition that make a loop in one channel.
type profile struct {
	// cycle is for an exact period, by texture. Data and stutter count characters, not bytes.
	cycle [textures]int
	// third is how much of its third copy a long period must also show.
	third int
	// pool is for sentences that return within nearby bytes, and drift for those that return at all.
	pool, drift int
	// listShare is the weight of a list item in these two, in eighths of a sentence's.
	listShare int
	// counter counts the letters of lines that differ only in their numbers.
	counter int
	// scatter counts characters from a tiny alphabet.
	scatter int
	// fillers and tags count fragments, not bytes.
	fillers, tags int
}

var profiles = [...]profile{
	Reasoning: {
		cycle: [textures]int{prose: 350, stutter: 400, listItem: 350, filler: 1100, code: 1200, marks: 1200, padding: 2300, data: 8000},
		third: 200, pool: 450, drift: 1250, listShare: 8, counter: 1200, scatter: 2000, fillers: 200, tags: 28,
	},
	Text: {
		cycle: [textures]int{prose: 1000, stutter: 2100, listItem: 2400, filler: 1100, code: 2000, marks: 2100, padding: 8000, data: 10000},
		third: 400, pool: 1500, drift: 3500, listShare: 4, counter: 1500, scatter: 4000, fillers: 200, tags: 28,
	},
	ToolArgs: {
		cycle: [textures]int{prose: 8000, stutter: 32000, listItem: 8000, filler: 8000, code: 10000, marks: 32000, padding: 64000, data: 64000},
		third: 4000, pool: 6000, drift: 80000, listShare: 4, counter: 100000, scatter: 32000, fillers: 1600, tags: 800,
	},
}

// rates is a profile turned into the evidence that one byte or fragment adds.
var rates = func() (rates [len(profiles)]profile) {
	for channel, p := range profiles {
		r := profile{
			third: p.third, listShare: p.listShare,
			pool: full / p.pool, drift: full / p.drift, counter: full / p.counter,
			scatter: full / p.scatter, fillers: full / p.fillers, tags: full / p.tags,
		}
		for t, need := range p.cycle {
			r.cycle[t] = full / need
		}
		rates[channel] = r
	}
	return rates
}()

// scale returns n at the sensitivity: Low needs twice the evidence and High two thirds.
func (s Sensitivity) scale(n int) int {
	switch {
	case s < Normal:
		return n * 2
	case s > Normal:
		return n * 2 / 3
	}
	return n
}
