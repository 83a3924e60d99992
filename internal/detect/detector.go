// Package detect tells a model's repetition loop from healthy text.
//
// Text is cut into fragments at its own punctuation, and each fragment is looked up among the
// recent ones. One signal follows exact periods, and six gauges gather evidence of looser
// repetition. The work is linear, the memory is bounded, and the verdict after any byte is the same
// on every machine and however the text was split. docs/detection.md has the rules and their figures.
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
	channel  Channel
	disabled RuleSet
	rates    *profile
	enough   int // the evidence for a Loop

	reader
	cycle  cycle
	gauges gauges
	unit   *unitRule // nil unless Options asks for it

	verdict Verdict
	exact   bool // the verdict rests on the cycle
	doubted int  // characters since the text was last reported Healthy
}

// New returns a Detector that has seen no text.
func New(channel Channel, opts Options) *Detector {
	d := new(Detector)
	d.configure(channel, opts)
	return d
}

func (d *Detector) configure(channel Channel, opts Options) {
	d.channel, d.disabled, d.rates = channel, opts.Disabled[channel], &rates[channel]
	d.enough = opts.Sensitivity.scale(full)
	if opts.UnitRepeats > 1 && channel != ToolArgs && !d.disabled.Has(TightPeriod) {
		d.unit = &unitRule{repeats: opts.UnitRepeats}
	}
	d.Reset()
}

// Reset forgets all text and keeps the channel and options.
func (d *Detector) Reset() {
	d.reset()
	d.cycle, d.gauges, d.verdict, d.doubted = cycle{}, gauges{}, Verdict{}, 0
	if d.unit != nil {
		*d.unit = unitRule{repeats: d.unit.repeats}
	}
}

// Write takes the next piece of text and returns the state after it. The text is UTF-8 that may
// be invalid or split anywhere. After a Loop, text is ignored.
func (d *Detector) Write(text []byte) State {
	const shortDelta = 16
	if d.verdict.State == Loop {
		return Loop
	}
	if d.unit != nil || len(text) > min(shortDelta, cap(d.window)-len(d.window)) {
		d.writeLong(text)
	} else if d.absorb(text) {
		d.scan()
	}
	return d.verdict.State
}

func (d *Detector) writeLong(text []byte) {
	unitOnset := -1
	if d.unit != nil {
		var taken int
		taken, unitOnset = d.unit.write(text)
		text = text[:taken]
	}
	for len(text) > 0 && d.verdict.State != Loop {
		text = d.fill(text)
		d.scan()
	}
	if unitOnset >= 0 && d.verdict.State != Loop {
		d.verdict = Verdict{Loop, TightPeriod, unitOnset}
	}
}

// Verdict returns the finding on the text so far.
func (d *Detector) Verdict() Verdict { return d.verdict }

// Progressing is false only while the text has clearly brought nothing new for a long stretch.
func (d *Detector) Progressing() bool { return d.verdict.State == Healthy }

// scan judges each whole fragment in the window, and stops at a Loop.
func (d *Detector) scan() {
	for d.verdict.State != Loop && d.next() {
		f := &d.fragment
		at := d.at - f.size()
		d.cycle.observe(f, d.window, at, d.rates)
		d.gauges.observe(f, d.window[at:d.at], d.rates)
		d.judge()
		d.limitDoubt()
	}
}
