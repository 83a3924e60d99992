package proxy

import (
	"sync"
	"time"

	"loopproxy/internal/attempt"
	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/plan"
	"loopproxy/internal/receipt"
	"loopproxy/internal/recovery"
	"loopproxy/internal/reply"
	"loopproxy/internal/upstream"
)

// exchange is a guarded model call: its attempts, and the one reply that the client gets.
type exchange struct {
	*call
	shared  *shared
	plan    *plan.Plan
	history *conversation
	ladder  *recovery.Ladder
	reply   reply.Reply
	// stuck is why the turn is stopped before any attempt, if it is.
	stuck string
	// slowestStart is the longest that the model has taken to begin.
	slowestStart time.Duration
}

func (x *exchange) run() {
	defer x.history.kept.Close()
	x.record.Guarded = x.stuck == ""
	if x.record.begun(); x.stuck != "" {
		x.record.Outcome = receipt.Ended
		x.reply.GiveUp(x.stuck, x.usage(&attempt.Result{}))
		return
	}
	for {
		try := x.ladder.Try()
		result := x.attempt(try)
		move := x.recover(&result)
		x.record.attemptEnded(x.plan, try, &result, move)
		if move != recovery.Retry {
			x.end(&result, move)
			return
		}
		result.Close()
	}
}

// attempt makes one request to an upstream, whose answer goes to the reply.
func (x *exchange) attempt(try recovery.Try) attempt.Result {
	target := x.plan.Route.Target
	if try.Fallback {
		target = x.plan.Fallback
	}
	if try.Changes.StopThinking && !x.plan.Audience.VerifiesSignatures {
		x.reply.EnsureReasoning(x.marker(true))
	}
	x.reply.Resume()
	spec := x.specFor(try, target)
	spec.Call = x.callFor(try, target, spec.Form)
	result := attempt.Run(x.in.Context(), spec, x.reply)
	if x.slowestStart = max(x.slowestStart, result.FirstOutput); result.BlamesStreams() {
		target.DistrustStreams()
	}
	return result
}

// specFor says how an attempt is read and guarded.
func (x *exchange) specFor(try recovery.Try, target *upstream.Target) attempt.Spec {
	p, limits := x.plan, x.plan.Route.Limits
	spec := attempt.Spec{Dialect: p.Dialect, Form: x.reply.Form(), Guard: p.Guard(target), MaxTokens: p.MaxTokens, Delay: try.Delay,
		Silence: limits.UpstreamTimeout, EventBytes: int(limits.EventBytes), Memory: &x.shared.memory}
	if spec.Form == attempt.Assembled && (try.Plain || !target.TrustsStreams()) {
		spec.Form = attempt.Plain
	}
	if patience := p.Route.Recovery.FirstEventTimeout; try.IsRetry() && patience > 0 {
		spec.Patience = max(patience, 2*x.slowestStart) // a local model may have to read the whole prompt again
	}
	spec.Guard.Detect.Prompt = sync.OnceValue(x.history.prompt)
	x.ladder.Adjust(&spec.Guard)
	return spec
}

// callFor says what an attempt sends, and where.
func (x *exchange) callFor(try recovery.Try, target *upstream.Target, form attempt.Form) *upstream.Call {
	changes := try.Changes
	changes.Stream, changes.DropLog, changes.DropPrivate = form == attempt.Assembled, try.IsRetry(), target.IsStranger()
	out := target.Call(x.in, x.history.payload(changes, !try.Untouched))
	if changes.Stream {
		out.AskForStream()
	}
	if len(x.record.Attempts) > 0 || try.IsRetry() {
		out.AsNewRequest()
	}
	if try.Fallback {
		out.At(x.plan.Dialect.Endpoint)
	} else if try.Root != "" {
		out.AtRoot(try.Root + x.plan.Dialect.Suffix)
	}
	return out
}

// recover decides what follows an attempt, and tells the reader of a cut.
func (x *exchange) recover(result *attempt.Result) (move recovery.Move) {
	if x.in.Context().Err() != nil && result.Kind != attempt.Answered {
		return recovery.Leave
	}
	if !receipt.Survive(&x.record.Faults, "recovery", func() {
		var shown reply.Shown
		if result.Kind == attempt.Cut {
			shown = x.reply.Interrupt(result)
		}
		if move = x.ladder.After(result, shown); result.Kind == attempt.Cut && (move == recovery.Retry || move == recovery.GiveUp) {
			receipt.Survive(&x.record.Faults, "wording", func() {
				words := x.marker(move == recovery.Retry)
				words.Cause = result.Trip.Fuse
				x.reply.Mark(words)
			})
		}
	}) {
		return recovery.HandBack
	}
	return move
}

func (x *exchange) marker(retrying bool) marker.Cut {
	at := x.ladder.Position()
	if !retrying {
		at.Retries = 0
	}
	return marker.Cut{Language: x.history.Language(), Cause: at.Fuse, Retry: at.Retries}
}

// end turns the last result into what the client gets.
func (x *exchange) end(result *attempt.Result, move recovery.Move) {
	defer result.Close()
	x.record.Outcome = x.record.outcome(result, move)
	switch move {
	case recovery.Deliver:
		x.reply.Deliver(result)
	case recovery.PassOn:
		if x.expectBack(); result.Kind == attempt.Unguarded {
			result.Response.Body = x.watch(result.Response.Body)
		}
		x.reply.PassOn(result)
	case recovery.HandBack:
		x.expectBack()
		_ = x.reply.Flush(time.Now(), time.Time{}) // the connection is going anyway
		x.client.Break()
	case recovery.Restore:
		x.reply.Restore(x.usage(result))
	case recovery.GiveUp:
		x.reply.GiveUp(x.explain(result), x.usage(result))
	default:
		x.leave()
	}
}

// expectBack lets the ladder go on when the agent asks again.
func (x *exchange) expectBack() {
	if at := x.ladder.Position(); at.Fuse != "" && x.ladder.HasRetries() && x.plan.Stream {
		defer x.history.kept.Borrow()()
		if request, err := x.history.request(); err == nil {
			x.shared.comebacks.Expect(x.in.Header, request, recovery.Comeback{ID: x.record.ID, Position: at})
		}
	}
}

func (x *exchange) explain(result *attempt.Result) string {
	text := marker.PlainStop
	receipt.Survive(&x.record.Faults, "wording", func() {
		trip := x.record.cause
		stop := marker.Stop{Language: x.history.Language(), Fuse: trip.Fuse, Rule: trip.Rule, Dropped: trip.Withheld,
			Retries: x.ladder.Position().Retries, CanSwitchOff: x.plan.Route.AllowOverride}
		if result.Failure != nil {
			stop.RetryFailure = "the upstream answered " + result.Failure.Cause
		}
		text = stop.Explain()
	})
	return text
}

// usage is that of a response which we end. An estimate errs low, because clients compact their history by it.
func (x *exchange) usage(last *attempt.Result) dialect.Usage {
	usage := x.record.usage
	if usage.Input == 0 {
		usage.Input = x.plan.PromptTokens * 2 / 3
	}
	usage.Output, usage.Reasoning = last.Output.Tokens()*2/3, last.Reasoning.Tokens()*2/3
	return usage
}
