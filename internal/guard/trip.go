package guard

import (
	"bytes"
	"unicode/utf8"

	"loopproxy/internal/dialect"
	"loopproxy/internal/receipt"
)

// Trip describes a fuse that blew. Offsets count bytes.
type Trip struct {
	Fuse, Rule string
	Channel    dialect.Channel
	// Texts is all that was generated, by channel, and Sent how much of it was forwarded.
	Texts [3][]byte
	Sent  [3]int
	// Onset is where in the channel's text the trouble began: its end, if all of it is sound.
	Onset int

	reasoningOnset int
	unsentInCalls  int // characters
}

func newTrip(b blown, o *output) *Trip {
	trip := &Trip{Fuse: b.fuse, Rule: b.rule, Channel: b.channel, reasoningOnset: o.prose[dialect.Reasoning].onset()}
	for channel := range trip.Texts {
		trip.Texts[channel] = o.track(dialect.Channel(channel)).text
	}
	trip.Onset = min(b.onset, len(trip.Text()))
	return trip
}

func (t *Trip) noteSent(o *output) {
	for channel := range t.Sent {
		t.Sent[channel] = o.track(dialect.Channel(channel)).sent
	}
	for _, c := range o.calls.all {
		t.unsentInCalls += utf8.RuneCount(c.text[c.sent:])
	}
}

// Text returns the text of the channel that tripped.
func (t *Trip) Text() []byte { return t.Texts[t.Channel] }

// Healthy returns a channel's text without the loop. Suspect reasoning counts as loop, and suspect text does not.
func (t *Trip) Healthy(channel dialect.Channel) []byte {
	switch channel {
	case t.Channel:
		return t.Text()[:t.Onset]
	case dialect.Reasoning:
		return t.Texts[channel][:t.reasoningOnset]
	}
	return t.Texts[channel]
}

// FirstCopy returns where the text that the loop repeats begins, or Onset if that is not known.
func (t *Trip) FirstCopy() int {
	const sampleBytes = 32
	sample := t.Text()[t.Onset:min(len(t.Text()), t.Onset+sampleBytes)]
	if len(sample) == sampleBytes {
		if at := bytes.LastIndex(t.Text()[:t.Onset+sampleBytes-1], sample); at >= 0 {
			return at
		}
	}
	return t.Onset
}

// IsFinished reports whether the response had come to its end, so that it could go through as it is.
func (t *Trip) IsFinished() bool {
	return t.Fuse == receipt.FuseEmpty || t.Fuse == receipt.FuseLeakedCall
}

// Shown returns how much of the reasoning or the text a client that streams has after the cut,
// which includes all that was healthy.
func (t *Trip) Shown(channel dialect.Channel) int {
	return max(t.Sent[channel], len(t.Healthy(channel)))
}

// Withheld counts the characters that a client which streams never gets.
func (t *Trip) Withheld() int {
	return t.unsentInCalls + utf8.RuneCount(t.Texts[dialect.Reasoning][t.Shown(dialect.Reasoning):]) +
		utf8.RuneCount(t.Texts[dialect.Text][t.Shown(dialect.Text):])
}

// Record returns the trip as a receipt has it.
func (t *Trip) Record(action string) receipt.Trip {
	record := receipt.Trip{Fuse: t.Fuse, Rule: t.Rule, Channel: t.Channel, Action: action, Onset: utf8.RuneCount(t.Text()[:t.Onset])}
	for channel, text := range t.Texts {
		record.Texts[channel] = string(text)
	}
	return record
}
