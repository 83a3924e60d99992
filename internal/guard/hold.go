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

// hold is the state of holding back.
type hold struct {
	queue *queue // nil while nothing is held
	since time.Duration
	// hasCall keeps the queue until the attempt ends, so that a cut leaves no half call.
	hasCall bool
	suspect bool
	// spent is set from an expiry until the text is healthy again.
	spent bool
	// suspectChars counts all that was ever delayed for being suspect.
	suspectChars int
}

func (h *hold) add(event *dialect.Event, now time.Duration, isCall bool) {
	if h.queue == nil {
		h.queue, h.since = newQueue(), now
	}
	h.queue.add(event)
	h.hasCall = h.hasCall || isCall
}

// route forwards or queues an event that has tripped nothing.
func (a *Attempt) route(event *dialect.Event, suspect, isCall bool) {
	h := &a.hold
	h.suspect, h.spent = suspect, h.spent && suspect
	holdsSuspect := suspect && !h.spent
	if h.queue != nil && !h.hasCall && (isCall || !holdsSuspect) {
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
	if over(h.queue.bytes, a.settings.HoldMaxBytes) {
		a.expire()
	}
}

// HoldingSince returns when the present hold began, or Never.
func (a *Attempt) HoldingSince() time.Duration {
	if a.hold.queue == nil {
		return Never
	}
	return a.hold.since
}

func (a *Attempt) holdEndsAt() time.Duration {
	if a.hold.queue == nil {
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
	if h.queue == nil {
		return
	}
	a.hold = hold{suspect: h.suspect, spent: h.spent, suspectChars: h.suspectChars}
	defer h.queue.recycle()
	a.sink.HoldEnded(outcome, a.now-h.since)
	for i := range h.queue.events {
		event := &h.queue.events[i]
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
