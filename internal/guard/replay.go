package guard

import (
	"time"
	"unicode/utf8"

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

// Replay passes text through a guard, in deltas of four code points and with the clock standing still.
func Replay(settings Settings, channel dialect.Channel, text []byte) Outcome {
	g, now := New(settings, Discard{}), time.Unix(0, 0)
	outcome := Outcome{Trip: -1, Onset: -1, Forwarded: utf8.RuneCount(text)}
	event := dialect.Event{Kind: dialect.Content, Deltas: []dialect.Delta{{Channel: channel}}}
	for rest := text; len(rest) > 0; {
		size, chars := 0, 0
		for ; chars < replayDeltaChars && size < len(rest); chars++ {
			_, n := utf8.DecodeRune(rest[size:])
			size += n
		}
		event.Deltas[0].Text, rest = rest[:size], rest[size:]
		if g.Feed(&event, now) {
			trip := g.Cut(now)
			outcome.Trip, outcome.Onset = utf8.RuneCount(trip.Text()), utf8.RuneCount(trip.Text()[:trip.Onset])
			outcome.Fuse, outcome.Rule, outcome.Forwarded = trip.Fuse, trip.Rule, outcome.Trip-trip.Withheld()
			break
		}
		if settings.Hold >= HoldSuspect && g.output.track(channel).isSuspect() {
			outcome.Held += chars
		}
	}
	return outcome
}

// Discard is a sink that keeps nothing.
type Discard struct{}

// Forward implements Sink.
func (Discard) Forward(*dialect.Event) {}
