package guard

import (
	"time"

	"loopproxy/internal/deadline"
	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/receipt"
)

const (
	// A call that loops or ends within this time can be retried inside the stream.
	callGrace = 2 * time.Second
	// Some hosts send nothing after the finish reason, and leave the stream open.
	finishGrace = 5 * time.Second
	maxRecorded = 256
)

// hold keeps events back, in order, and knows until when.
type hold struct {
	queue queue
	since time.Time

	// Each is zero unless its wait is running.
	suspectUntil, graceUntil, finishUntil time.Time
	// spent is set from an expiry until the text is healthy again.
	spent bool

	records []receipt.Hold
}

// follow starts and ends the waits.
func (h *hold) follow(o *output, s *Settings, now time.Time) {
	switch {
	case s.Hold < HoldSuspect || !o.isSuspect():
		h.suspectUntil, h.spent = time.Time{}, false
	case h.spent:
	case h.suspectUntil.IsZero():
		h.suspectUntil = now.Add(s.HoldMax)
	case !now.Before(h.suspectUntil):
		h.suspectUntil, h.spent = time.Time{}, true
	}
	if !now.Before(h.graceUntil) {
		h.graceUntil = time.Time{}
	}
	// A finish reason ends a call for the client, and nothing of ours could follow it.
	if o.stop == 0 || o.hasty {
		h.finishUntil = time.Time{}
	} else if h.finishUntil.IsZero() && (!h.queue.isEmpty() || o.hasCall() || !o.answered && s.EmptyAnswer == Cut || h.mustWait(o, s)) {
		h.finishUntil = now.Add(finishGrace)
	}
}

func (h *hold) mustWait(o *output, s *Settings) bool {
	return s.Hold != HoldNothing &&
		(!h.suspectUntil.IsZero() || !h.finishUntil.IsZero() || s.LeakedCall == Cut && o.mayLeak() || o.hasCall() && h.callMustWait(o, s))
}

func (h *hold) callMustWait(o *output, s *Settings) bool {
	first := o.calls.all[0]
	// With no arguments at all, a client might run the call as it is.
	return o.calls.sealed || s.Hold == HoldCalls || len(first.text) == 0 ||
		s.Hold == HoldSuspect && (first.state != detect.Healthy || !h.graceUntil.IsZero())
}

func (h *hold) add(event *dialect.Event, now time.Time) {
	if h.queue.isEmpty() {
		h.since = now
	}
	h.queue.add(event)
}

// end returns the events that were held.
func (h *hold) end(outcome string, now time.Time) queue {
	held := h.queue
	if outcome == receipt.HoldReleased && h.spent {
		outcome = receipt.HoldExpired
	}
	if len(h.records) < maxRecorded {
		h.records = append(h.records, receipt.Hold{Outcome: outcome, Length: now.Sub(h.since)})
	}
	h.queue, h.since = queue{}, time.Time{}
	return held
}

func (h *hold) deadline() time.Time {
	return deadline.Earliest(h.suspectUntil, h.graceUntil, h.finishUntil)
}
