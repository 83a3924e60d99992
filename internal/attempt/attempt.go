// Package attempt makes one request to an upstream, passes its answer through a guard, and says what came of it.
package attempt

import (
	"context"
	"sync"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/memory"
	"loopproxy/internal/receipt"
	"loopproxy/internal/upstream"
)

// Spec describes an attempt. A zero wait has no limit.
type Spec struct {
	Call    *upstream.Call
	Dialect *dialect.Dialect
	Form    Form
	Guard   guard.Settings
	// MaxTokens is the request's cap, or 0.
	MaxTokens int
	// Delay comes before the request, Patience before the model's first output, and Silence between any two bytes.
	Delay, Patience, Silence time.Duration
	EventBytes               int
	Memory                   *memory.Budget
}

// Form is what becomes of the upstream's answer.
type Form uint8

// The forms.
const (
	// Relayed is a stream that is the client's from its first byte, faults and all.
	Relayed Form = iota
	// Spliced is a stream that goes on from an earlier one.
	Spliced
	// Assembled is a stream that is made into a body.
	Assembled
	// Plain is a body.
	Plain
)

// Sink takes an attempt's answer. Its methods are never called at once.
type Sink interface {
	// Begin comes when the upstream has said 200, with an answer that we can read.
	Begin(response *Response)
	guard.Sink
	// Flush sends what is waiting, with a heartbeat if one is due. holdingSince is zero unless events are held back.
	Flush(now, holdingSince time.Time) error
	// HeartbeatAt returns when Flush must be called even if nothing comes, or zero.
	HeartbeatAt(holdingSince time.Time) time.Time
	// Bytes returns the memory that it keeps.
	Bytes() int
}

// run is an attempt under way. The caller's goroutine does the work, so that an event crosses no
// channel, and the timer acts while that waits for the upstream.
type run struct {
	spec   Spec
	sink   Sink
	cancel context.CancelFunc
	parent context.Context

	mu      sync.Mutex // guards the sink and all below
	guard   *guard.Guard
	decoder dialect.Decoder
	event   dialect.Event
	share   memory.Share
	clock   clock
	result  Result
}

// Run makes an attempt. When it returns, the upstream request is over, unless the result has a Response.
func Run(parent context.Context, spec Spec, sink Sink) Result {
	ctx, cancel := context.WithCancel(parent)
	r := &run{spec: spec, sink: sink, cancel: cancel, parent: parent,
		guard: guard.New(spec.Guard, sink), decoder: spec.Dialect.NewDecoder(), share: spec.Memory.Share()}
	r.startClock()
	if spec.Delay > 0 {
		select {
		case <-time.After(spec.Delay):
		case <-ctx.Done():
		}
	}
	if response, err := spec.Call.Do(ctx); err != nil { //nolint:bodyclose // read closes it, or hands it over
		r.step(func(time.Time) { r.fail(receipt.FailureConnect, upstream.Cause(err)) })
	} else {
		r.read(response)
	}
	return r.finish()
}

// step does some work under the lock, unless the attempt has its result. It reports whether it has none yet.
func (r *run) step(work func(now time.Time)) (goOn bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.result.Kind == 0 && !receipt.Survive(&r.result.Faults, "attempt", func() { work(time.Now()) }) {
		r.fail(receipt.FailureReset, "an internal fault")
	}
	return r.result.Kind == 0
}

// end gives the attempt its result. The upstream is cancelled before anything else is done about it.
func (r *run) end(kind Kind) {
	r.cancel()
	if r.result.Kind == 0 {
		r.result.Kind = kind
	}
}

func (r *run) fail(kind, cause string) {
	switch {
	case r.result.Kind != 0:
	case r.parent.Err() != nil:
		r.end(Cancelled)
	default:
		r.end(Failed)
		r.result.Broken = kind == receipt.FailureReset || kind == receipt.FailureStall
		if r.result.Failure == nil { // a failure that the upstream has reported says more
			r.result.Failure = &receipt.Failure{Kind: kind, Cause: cause}
		}
	}
}

// finish settles what is held, and returns the result.
func (r *run) finish() Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock.stop()
	defer r.share.Resize(0)
	result, now := &r.result, time.Now()
	settled := receipt.Survive(&result.Faults, "attempt", func() {
		switch {
		case result.Kind == Cut:
			result.Trip = r.guard.Cut(now)
		case result.Kind == Failed && r.spec.Form == Relayed:
			r.guard.Accept(now)
		case result.Kind == Failed:
			r.guard.Abandon(now)
		}
	})
	if !settled {
		result.Kind, result.Broken, result.Failure = Failed, true, &receipt.Failure{Kind: receipt.FailureReset, Cause: "an internal fault"}
	}
	if result.Body == nil {
		result.Facts = r.decoder.Facts()
	}
	if result.Host, result.Summary = r.spec.Call.Host(), r.guard.Summary(); result.GaveWay {
		r.noteUnread(receipt.Memory)
	}
	return *result
}
