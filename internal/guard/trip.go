package guard

import (
	"bytes"
	"unicode/utf8"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
)

// Trip describes an attempt on which a fuse blew. Offsets count bytes.
type Trip struct {
	Fuse    string
	Rule    string
	Channel dialect.Channel
	// Silent is set if the timeout came with no output flowing.
	Silent bool
	// Texts is all that was generated, by channel, and Sent how much of it was forwarded.
	Texts [3][]byte
	Sent  [3]int
	// Onset is where in the channel's text the repeating began: its end, if none did.
	Onset int

	reasoningOnset int
}

// Text returns the text of the channel that tripped.
func (t *Trip) Text() []byte { return t.Texts[t.Channel] }

// Healthy returns a channel's text without the loop.
func (t *Trip) Healthy(channel dialect.Channel) []byte {
	switch channel {
	case t.Channel:
		return t.Text()[:t.Onset]
	case dialect.Reasoning:
		return t.Texts[channel][:t.reasoningOnset]
	}
	return t.Texts[channel]
}

// FirstCopy returns where the text that the loop repeats begins, or Onset if
// that is not known.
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

// ChannelName names the channel that tripped.
func (t *Trip) ChannelName() string { return detect.Channel(t.Channel).String() }

// Dropped counts the characters that are thrown away: the loop, and whatever
// else the client did not get.
func (t *Trip) Dropped() int {
	dropped := 0
	for channel, text := range t.Texts {
		kept := t.Sent[channel]
		if dialect.Channel(channel) == t.Channel {
			kept = min(kept, t.Onset)
		}
		dropped += utf8.RuneCount(text[kept:])
	}
	return dropped
}

// Cut ends a tripped attempt. Held events from before the onset are forwarded,
// and the rest are dropped.
func (a *Attempt) Cut() *Trip {
	onset := a.describe().Onset
	a.endHold(holdDropped, func(delta *dialect.Delta) bool {
		return delta.Channel != dialect.ToolArgs &&
			(delta.Channel != a.channel || a.tracks[a.channel].sent+len(delta.Text) <= onset)
	})
	return a.describe()
}

// Overrule lets a tripped attempt run on, with only the hard cap left to trip.
func (a *Attempt) Overrule() *Trip {
	trip := a.describe()
	if a.settings = a.settings.HardCapOnly(); a.fuse == FuseHardCap {
		a.settings.HardCapChars = 0
	}
	for i := range a.tracks {
		a.tracks[i].detector, a.tracks[i].state = nil, detect.Healthy
	}
	held := a.hold.queue // has the event that tripped, unless the timer did
	a.fuse, a.hold, a.calls = "", hold{}, callHistory{}
	if held != nil {
		for i := range held.events {
			a.finished = a.finished || held.events[i].Kind == dialect.Finish
			a.forward(&held.events[i])
		}
	}
	return trip
}

func (a *Attempt) describe() *Trip {
	t := &a.tracks[a.channel]
	trip := &Trip{Fuse: a.fuse, Channel: a.channel}
	for i := range a.tracks {
		trip.Texts[i], trip.Sent[i] = a.tracks[i].text, a.tracks[i].sent
	}
	trip.Silent = a.fuse == FuseTimeout && a.now-a.lastDelta >= a.settings.ThinkingTimeout/2
	trip.Onset, trip.reasoningOnset = t.onset(), a.tracks[dialect.Reasoning].onset()
	if a.calls.looping {
		trip.Onset, trip.Rule = 0, detect.TightPeriod.String()
	} else if a.fuse == FuseLoop {
		trip.Rule = t.detector.Verdict().Rule.String()
	}
	return trip
}

// onset counts suspect text as loop: once the attempt is cut, it cannot recover.
func (t *track) onset() int {
	if t.state == detect.Healthy {
		return len(t.text)
	}
	return t.detector.Verdict().Onset
}
