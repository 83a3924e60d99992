// Package guard watches one attempt: it runs the fuses, holds back what is suspect or could not be
// taken back, and says when to cut. It has no clock and does no I/O.
package guard

import (
	"slices"
	"time"

	"loopproxy/internal/deadline"
	"loopproxy/internal/dialect"
	"loopproxy/internal/receipt"
)

// Sink takes what the guard lets through.
type Sink interface{ Forward(*dialect.Event) }

// Guard watches one upstream response. Feed, Tick and End report whether it is to be cut: then
// cancel the upstream, and call Cut.
type Guard struct {
	settings Settings
	sink     Sink
	output   output
	hold     hold
	thinking thinkingClock

	tripped  blown
	observed []*Trip
	// gaveWay is set once the guard has run out of room, and forgetful once it keeps no text either.
	gaveWay, forgetful bool
}

// New begins to guard a response.
func New(settings Settings, sink Sink) *Guard { return &Guard{settings: settings, sink: sink} }

// Feed takes the next event.
func (g *Guard) Feed(event *dialect.Event, now time.Time) (cut bool) {
	o, s := &g.output, &g.settings
	hadCall := o.hasCall()
	for i := range event.Deltas {
		t := o.read(&event.Deltas[i], s)
		if o.last == dialect.Reasoning {
			g.thinking.follow(t, s, now)
		}
		cut = cut || g.blow(checkDelta(o, t, g.thinking.idle, s))
	}
	o.follow(event)
	if cut = cut || event.Kind == dialect.End && g.End(now); cut {
		if s.Hold == HoldNothing && event.Kind == dialect.End {
			g.forward(event) // a body that is put together may yet be wanted
		}
		return true
	}
	if !hadCall && o.hasCall() {
		g.release(now)
		g.hold.graceUntil = now.Add(callGrace)
	}
	if event.Kind == dialect.Failure {
		g.Accept(now)
	}
	g.route(event, now)
	return false
}

func (g *Guard) route(event *dialect.Event, now time.Time) {
	if g.hold.follow(&g.output, &g.settings, now); !g.hold.mustWait(&g.output, &g.settings) {
		g.release(now)
		g.forward(event)
	} else if g.hold.add(event, now); over(g.hold.queue.bytes(), g.settings.HoldMaxBytes) {
		g.overflow(now)
	}
	if g.forgetful {
		g.output.forget()
	}
}

// overflow lets out what is held. If that is a call, it can no longer be cut for a loop.
func (g *Guard) overflow(now time.Time) {
	g.hold.spent, g.hold.suspectUntil = true, time.Time{}
	if g.release(now); g.output.hasCall() || g.output.mayLeak() {
		g.gaveWay = true
		g.Accept(now)
	}
}

// blow reports whether a fuse cuts. One that only observes is noted, once.
func (g *Guard) blow(b blown) (cut bool) {
	switch {
	case b.action == Cut:
		g.tripped = b
		return true
	case b.action == Ignore:
		return false
	case b.fuse == receipt.FuseStall:
		g.settings.Stall = Ignore
	case b.fuse == receipt.FuseHardCap:
		g.settings.HardCap = Ignore
	default:
		g.settings.Loops, g.settings.EmptyAnswer, g.settings.LeakedCall = Ignore, Ignore, Ignore
	}
	g.observed = append(g.observed, newTrip(b, &g.output))
	return false
}

// Deadline returns when Tick has something to do, if the upstream stays quiet.
func (g *Guard) Deadline(quietSince time.Time) time.Time {
	return deadline.Earliest(g.hold.deadline(), deadline.After(quietSince, stallTimeout(&g.output, &g.settings)))
}

// Tick lets time pass.
func (g *Guard) Tick(now, quietSince time.Time) (cut bool) {
	o, s := &g.output, &g.settings
	if deadline.Due(deadline.After(quietSince, stallTimeout(o, s)), now) && g.blow(stalled(o, s)) {
		return true
	}
	if deadline.Due(g.hold.finishUntil, now) {
		return g.End(now)
	}
	if g.hold.follow(o, s, now); !g.hold.mustWait(o, s) {
		g.release(now)
	}
	return false
}

// End judges a response that is over, and accepts it unless it is to be cut.
func (g *Guard) End(now time.Time) (cut bool) {
	if cut = g.blow(checkEnd(&g.output, &g.settings)); !cut {
		g.Accept(now)
	}
	return cut
}

// Accept lets out all that is held. From then on, only the hard cap can cut.
func (g *Guard) Accept(now time.Time) {
	g.settings = g.settings.HardCapOnly()
	g.release(now)
	g.hold = hold{records: g.hold.records}
}

// GiveWay accepts the response, and keeps nothing of it from now on.
func (g *Guard) GiveWay(now time.Time) {
	g.Accept(now)
	g.gaveWay, g.forgetful = true, true
	g.output.forget()
}

// Cut ends a response on which a fuse has blown. Of the held events, those ahead of the trouble go out.
func (g *Guard) Cut(now time.Time) *Trip {
	trip := newTrip(g.tripped, &g.output)
	g.drop(now, func(delta dialect.Delta) bool {
		return delta.Channel == dialect.ToolArgs || g.output.prose[delta.Channel].sent+len(delta.Text) > len(trip.Healthy(delta.Channel))
	})
	trip.noteSent(&g.output)
	return trip
}

// Abandon ends a response that has failed. What is held ahead of any call goes out.
func (g *Guard) Abandon(now time.Time) {
	g.drop(now, func(delta dialect.Delta) bool { return delta.Channel == dialect.ToolArgs })
}

// drop forwards the held events up to the first that finishes or has a delta that is barred.
func (g *Guard) drop(now time.Time, barred func(dialect.Delta) bool) {
	if g.hold.queue.isEmpty() {
		return
	}
	held := g.hold.end(receipt.HoldDropped, now)
	for event := range held.events() {
		if event.Kind == dialect.Finish && !g.output.hasty || slices.ContainsFunc(event.Deltas, barred) {
			return
		}
		g.forward(event)
	}
}

func (g *Guard) release(now time.Time) {
	if !g.hold.queue.isEmpty() {
		held := g.hold.end(receipt.HoldReleased, now)
		for event := range held.events() {
			g.forward(event)
		}
	}
}

func (g *Guard) forward(event *dialect.Event) {
	g.output.forwarded(event)
	g.sink.Forward(event)
}

// HoldingSince returns when the present hold began, or zero.
func (g *Guard) HoldingSince() time.Time { return g.hold.since }

// Bytes returns the memory that the guard keeps.
func (g *Guard) Bytes() int { return g.output.bytes() + g.hold.queue.bytes() }
