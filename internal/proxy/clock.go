package proxy

import (
	"fmt"
	"time"

	"loopproxy/internal/guard"
)

// clock is an exchange's time, which stands still while the client is slow to
// read, and its one timer. Events only ever move deadlines later, so the timer
// is left alone until it fires and finds that there is nothing to do yet.
type clock struct {
	stalled time.Duration
	timer   *time.Timer
	wakeAt  time.Duration // 0 if the timer is not running
	over    bool
}

func (x *exchange) now() time.Duration { return time.Since(x.start) - x.stalled }

// flush sends what is waiting. The time from now until it is sent does not count.
func (x *exchange) flush(now time.Duration) {
	if err := x.output.flush(); err != nil {
		x.cancel(errClientGone)
	}
	x.stalled = time.Since(x.start) - now
}

// after returns the time at which a wait ends. A length of zero is no limit.
func after(start, length time.Duration) time.Duration {
	if length == 0 || start == guard.Never {
		return guard.Never
	}
	return start + length
}

func (x *exchange) stallsAt() time.Duration {
	return after(x.lastRead, x.settings.Limits.UpstreamTimeout)
}

func (x *exchange) retryFailsAt() time.Duration {
	if x.number == 0 || x.hasDelta || x.guard.Finished() {
		return guard.Never
	}
	return after(x.began, x.settings.Recovery.FirstEventTimeout)
}

func (x *exchange) schedule() {
	next := x.stallsAt()
	if !x.unread {
		next = min(next, x.guard.Deadline(), x.retryFailsAt(), x.output.heartbeatAt())
	}
	if next == guard.Never || x.wakeAt != 0 && x.wakeAt <= next {
		return
	}
	x.wakeAt = next
	if x.timer == nil {
		x.timer = time.AfterFunc(next-x.now(), x.wake)
	} else {
		x.timer.Reset(next - x.now())
	}
}

func (x *exchange) wake() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.wakeAt = 0; x.over || x.stopped {
		return
	}
	if !x.proxy.report.survives("timer", x.tick) {
		x.halt(ending{broken: true, failure: "an internal fault"})
	}
}

func (x *exchange) tick() {
	now := x.now()
	switch {
	case now >= x.stallsAt():
		x.halt(ending{broken: true, failure: fmt.Sprintf("the upstream sent nothing for %s", x.settings.Limits.UpstreamTimeout)})
		x.countUpstreamError("stall", nil)
	case x.unread:
	case now >= x.retryFailsAt():
		x.halt(ending{failure: fmt.Sprintf("no answer came within %s", x.settings.Recovery.FirstEventTimeout)})
		x.countUpstreamError("stall", nil)
	case x.guard.Tick(now):
		x.tripped()
	case now >= x.output.heartbeatAt():
		x.output.heartbeat(now)
	}
	if !x.stopped {
		x.flush(now)
		x.schedule()
	}
}

// close runs when the response is over.
func (x *exchange) close() {
	if x.attempt != nil {
		x.guard.Close()
	}
	if x.over = true; x.timer != nil {
		x.timer.Stop()
	}
}
