package detect

import "math/bits"

// gauges holds the evidence for loops that have no exact period.
type gauges struct {
	pool    gauge // a few sentences, again and again, close together
	drift   gauge // long stretches with hardly a new sentence
	counter gauge // the same words with other numbers
	sparse  gauge // tiny sentences that outnumber the rest
	scatter gauge // a few wide characters in any order, with no end of line or sentence
	leak    gauge // control tokens with little between them

	recycling  bool   // the last fragment was prose that had been seen nearby
	unbroken   int    // bytes of wide characters since the last end of a line or sentence
	alphabet   uint64 // a bit for each of those characters
	lastChange int    // where a known fragment last came with other numbers
	lastNew    int    // where the last new fragment of some length ended
	templated  int    // returning fragments in a row that had one since their last sighting
}

// The weight of a fragment by its earlier sightings, in eighths. A second sighting is worth
// nothing and a third little, because that is what redrafting looks like.
var (
	poolWeight  = [maxCount + 1]int{0, 0, 4, 8, 8, 8, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10}
	driftWeight = [maxCount + 1]int{0, 0, 0, 2, 4, 4, 4, 4, 8, 8, 8, 8, 8, 8, 8, 8}
)

const (
	// sentenceWeight is what being a sentence adds to a fragment's bytes, so that "Go." counts.
	sentenceWeight = 24
	// counterStride is the most bytes between two steps of a counter.
	counterStride = 512
	// A template says the same few things about one new case after another. Its round is at most
	// templateRound bytes, and it is believed after templateFragments.
	templateRound, templateFragments = 384, 8
	shortestNews                     = 8
)

func (g *gauges) observe(f *fragment, text []byte, r *profile) {
	g.recycle(f, r)
	g.count(f, r)
	g.collapse(f, text, r)

	const longestFiller = 12
	if f.texture == prose && f.ending == endsSentence && f.seen >= 4 && f.length <= longestFiller {
		g.sparse.add(r.fillers, f)
	} else {
		g.sparse.add(-r.fillers*(1+f.size()/32), f)
	}

	const tagWorth = 16 // bytes of other text that cancel one control token
	if f.tag > 0 && (f.seen > 0 || g.leak.level > 0) {
		g.leak.add(r.tags/tagWorth*(tagWorth+f.tag-f.length), f)
	} else {
		g.leak.add(-r.tags/tagWorth*f.size(), f)
	}
}

func (g *gauges) recycle(f *fragment, r *profile) {
	size := f.size()
	if f.seen == 0 {
		g.pool.add(-2*r.pool*(size+sentenceWeight), f)
		g.drift.add(-r.drift*max(size, 16)/2, f)
		if g.recycling = false; f.length >= shortestNews {
			g.lastNew = f.end
		}
		return
	}
	share := recycleShare(f, r)
	if g.templated++; f.gap > templateRound || f.start-f.gap >= g.lastNew {
		g.templated = 0
	}
	inTemplate := g.templated >= templateFragments
	if f.gap > 2*nearby || inTemplate {
		g.drift.add(r.drift*size/1024*share*driftWeight[f.seen], f)
	} else {
		g.drift.add(r.drift*size/512*share*driftWeight[f.seen], f)
	}
	if inTemplate {
		share /= 8
	}
	// A verdict such as "No." after each new case is healthy, so it earns no more than its bytes.
	if g.recycling && f.ending == endsSentence {
		size += sentenceWeight
	}
	g.pool.add(r.pool*size/512*share*poolWeight[f.streak], f)
	g.recycling = f.streak > 0 && f.wordy && (f.texture <= listItem || f.ending == endsSentence)
}

// recycleShare is what a returning fragment says, in 64ths of what a sentence does.
// Worked steps, such as the moves of a puzzle, return often and hold numbers.
func recycleShare(f *fragment, r *profile) int {
	share := 8
	switch {
	case !f.wordy && (f.inCode || f.digits > 0 || f.length > 16 || f.letters < 2 || f.letters*4 < f.length*3):
		return 0
	case !f.wordy: // a bare word on a line of its own
		share = 1
	case f.inCode && f.ending == endsSentence && f.digits == 0: // the model may have left a fence open
		return 16
	case f.texture != prose:
		share = r.listShare
	}
	if f.inCode || f.digits > 0 {
		return share
	}
	return share * 8
}

// count weighs words against numbers and symbols: in a log or a table the numbers are the
// content, and in a loop they are one counter in a sentence.
func (g *gauges) count(f *fragment, r *profile) {
	if f.maskedSeen > 0 && f.seen == 0 {
		g.lastChange = f.end
	}
	if f.maskedSeen == 0 || f.start-g.lastChange > counterStride {
		g.counter.add(-4*r.counter*max(f.size(), 16), f)
		return
	}
	worth := f.letters - 2*(f.digits+f.symbols)
	if f.seen == 0 {
		worth -= 6 * f.numbers
	} else {
		worth -= 6 * max(0, f.numbers-2)
	}
	switch {
	case worth <= 0:
	case f.maskedSeen < 4, !f.wordy && (f.inCode || f.joins == 0):
		worth = 0
	case f.inCode:
		worth /= 4
	}
	g.counter.add(r.counter*worth, f)
}

// collapse catches emoji or a few Han characters in random order, where no fragment returns. It leaves
// ASCII alone: a gene or a bitmap is as poor in letters.
func (g *gauges) collapse(f *fragment, text []byte, r *profile) {
	const longestSentence, fewCharacters = 512, 20
	if f.ending > endsClause || f.inCode || f.trailing*3 < f.length || f.digits > 0 || bits.OnesCount64(g.alphabet) > fewCharacters {
		g.unbroken, g.alphabet, g.scatter.level = 0, 0, 0
		return
	}
	if g.unbroken += len(text); g.unbroken > longestSentence {
		g.alphabet |= alphabetOf(text)
		g.scatter.add(r.scatter*f.chars(), f)
	}
}

// continuesScatter reports whether text has no character beyond those that collapse has noted.
func (g *gauges) continuesScatter(text []byte) bool { return alphabetOf(text)&^g.alphabet == 0 }

func alphabetOf(text []byte) (set uint64) {
	for _, c := range string(text) {
		set |= 1 << (uint32(c) * 0x9E3779B1 >> 26)
	}
	return set
}
