package attempt

import (
	"fmt"
	"time"

	"loopproxy/internal/deadline"
	"loopproxy/internal/receipt"
)

const (
	// A stream that we go on from is given this long to close after its last event, so that its connection can be used again.
	lingerAfterEnd = 500 * time.Millisecond
	// And this long for its last event, which some hosts never send.
	lingerAfterStop = 15 * time.Second
)

// clock has an attempt's times and its one timer. Events mostly move deadlines later, so the timer is
// left alone until it fires and finds that there is nothing to do yet.
type clock struct {
	began time.Time
	// quietSince is when we began to wait for the upstream. Time spent on a slow client does not count.
	quietSince time.Time
	// endedAt is when the last event came.
	endedAt time.Time

	timer  *time.Timer
	wakeAt time.Time
}

func (c *clock) set(next time.Time, wake func()) {
	if c.wakeAt = next; c.timer == nil {
		c.timer = time.AfterFunc(time.Until(next), wake)
	} else {
		c.timer.Reset(time.Until(next))
	}
}

func (c *clock) stop() {
	if c.timer != nil {
		c.timer.Stop()
	}
}

func (r *run) startClock() {
	r.step(func(now time.Time) {
		r.clock.began = now.Add(r.spec.Delay)
		r.clock.quietSince = r.clock.began
		r.flush(now)
	})
}

func (r *run) silenceEndsAt() time.Time { return deadline.After(r.clock.quietSince, r.spec.Silence) }

func (r *run) patienceEndsAt() time.Time {
	if r.result.FirstOutput > 0 || r.spec.Form == Plain {
		return time.Time{}
	}
	return deadline.After(r.clock.began, r.spec.Patience)
}

func (r *run) lingerEndsAt() time.Time {
	switch {
	case r.spec.Form == Relayed:
		return time.Time{}
	case r.clock.endedAt.IsZero() && r.guard.HasStopped():
		return r.clock.quietSince.Add(lingerAfterStop)
	}
	return deadline.After(r.clock.endedAt, lingerAfterEnd)
}

// flush sends what is waiting, and sets the timer. The wait for the client is none of the upstream's.
func (r *run) flush(now time.Time) {
	if r.result.Kind != 0 {
		return
	}
	if err := r.sink.Flush(now, r.guard.HoldingSince()); err != nil {
		r.sinkFailed(err)
		return
	}
	r.clock.quietSince = r.clock.quietSince.Add(time.Since(now))
	next := deadline.Earliest(r.silenceEndsAt(), r.patienceEndsAt(), r.lingerEndsAt(),
		r.guard.Deadline(r.clock.quietSince), r.sink.HeartbeatAt(r.guard.HoldingSince()))
	if !next.IsZero() && !deadline.Due(r.clock.wakeAt, next) {
		r.clock.set(next, r.wake)
	}
}

func (r *run) wake() {
	r.step(func(now time.Time) {
		r.clock.wakeAt = time.Time{}
		switch {
		case deadline.Due(r.lingerEndsAt(), now):
			r.streamEnded(now, nil)
		case r.guard.Tick(now, r.clock.quietSince):
			r.end(Cut)
		case deadline.Due(r.silenceEndsAt(), now):
			r.fail(receipt.FailureStall, fmt.Sprintf("the upstream sent nothing for %s", r.spec.Silence))
		case deadline.Due(r.patienceEndsAt(), now):
			r.fail(receipt.FailureStall, fmt.Sprintf("no answer came within %s", r.spec.Patience))
		}
		r.flush(now)
	})
}
