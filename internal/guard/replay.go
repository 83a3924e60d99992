package guard

import (
	"time"
	"unicode/utf8"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
)

const replayDeltaChars = 4

// Outcome is what a live stream of a text would have come to, in code points.
type Outcome struct {
	// Trip is how much had been read at the trip. It and Onset are -1 if there was none.
	Trip, Onset int
	// Forwarded is how much the client got, and Held how much was delayed as suspect.
	Forwarded, Held int
	Fuse, Rule      string
}

// Replay passes text through an attempt, in deltas of four code points and with no clock.
func Replay(settings Settings, channel detect.Channel, text []byte) Outcome {
	return ReplayAt(settings, channel, text, 0)
}

// ReplayAt is Replay on a simulated clock.
func ReplayAt(settings Settings, channel detect.Channel, text []byte, charsPerSecond int) Outcome {
	a := New(settings, discard{})
	t := &a.tracks[channel]
	defer a.Close()
	event := dialect.Event{Kind: dialect.Content, Deltas: []dialect.Delta{{Channel: dialect.Channel(channel)}}}
	tripped := false
	for rest := text; len(rest) > 0 && !tripped; {
		size := 0
		for range replayDeltaChars {
			_, n := utf8.DecodeRune(rest[size:])
			size += n
		}
		event.Deltas[0].Text, rest = rest[:size], rest[size:]
		var now time.Duration
		if charsPerSecond > 0 {
			now = time.Duration(t.chars) * time.Second / time.Duration(charsPerSecond)
			tripped = a.Tick(now)
		}
		tripped = tripped || a.Feed(&event, now)
	}
	outcome := Outcome{Trip: -1, Onset: -1, Held: a.hold.suspectChars}
	if tripped {
		trip := a.Cut()
		outcome.Trip, outcome.Onset = utf8.RuneCount(t.text), utf8.RuneCount(t.text[:trip.Onset])
		outcome.Fuse, outcome.Rule = trip.Fuse, trip.Rule
	} else {
		a.Release()
	}
	outcome.Forwarded = utf8.RuneCount(t.text[:t.sent])
	return outcome
}

type discard struct{}

func (discard) Forward(*dialect.Event)          {}
func (discard) HoldEnded(string, time.Duration) {}
