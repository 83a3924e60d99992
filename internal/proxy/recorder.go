package proxy

import (
	"cmp"
	"slices"
	"time"

	"loopproxy/internal/attempt"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/plan"
	"loopproxy/internal/receipt"
	"loopproxy/internal/recovery"
)

// recorder writes a request's receipt, and tells the observers.
type recorder struct {
	receipt.Receipt
	observers []receipt.Observer
	hasBegun  bool
	// cause is the cut that best explains why there is no answer. Its Fuse is empty before the first.
	cause receipt.Trip
	usage dialect.Usage
}

// tell keeps an observer's fault from touching the request.
func (r *recorder) tell(of func(receipt.Observer, *receipt.Receipt)) {
	for _, observer := range r.observers {
		receipt.Survive(&r.Faults, "report", func() { of(observer, &r.Receipt) })
	}
}

func (r *recorder) begun() {
	if !r.hasBegun {
		r.hasBegun = true
		r.tell(receipt.Observer.Begun)
	}
}

func (r *recorder) done() {
	r.begun()
	r.Duration, r.Outcome = time.Since(r.Began), cmp.Or(r.Outcome, receipt.Abandoned)
	r.tell(receipt.Observer.Done)
}

func (r *recorder) noteUnguarded(reasons ...receipt.Unguarded) {
	for _, reason := range reasons {
		if reason != "" && !slices.Contains(r.Unguarded, reason) {
			r.Unguarded = append(r.Unguarded, reason)
		}
	}
}

func (r *recorder) attemptEnded(p *plan.Plan, try recovery.Try, result *attempt.Result, move recovery.Move) {
	a := receipt.Attempt{Remedy: try.Remedy, Upstream: result.Host, Answered: move == recovery.Deliver, Failure: result.Failure,
		OutputTokens: result.Output.Tokens(), FirstEvent: result.FirstEvent, Holds: result.Holds}
	// A count from before the end is only the one with which the stream began.
	if usage := result.Usage; usage.Output > 0 && result.Stop != 0 {
		a.OutputTokens = usage.Output
	}
	if usage := result.Usage; usage.Input > 0 {
		r.usage, r.InputTokens, r.OutputTokens = usage, usage.Input, usage.Output
	}
	for _, trip := range result.Observed {
		a.Trips = append(a.Trips, trip.Record(receipt.ActionObserved))
	}
	if result.Kind == attempt.Cut {
		a.Trips = append(a.Trips, r.recordCut(p, result, move))
	}
	r.noteUnguarded(result.Unread...)
	r.Attempts, r.Faults = append(r.Attempts, a), append(r.Faults, result.Faults...)
	r.tell(receipt.Observer.AttemptEnded)
}

func (r *recorder) recordCut(p *plan.Plan, result *attempt.Result, move recovery.Move) receipt.Trip {
	trip := result.Trip.Record(receipt.ActionEnded)
	if move == recovery.Retry || move == recovery.HandBack {
		trip.Action = receipt.ActionRetried
	}
	if trip.Withheld = result.Output.Chars; p.Stream {
		trip.Withheld = result.Trip.Withheld()
	}
	if trip.Fuse == receipt.FuseLoop && result.Body == nil { // only a loop is known to run on
		trip.UnspentTokens = max(0, cmp.Or(p.MaxTokens, dialect.DefaultMaxTokens)-result.Output.Tokens())
	}
	if r.cause.Fuse == "" || !result.Trip.IsFinished() {
		r.cause = trip
	}
	return trip
}

func (r *recorder) outcome(last *attempt.Result, move recovery.Move) receipt.Outcome {
	wasCut := r.cause.Fuse != "" || r.Resumes != ""
	switch {
	case move == recovery.Leave:
		return receipt.Abandoned
	case move == recovery.HandBack:
		return receipt.HandedBack
	case move == recovery.Deliver && wasCut && last.Stop != 0 && last.Stop != dialect.Refusal && !slices.ContainsFunc(last.Observed, (*guard.Trip).IsFinished):
		return receipt.Recovered
	case last.Kind == attempt.Unguarded:
		return receipt.Relayed
	case wasCut:
		return receipt.Ended
	case move == recovery.PassOn:
		return receipt.Failed
	case len(last.Observed) > 0 || r.Steps.Action == receipt.ActionObserved:
		return receipt.Observed
	case last.GaveWay || last.Stop == 0 && len(last.Unread) > 0 || slices.Contains(r.Unguarded, receipt.SeveralChoices):
		return receipt.Relayed
	}
	return receipt.Clean
}
