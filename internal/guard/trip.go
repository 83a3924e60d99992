package guard

import (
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
}

// Text returns the text of the channel that tripped.
func (t *Trip) Text() []byte { return t.Texts[t.Channel] }

// Healthy returns a channel's text without the loop.
func (t *Trip) Healthy(channel dialect.Channel) []byte {
	if channel == t.Channel {
		return t.Text()[:t.Onset]
	}
	return t.Texts[channel]
}

// ChannelName names the channel that tripped.
func (t *Trip) ChannelName() string { return detect.Channel(t.Channel).String() }

// Dropped counts the characters that are thrown away: the loop, and whatever
// else the client did not get.
func (t *Trip) Dropped() int {
	dropped := 0
	for channel, text := range t.Texts {
		dropped += utf8.RuneCount(text[min(t.Sent[channel], len(t.Healthy(dialect.Channel(channel)))):])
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
	a.fuse, a.hold = "", hold{}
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
	trip := &Trip{Fuse: a.fuse, Channel: a.channel, Onset: len(t.text)}
	for i := range a.tracks {
		trip.Texts[i], trip.Sent[i] = a.tracks[i].text, a.tracks[i].sent
	}
	trip.Silent = a.fuse == FuseTimeout && a.now-a.lastDelta >= a.settings.ThinkingTimeout/2
	if a.fuse == FuseLoop || a.fuse == FuseTimeout && !trip.Silent && t.state == detect.Suspect {
		trip.Onset = t.detector.Verdict().Onset
	}
	if a.fuse == FuseLoop {
		trip.Rule = t.detector.Verdict().Rule.String()
	}
	return trip
}
