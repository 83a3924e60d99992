package main

import (
	"unicode/utf8"

	"loopproxy/internal/detect"
)

const deltaChars = 4

// An outcome is what a stream of one sample comes to, in characters.
type outcome struct {
	*sample
	trip            int // or -1
	forwarded, held int
	chars           int // that were read
	rule            detect.Rule
	stalled         bool // the detector once said that the text was not progressing
}

// replay holds what is suspect, and at a cut forwards what was held from before the onset.
func replay(s *sample, opts detect.Options) outcome {
	opts.Prompt = func() []byte { return []byte(s.Prompt) }
	d, o := detect.New(s.channel, opts), outcome{sample: s, trip: -1}
	for at := 0; at < len(s.text); {
		start, chars := at, 0
		for ; chars < deltaChars && at < len(s.text); chars++ {
			_, size := utf8.DecodeRune(s.text[at:])
			at += size
		}
		o.chars += chars
		switch d.Write(s.text[start:at]) {
		case detect.Healthy:
			o.forwarded = o.chars
		case detect.Suspect:
			o.held += chars
			o.stalled = o.stalled || !d.Progressing()
		case detect.Loop:
			onset := utf8.RuneCount(s.text[:d.Verdict().Onset])
			o.trip, o.rule, o.forwarded = o.chars, d.Verdict().Rule, max(o.forwarded, onset-onset%deltaChars)
			return o
		}
	}
	o.forwarded = o.chars
	return o
}

func replayAll(samples []*sample, opts detect.Options) []outcome {
	outcomes := make([]outcome, len(samples))
	for i, s := range samples {
		outcomes[i] = replay(s, opts)
	}
	return outcomes
}

// cut is how far past its onset a loop was cut.
func (o *outcome) cut() int {
	if o.trip < 0 {
		return runOn
	}
	return max(0, o.trip-o.Onset)
}

func (o *outcome) leak() int { return max(0, o.forwarded-o.Onset) }

// lost is the healthy text before a loop that did not reach the client.
func (o *outcome) lost() int {
	onset := o.Onset
	if o.EarlierRepeat != nil {
		onset = min(onset, *o.EarlierRepeat)
	}
	return max(0, onset-o.forwarded)
}

// fault names what is wrong with the outcome, if anything is.
func (o *outcome) fault() string {
	switch {
	case !o.isLoop() && o.trip >= 0:
		return "false cut"
	case !o.isLoop() && o.stalled:
		return "false stall"
	case o.isLoop() && o.trip < 0:
		return "missed"
	case o.By > 0 && o.cut() > o.By:
		return "late"
	}
	return ""
}
