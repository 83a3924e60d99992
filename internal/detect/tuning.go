package detect

// Tuning holds the numbers that verdicts were tuned on. The command in ./fit checks them against
// a corpus, and a test fails if any is doubled or halved. All are whole numbers, so that every
// machine reaches the same verdict.
type Tuning struct {
	// Allowances in bytes, by shape and channel.
	ChatterInReasoning, ChatterInText, ChatterInArguments int
	PhraseInReasoning, PhraseInText, PhraseInArguments    int
	// Allowances in characters. Records is for text and arguments, and Asked for what the request calls for.
	RecordsInReasoning, DataInReasoning, Records, Asked int

	// Laps is how often a cycle may come again, outside reasoning, before its allowance begins.
	Laps int
	// FloodUnit is the longest period, in bytes, at which marks are a flood and not a grid.
	FloodUnit int
	// SentenceWorth is the bytes that a returning sentence counts for beyond its own, so that "Go." counts.
	SentenceWorth int
	// The share of its own size that a fragment cancels when it is new, and when it comes for the second time.
	NewsPercent, RedraftPercent int
	// PoolPercent scales the allowances in bytes where there is no exact period. The fit prefers 225,
	// which delays the cuts in reasoning and saves no false cut.
	PoolPercent int
	// TinyFragment is the bytes up to which a sentence is a filler, and a pool is named for characters.
	TinyFragment int
	// Fillers is by how many they must outnumber the other sentences.
	Fillers int
	// The least allowances, in bytes, of text with few new word triples.
	Drift, DriftInReasoning int
	// TripleWorth is the bytes of drift that one new triple cancels.
	TripleWorth int
	// Drafts is how often a fragment may come before it counts as drift.
	Drafts int
	// TokenWorth is the bytes that a control token counts for.
	TokenWorth int
	// Recovery is the fall from its peak, in bytes, at which evidence is dropped altogether.
	Recovery int

	// Bytes of evidence from which text is Suspect: in a second copy of chatter, in a third copy,
	// and in a loop with no period. Drift is Suspect from a share of its allowance.
	HoldEcho, HoldCycle, HoldPool, HoldDriftPercent int
	// Stall is the bytes of evidence from which chatter is no progress.
	Stall int

	// LongLine is the bytes after which a line is running text, whatever it began as.
	LongLine int
	// LettersPerSymbol is the fewest letters that words have for each digit or symbol.
	LettersPerSymbol int
	// ShapePercent is the share of a run that gives it the more patient shape.
	ShapePercent int
	// QuotePercent is the share of its word triples that a request must hold to quote a text.
	QuotePercent int
	// Miscount is the factor by which an answer may exceed a count of lines or items.
	Miscount int
}

// DefaultTuning returns the numbers that a Detector uses unless its Options name others.
func DefaultTuning() Tuning { return defaultTuning }

var defaultTuning = Tuning{
	ChatterInReasoning: 300, ChatterInText: 960, ChatterInArguments: 3000,
	PhraseInReasoning: 1000, PhraseInText: 2400, PhraseInArguments: 8000,
	RecordsInReasoning: 2800, DataInReasoning: 8000, Records: 12000, Asked: 32000,

	Laps: 3, FloodUnit: 6,
	SentenceWorth: 20, NewsPercent: 150, RedraftPercent: 25, PoolPercent: 150, TinyFragment: 10, Fillers: 200,
	Drift: 6000, DriftInReasoning: 5000, TripleWorth: 24, Drafts: 2,
	TokenWorth: 40, Recovery: 1000,

	HoldEcho: 120, HoldCycle: 60, HoldPool: 150, HoldDriftPercent: 12, Stall: 6000,

	LongLine: 400, LettersPerSymbol: 3, ShapePercent: 33, QuotePercent: 50, Miscount: 2,
}

// allowance is the repetition of one shape that a channel may hold.
func (t *Tuning) allowance(channel Channel, s shape) extent {
	switch s {
	case chatter:
		return extent{bytes: [...]int{t.ChatterInReasoning, t.ChatterInText, t.ChatterInArguments}[channel]}
	case phrase:
		return extent{bytes: [...]int{t.PhraseInReasoning, t.PhraseInText, t.PhraseInArguments}[channel]}
	case records:
		return extent{chars: [...]int{t.RecordsInReasoning, t.Records, t.Records}[channel]}
	}
	// A file of data is as good as asked for.
	return extent{chars: [...]int{t.DataInReasoning, t.Records, t.Asked}[channel]}
}
