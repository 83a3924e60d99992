package proxy

import (
	"errors"
	"io"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/observe"
	"loopproxy/internal/sse"
)

// relay passes a stream through the guard until the attempt is stopped or
// cannot be guarded. The client is flushed once for each read, so a burst costs
// one write.
func (x *exchange) relay(body io.Reader) {
	framer := sse.NewFramer(body, int(x.settings.Limits.EventBytes))
	defer framer.Release()
	var charged int64
	defer x.charge(&charged, 0)
	for !x.stopped {
		x.mu.Unlock()
		err := framer.Fill()
		x.mu.Lock()
		if x.stopped {
			return
		}
		x.lastRead = x.now()
		frame, obstacle := x.feedAll(framer)
		if errors.Is(err, sse.ErrTooLarge) {
			obstacle, err = observe.UnguardedLargeEvent, nil
		} else if obstacle == "" && !x.affordEvent(&charged, len(framer.Rest())) {
			obstacle = observe.UnguardedLargeEvent
		}
		switch {
		case x.stopped:
		case obstacle != "":
			if x.stopGuarding(obstacle, frame, framer.Take()) && err != nil {
				x.endOfBody(err)
			}
			return
		case err != nil:
			x.endOfBody(err)
			// Half an event is the client's too, unless our own ending has to follow it.
			if x.streaming && x.number == 0 && (x.ctx.Err() == nil || x.guard.Finished()) {
				x.guard.Release()
				x.output.write(framer.Take())
			}
		default:
			x.flush(x.lastRead)
			x.schedule()
		}
	}
}

// affordEvent charges a large event that is still arriving to the memory budget:
// its buffer doubles, and is copied once more on its way out.
func (x *exchange) affordEvent(charged *int64, size int) bool {
	const freeBytes = 256 << 10
	if size <= freeBytes {
		size = 0
	}
	return size == 0 && *charged == 0 || x.charge(charged, 3*int64(size))
}

// feedAll gives the guard every whole frame. It stops at one that cannot be
// guarded, and says why.
func (x *exchange) feedAll(framer *sse.Framer) (frame []byte, obstacle string) {
	defer func() {
		if fault := recover(); fault != nil {
			obstacle = observe.UnguardedFault
			x.proxy.report.do(func(r Reporter) { r.Fault("stream", fault) })
		}
	}()
	for !x.stopped {
		frame = nil
		if size := x.readRun(framer.Rest()); size > 0 {
			frame = x.event.Raw
			framer.Skip(size)
		} else if frame = framer.Next(); frame == nil {
			break
		} else if len(frame) > int(x.settings.Limits.EventBytes) {
			return frame, observe.UnguardedLargeEvent
		} else {
			x.stream.Read(frame, &x.event)
		}
		x.feed(&x.event)
	}
	return nil, ""
}

func (x *exchange) readRun(unframed []byte) int {
	if len(unframed) == 0 || !x.output.takesRun() || !x.guard.BeginRun() {
		return 0
	}
	return x.stream.ReadRun(unframed, &x.event, x.guard)
}

func (x *exchange) feed(event *dialect.Event) {
	if !x.hasEvent && event.Kind != dialect.Idle {
		if x.hasEvent = true; x.number == 0 {
			x.proxy.report.do(func(r Reporter) { r.FirstEvent(time.Since(x.start)) })
		}
	}
	x.hasDelta = x.hasDelta || len(event.Deltas) > 0 || event.Acts
	if event.Kind == dialect.Content || x.admits(event) {
		if x.guard.Feed(event, x.lastRead) {
			x.tripped()
		}
	}
}

// admits deals with the events that are not ordinary content.
func (x *exchange) admits(event *dialect.Event) bool {
	// A retry must not spoil a response that is whole, or that our own ending can still end.
	replaceable := x.number > 0 && (x.guard.Finished() || !x.output.callOut())
	switch {
	case event.Kind == dialect.Unknown:
		if x.streaming { // a body is asked for again without a stream, and counted then
			x.countUnguarded(observe.UnguardedUnknownEvent)
		}
		if replaceable && !event.Data().Valid() {
			x.halt(ending{failure: "the upstream sent an unreadable event"})
		}
	case event.Kind == dialect.Failure:
		x.countUpstreamError("in_band", nil)
		if replaceable {
			x.halt(ending{failure: "the upstream reported an error"})
		}
	case replaceable && x.guard.EndsUnanswered(event):
		x.halt(ending{failure: "the model gave no answer"})
	}
	return !x.stopped
}

// tripped cuts the upstream, unless the trip is only to be observed. A request
// that asks to be observed does not escape the operator's hard cap.
func (x *exchange) tripped() {
	if x.observing && (x.guard.Fuse() != guard.FuseHardCap || x.settings.Mode != config.ModeEnforce) {
		x.reportTrip(x.guard.Overrule(), "observed")
		return
	}
	x.halt(ending{tripped: true})
}

func (x *exchange) endOfBody(err error) {
	if errors.Is(err, io.EOF) {
		x.halt(ending{failure: "the upstream ended its stream early"})
		return
	}
	if x.ctx.Err() == nil && !x.stopped {
		x.countUpstreamError("reset", networkCause(err))
	}
	x.halt(ending{broken: true, failure: "the upstream's connection broke"})
}

// stopGuarding passes on what has been read, and reports whether the rest is to
// follow unread. Only the stream of a first attempt can.
func (x *exchange) stopGuarding(reason string, frame, rest []byte) bool {
	switch {
	case x.number > 0:
		x.halt(ending{broken: true, failure: "the upstream sent an unreadable event"})
		return false
	case !x.streaming:
		x.halt(ending{unassemblable: reason})
		return false
	}
	x.countUnguarded(reason)
	x.unread, x.event = true, dialect.Event{}
	x.proxy.report.survives("stream", x.guard.Release)
	x.flush(x.now())
	_, _ = x.client.Write(frame) // send returns its error
	if x.client.send(rest) != nil {
		x.cancel(errClientGone)
	}
	return true
}

func (x *exchange) copyUnread(body io.Reader) {
	buf := make([]byte, 16<<10)
	for !x.stopped {
		x.flush(x.now())
		x.mu.Unlock()
		n, err := body.Read(buf)
		x.mu.Lock()
		x.lastRead = x.now()
		if x.output.write(buf[:n]); err != nil {
			x.endOfBody(err)
		}
	}
	x.flush(x.now())
}
