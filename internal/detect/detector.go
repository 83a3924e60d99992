// Package detect tells a model's repetition loop from healthy text.
//
// Text is cut into fragments at its own punctuation. Each gets a shape and is looked up among the recent
// ones, and a few signals gather evidence from that. One decision then sets each signal's evidence against
// the allowance for its shape, which the request may raise. The work is linear, the memory is bounded, and
// the verdict after any byte is the same on every machine and however the text was split.
// docs/detection.md has the rules and their figures.
package detect

// MaxPromptBytes is the most of a prompt that is read. A longer one loses its middle.
const MaxPromptBytes = 64 << 10

// Options tunes a Detector. The zero value is the default.
type Options struct {
	Sensitivity Sensitivity
	// Disabled holds the rules that are switched off, by Channel.
	Disabled [3]RuleSet
	// UnitRepeats makes any unit of 4 to 40 characters a tight-period-loop once it has come this
	// many times running, in reasoning and text. Less than 2 is off.
	UnitRepeats int
	// Prompt, if not nil, returns the request's recent user text, latest last. A Detector calls it
	// at most once, and only when the text repeats. What it returns can only add patience.
	Prompt func() []byte
	// Tuning, if not nil, replaces the default numbers. It is for fitting them.
	Tuning *Tuning
}

// Verdict is the detector's finding. Rule and Onset are zero while the text is Healthy.
type Verdict struct {
	State State
	Rule  Rule
	// Onset is where the repeating began, after the first copy: a byte offset in all text
	// written, on a code point boundary.
	Onset int
}

// Detector watches one channel of one response. It is not safe for concurrent use.
type Detector struct {
	channel Channel
	opts    Options
	request *request // nil until it is needed

	reader  reader
	signals []signal
	cycle   *cycle    // one of the signals
	unit    *unitRule // nil unless Options asks for it
	decision
}

// New returns a Detector that has seen no text.
func New(channel Channel, opts Options) *Detector {
	if opts.Tuning == nil {
		opts.Tuning = &defaultTuning
	}
	d := &Detector{channel: channel, opts: opts}
	d.Reset()
	return d
}

// Reset forgets all text and keeps the channel and options.
func (d *Detector) Reset() {
	d.reader, d.cycle, d.decision = reader{channel: d.channel, tuning: d.opts.Tuning, sensitivity: d.opts.Sensitivity}, &cycle{}, decision{}
	counting := &counter{}
	// Of two signals in the same state, the first names the verdict.
	d.signals = []signal{&leak{}, d.cycle, &pool{counter: counting}, counting, &filler{}, &salad{}, &drift{counter: counting}}
	if d.opts.UnitRepeats > 1 && d.channel != ToolArgs && !d.opts.Disabled[d.channel].Has(TightPeriod) {
		d.unit = &unitRule{repeats: d.opts.UnitRepeats}
	}
}

// Write takes the next piece of text and returns the state after it. The text is UTF-8 that may
// be invalid or split anywhere. After a Loop, text is ignored.
func (d *Detector) Write(text []byte) State {
	if d.verdict.State == Loop {
		return Loop
	}
	if d.unit == nil && d.reader.takePlain(text) {
		return d.verdict.State
	}
	text, unitOnset := d.takeUnits(text)
	for len(text) > 0 && d.verdict.State != Loop {
		text = d.reader.fill(text)
		d.scan()
	}
	d.cutUnit(unitOnset)
	return d.verdict.State
}

// Verdict returns the finding on the text so far.
func (d *Detector) Verdict() Verdict { return d.verdict }

// Progressing is false only while the text has clearly brought nothing new for a long stretch.
func (d *Detector) Progressing() bool { return d.verdict.State != Loop && !d.stalled }

// scan judges each whole fragment in the window, and stops at a Loop.
func (d *Detector) scan() {
	for d.verdict.State != Loop && d.advance() {
		d.decide()
	}
}

// advance shows the signals the next fragment, if the window holds a whole one.
func (d *Detector) advance() bool {
	if !d.reader.next() {
		return false
	}
	for _, s := range d.signals {
		s.observe(&d.reader)
	}
	return true
}
