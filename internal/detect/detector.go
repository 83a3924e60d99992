// Package detect tells a model's repetition loop from healthy text.
package detect

import "unicode/utf8"

// Options tunes a Detector. The zero value is the default.
type Options struct {
	Sensitivity Sensitivity
	// Disabled holds the rules that are switched off, by Channel.
	Disabled [3]RuleSet
	// UnitRepeats trips on any unit of 4 to 40 characters that many times running. 0 is off.
	UnitRepeats int
}

// Verdict is the detector's finding. Rule and Onset are zero while the text is Healthy.
type Verdict struct {
	State State
	Rule  Rule
	// Onset is the byte offset, in all text written, at which the first repeat starts.
	Onset int
}

// Detector watches one channel of one response.
type Detector struct {
	need, pos, period, run int
	off                    bool
	gram                   uint64
	verdict                Verdict
	last                   [1024]int32
	ring                   [4096]byte
}

// New returns a Detector that has seen no text.
func New(channel Channel, opts Options) *Detector {
	return &Detector{need: [...]int{500, 1100, 8000}[channel], off: opts.Disabled[channel].Has(TightPeriod)}
}

// Write takes the next piece of text and returns the state after it.
func (d *Detector) Write(text []byte) State {
	for _, b := range text {
		if d.verdict.State == Loop || d.off {
			break
		}
		d.gram = d.gram<<8 | uint64(b)
		slot := &d.last[d.gram*0x9E3779B97F4A7C15>>54]
		if d.period > 0 && d.ring[(d.pos-d.period)&4095] == b {
			d.run++
		} else {
			d.period, d.run, d.verdict = min(d.pos-int(*slot), 2048), 0, Verdict{}
		}
		*slot, d.ring[d.pos&4095] = int32(d.pos), b
		d.pos++
		if d.run == 100 {
			at := d.pos - d.run
			for at > d.period && d.pos-at < 1024 && d.ring[(at-1)&4095] == d.ring[(at-1-d.period)&4095] {
				at--
			}
			for at < d.pos && !utf8.RuneStart(d.ring[at&4095]) {
				at++
			}
			d.verdict = Verdict{Suspect, TightPeriod, at}
		}
		if d.run >= max(d.need, 3*d.period) {
			d.verdict.State = Loop
		}
	}
	return d.verdict.State
}

// Verdict returns the finding on the text so far.
func (d *Detector) Verdict() Verdict { return d.verdict }

// Reset forgets all text and keeps the channel and options.
func (d *Detector) Reset() { *d = Detector{need: d.need, off: d.off} }

// Span is a loop in a text, in bytes.
type Span struct {
	Start, End int
	Rule       Rule
}

// Find returns every loop in text, from its onset to where it ended.
func Find(channel Channel, text []byte) []Span {
	var spans []Span
	d := New(channel, Options{})
	for at := 0; d.Write(text[at:]) == Loop; d.Reset() {
		end := at + d.pos
		for end < len(text) && text[end] == text[end-d.period] {
			end++
		}
		for end < len(text) && end > at+d.pos-3 && !utf8.RuneStart(text[end]) {
			end--
		}
		spans = append(spans, Span{at + d.verdict.Onset, end, d.verdict.Rule})
		at = end
	}
	return spans
}
