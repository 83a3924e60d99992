package attempt

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/receipt"
	"loopproxy/internal/sse"
	"loopproxy/internal/upstream"
)

// ErrDoubt is what a sink says of a stream that it cannot make into a body.
var ErrDoubt = errors.New("the stream cannot be made into a body")

// readStream passes events through the guard. The client is flushed once for each read, so a burst costs one write.
func (r *run) readStream(response *Response, body io.Reader) {
	framer := sse.NewFramer(body, r.spec.EventBytes)
	var err error
	take := func(now time.Time) {
		r.clock.quietSince = now
		frame, obstacle := r.feedFrames(framer, now)
		r.event.Forget()
		if obstacle == "" {
			obstacle = r.affordStream(len(framer.Rest()), now)
		}
		switch {
		case r.result.Kind != 0:
		case obstacle != "":
			if r.spec.Form == Relayed {
				receipt.Survive(&r.result.Faults, "attempt", func() { r.guard.Accept(now) })
			}
			r.cannotRead(obstacle, response, io.MultiReader(bytes.NewReader(slices.Concat(frame, framer.Take())), body))
		case err != nil:
			r.feedRest(framer.Take(), now)
			r.streamEnded(now, err)
		}
		r.flush(now)
	}
	for err = framer.Fill(); r.step(take); {
		err = framer.Fill()
	}
}

// feedFrames gives the guard every whole frame. It stops at one that cannot be guarded, and says why.
func (r *run) feedFrames(framer *sse.Framer, now time.Time) (frame []byte, obstacle receipt.Unguarded) {
	survived := receipt.Survive(&r.result.Faults, "stream", func() {
		for frame = framer.Next(); frame != nil && len(frame) <= r.spec.EventBytes && r.result.Kind == 0; frame = framer.Next() {
			r.decoder.Read(frame, &r.event)
			r.feed(&r.event, now)
		}
	})
	switch {
	case !survived:
		return frame, receipt.Faulted
	case len(frame) > r.spec.EventBytes || len(framer.Rest()) > r.spec.EventBytes:
		return frame, receipt.LargeEvent
	}
	return nil, ""
}

// affordStream charges what the attempt keeps to the budget, and keeps less if there is no room.
func (r *run) affordStream(arriving int, now time.Time) (obstacle receipt.Unguarded) {
	// What any stream has is not counted, and the rest by the grain, so that few events touch the budget.
	const usualBytes, grain = 128 << 10, 16 << 10
	charge := func() bool {
		// The buffer of a large event doubles, and is copied once more on its way out.
		return r.share.Resize(max(0, r.guard.Bytes()+r.sink.Bytes()+3*arriving-usualBytes) &^ (grain - 1))
	}
	if charge() || r.result.Kind != 0 {
		return ""
	}
	if r.spec.Form != Assembled {
		if r.guard.GiveWay(now); charge() || r.spec.Form == Spliced {
			return ""
		}
	}
	return receipt.Memory
}

func (r *run) feed(event *dialect.Event, now time.Time) {
	if event.Stop != 0 {
		r.correctStop(event, r.decoder.Facts())
	}
	if r.result.FirstEvent == 0 && event.Kind != dialect.Idle {
		r.result.FirstEvent = max(1, now.Sub(r.clock.began))
	}
	if r.result.FirstOutput == 0 && (len(event.Deltas) > 0 || event.Acts || event.Stop != 0) {
		r.result.FirstOutput = max(1, now.Sub(r.clock.began))
	}
	if (event.Kind == dialect.Content && r.clock.endedAt.IsZero() || r.admits(event, now)) && r.guard.Feed(event, now) {
		r.end(Cut)
	}
}

// correctStop is for hosts that call it a normal end when the tokens have run out.
func (r *run) correctStop(event *dialect.Event, facts dialect.Facts) {
	if event.Stop == dialect.Normal && r.spec.MaxTokens > 0 && facts.Usage.Output >= r.spec.MaxTokens {
		event.Stop = dialect.Limit
	}
}

// admits deals with the events that are not ordinary content.
func (r *run) admits(event *dialect.Event, now time.Time) bool {
	isRelayed := r.spec.Form == Relayed
	switch {
	case !r.clock.endedAt.IsZero():
		return isRelayed
	case event.Kind == dialect.End && r.spec.Form == Spliced && event.Stop == 0 && r.diedInCall():
		r.fail(receipt.FailureUnfinished, "the upstream ended its stream early")
	case event.Kind == dialect.End:
		r.clock.endedAt = now
	case event.Kind == dialect.Failure && r.spec.Form == Spliced && r.guard.HasStopped():
		return false // the answer is whole, and the client may have its finish
	case event.Kind == dialect.Failure:
		r.result.Failure = &receipt.Failure{Kind: receipt.FailureInBand, Cause: "the upstream reported an error"}
		if !isRelayed {
			r.end(Failed)
			r.result.Error = event.Clone()
		}
	case event.Kind != dialect.Unknown:
	case r.spec.Form == Assembled:
		r.doubt(receipt.UnknownEvent)
	case isRelayed || event.Data().Valid():
		r.noteUnread(receipt.UnknownEvent)
	case r.guard.HasStopped():
		return false // garbage must not spoil an answer that is whole
	default:
		r.fail(receipt.FailureUnfinished, "the upstream sent an unreadable event")
	}
	return r.result.Kind == 0
}

// diedInCall is for a gateway that covers a dead host with a last event. Earlier calls must not go out then.
func (r *run) diedInCall() bool {
	summary := r.guard.Summary()
	return summary.Stop == 0 && summary.BrokenCall
}

// feedRest takes what follows the last blank line: a last event without one, or half an event.
func (r *run) feedRest(rest []byte, now time.Time) {
	if len(rest) == 0 || r.parent.Err() != nil {
		return
	}
	if r.decoder.Read(rest, &r.event); r.event.Kind == dialect.End || r.event.Kind == dialect.Failure {
		r.feed(&r.event, now)
	} else if r.spec.Form == Relayed {
		r.guard.Accept(now)
		r.sink.Forward(&dialect.Event{Raw: rest})
	} else if r.event.Kind == dialect.Finish || r.event.Kind == dialect.Content {
		r.event.Raw = append(r.event.Raw, "\n\n"...)
		r.feed(&r.event, now)
	}
}

// streamEnded gives a result to a stream that was not cut on its way. A nil error is our own patience running out.
func (r *run) streamEnded(now time.Time, err error) {
	if r.spec.Form == Assembled {
		r.flush(now) // the sink may doubt an event that came in the last read
	}
	isBroken := err != nil && !errors.Is(err, io.EOF)
	summary, hasEnd := r.guard.Summary(), !r.clock.endedAt.IsZero()
	// The usage may follow the finish reason, and a body without it is not the one that was asked for.
	lostUsage := isBroken && r.spec.Form == Assembled && r.decoder.Facts().Usage.Input == 0
	isWhole := r.result.Failure == nil && summary.Stop != 0 && (hasEnd || !summary.Hasty && !lostUsage)
	// The last event has let a retry's calls out. A reset now would have the agent ask again, and run them twice.
	isWhole = isWhole || r.spec.Form == Spliced && hasEnd && summary.CallsOut >= guard.WholeCalls
	switch {
	case r.result.Kind != 0:
	case isBroken && (!isWhole || r.parent.Err() != nil && !hasEnd):
		r.fail(receipt.FailureReset, upstream.Cause(err))
	case r.spec.Form == Assembled && (!isWhole || summary.Snapshots || summary.Restated):
		r.doubt(receipt.NonStreaming)
	case !isWhole && (r.result.Failure != nil || r.spec.Form == Spliced || !hasEnd && len(r.result.Unread) == 0):
		r.fail(receipt.FailureUnfinished, "the upstream ended its stream early")
	case r.guard.End(now):
		r.end(Cut)
	case r.spec.Form == Assembled && (summary.Stop == dialect.Refusal || summary.BrokenCall && summary.Stop != dialect.Limit):
		// A host withdraws refused text from a body, and cannot from a stream.
		r.doubt(receipt.NonStreaming)
	default:
		r.end(Answered)
		r.result.Broken = isBroken
	}
}

func (r *run) sinkFailed(err error) {
	if errors.Is(err, ErrDoubt) {
		r.doubt(receipt.UnknownEvent)
	} else {
		r.end(Cancelled)
	}
}
