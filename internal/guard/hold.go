package guard

import (
	"time"

	"loopproxy/internal/dialect"
)

// How a hold ends.
const (
	holdReleased = "released"
	holdExpired  = "expired"
	holdDropped  = "dropped"
)

// hold is the queue of events that the client does not have yet.
type hold struct {
	events []dialect.Event
	bytes  int
	since  time.Duration
	// hasCall keeps the queue until the attempt ends, so that a cut leaves no half call.
	hasCall bool
	suspect bool
	// spent is set from an expiry until the text is healthy again.
	spent bool
	// suspectChars counts all that was ever delayed for being suspect.
	suspectChars int

	// Events point into a buffer that is reused, so they are copied, in bulk.
	space  []byte
	deltas []dialect.Delta
}

func (h *hold) add(event *dialect.Event, now time.Duration, isCall bool) {
	if len(h.events) == 0 {
		h.since = now
	}
	kept := *event
	kept.Raw = h.keep(event.Raw)
	if len(event.Deltas) > cap(h.deltas)-len(h.deltas) {
		h.deltas = make([]dialect.Delta, 0, len(event.Deltas)+min(len(h.events)+8, 256))
	}
	first := len(h.deltas)
	for _, delta := range event.Deltas {
		delta.Text = h.keep(delta.Text)
		h.deltas = append(h.deltas, delta)
	}
	kept.Deltas = h.deltas[first:len(h.deltas):len(h.deltas)]
	const bookkeeping = 128 // so that empty events count too
	h.events, h.bytes, h.hasCall = append(h.events, kept), h.bytes+bookkeeping, h.hasCall || isCall
}

func (h *hold) keep(b []byte) []byte {
	if len(b) > cap(h.space)-len(h.space) {
		h.space = make([]byte, 0, len(b)+min(h.bytes+2<<10, 64<<10))
	}
	h.space, h.bytes = append(h.space, b...), h.bytes+len(b)
	return h.space[len(h.space)-len(b) : len(h.space) : len(h.space)]
}

// route forwards or queues an event that has tripped nothing.
func (a *Attempt) route(event *dialect.Event, suspect, isCall bool) {
	h := &a.hold
	h.suspect, h.spent = suspect, h.spent && suspect
	holdsSuspect := suspect && !h.spent
	if len(h.events) > 0 && !h.hasCall && (isCall || !holdsSuspect) {
		a.Release()
	}
	if a.settings.HoldMax == 0 || a.call.anyOut || !h.hasCall && !isCall && !holdsSuspect {
		a.forward(event)
		return
	}
	h.add(event, a.now, isCall)
	if suspect {
		for _, delta := range event.Deltas {
			chars, _ := count(delta.Text)
			h.suspectChars += chars
		}
	}
	if over(h.bytes, a.settings.HoldMaxBytes) {
		a.expire()
	}
}

// HoldingSince returns when the present hold began, or Never.
func (a *Attempt) HoldingSince() time.Duration {
	if len(a.hold.events) == 0 {
		return Never
	}
	return a.hold.since
}

func (a *Attempt) holdEndsAt() time.Duration {
	if len(a.hold.events) == 0 {
		return Never
	}
	return a.hold.since + a.settings.HoldMax
}

// Release forwards all that is held, as when the upstream ends or breaks.
func (a *Attempt) Release() { a.endHold(holdReleased, func(*dialect.Delta) bool { return true }) }

// ReleaseText forwards what is held ahead of any tool call, and drops the rest.
func (a *Attempt) ReleaseText() {
	a.endHold(holdReleased, func(delta *dialect.Delta) bool { return delta.Channel != dialect.ToolArgs })
}

func (a *Attempt) expire() {
	a.endHold(holdExpired, func(*dialect.Delta) bool { return true })
	a.hold.spent = true
}

// endHold forwards the queue up to the first event with a delta that may not pass.
func (a *Attempt) endHold(outcome string, passes func(*dialect.Delta) bool) {
	h := a.hold
	if len(h.events) == 0 {
		return
	}
	a.hold = hold{suspect: h.suspect, spent: h.spent, suspectChars: h.suspectChars}
	a.sink.HoldEnded(outcome, a.now-h.since)
	for i := range h.events {
		event := &h.events[i]
		for j := range event.Deltas {
			if !passes(&event.Deltas[j]) {
				return
			}
		}
		// Only the proxy ends a response that was cut.
		if event.Kind == dialect.Finish && outcome == holdDropped {
			return
		}
		a.forward(event)
	}
}
