// Package recovery decides what follows an attempt: another, and which, or one of the endings. It does no I/O.
package recovery

import (
	"net/http"
	"strconv"
	"time"

	"loopproxy/internal/attempt"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/plan"
	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
	"loopproxy/internal/reply"
)

// A longer wait for an upstream is left to the client.
const maxRetryAfter = 30 * time.Second

// Move is what follows an attempt.
type Move uint8

// The moves.
const (
	// Retry makes another attempt, which Ladder.Try describes.
	Retry Move = iota
	// Deliver gives the client the answer.
	Deliver
	// PassOn gives it the upstream's failure, or an answer that could not be read.
	PassOn
	// HandBack breaks the connection, so that the agent asks again.
	HandBack
	// Restore gives it, after all, the finished response that was withheld.
	Restore
	// GiveUp tells it why there is no answer.
	GiveUp
	// Leave ends a request that nobody waits for.
	Leave
)

// Try is one request to an upstream.
type Try struct {
	// Remedy is empty for the request as the client made it.
	Remedy  provider.Remedy
	Changes dialect.Changes
	// Untouched leaves out even the scrub.
	Untouched bool
	// Plain does not ask for a stream that the client did not ask for.
	Plain    bool
	Fallback bool
	// Root, if set, replaces the target's base path.
	Root  string
	Delay time.Duration
}

// IsRetry reports whether it follows a cut.
func (t *Try) IsRetry() bool { return t.Remedy != "" }

// Position is how far up its ladder a request has come. It holds no text.
type Position struct {
	// Retries counts those that were made, of the Budget.
	Retries, Budget int
	// Fuse is that of the latest cut.
	Fuse string
	// Looped is set after any cut of a response that was not finished, and Withheld after one that was.
	Looped, Withheld bool
	Thought          bool
	remedies
}

// Ladder plans the attempts of one request.
type Ladder struct {
	plan    *plan.Plan
	author  author
	at      Position
	try     Try
	resumed bool
	// edited is set if the client's request has been changed, so that a refusal may be our doing.
	edited bool
	// restorable is set while the client could still be given the response that was withheld.
	restorable bool
}

// NewLadder begins with the client's request, to which base is added and which may have been scrubbed.
func NewLadder(p *plan.Plan, conversation Conversation, base dialect.Changes, scrubbed bool) *Ladder {
	return &Ladder{
		plan: p, author: author{plan: p, conversation: conversation, base: base}, at: Position{Budget: p.Retries},
		try: Try{Changes: base, Plain: !p.Assemble || !p.Route.Target.TrustsStreams()}, edited: scrubbed || len(base.Append) > 0,
	}
}

// Resume goes on from where an earlier request was handed back.
func (l *Ladder) Resume(at Position) {
	if l.at, l.resumed = at, true; !l.retry() {
		l.at.Retries++ // with no remedy left, the request as it is spends one too
	}
}

// Try returns the attempt to make.
func (l *Ladder) Try() Try { return l.try }

// Position returns how far the request has come.
func (l *Ladder) Position() Position { return l.at }

// HasRetries reports whether any of the budget is left.
func (l *Ladder) HasRetries() bool { return l.at.Retries < l.at.Budget }

// Adjust fits an attempt's fuses to what may follow it.
func (l *Ladder) Adjust(settings *guard.Settings) {
	if l.at.Withheld || !l.HasRetries() { // then such a response goes through as it is
		settings.EmptyAnswer, settings.LeakedCall = min(settings.EmptyAnswer, guard.Observe), min(settings.LeakedCall, guard.Observe)
	}
	if l.at.Looped { // an empty turn of our making is no answer
		settings.EmptyAnswer = guard.Cut
	}
	if l.resumed {
		settings.Hold = guard.HoldCalls
	}
}

// After returns what follows an attempt. Shown matters only after a cut.
func (l *Ladder) After(result *attempt.Result, shown reply.Shown) Move {
	l.at.Thought = l.at.Thought || result.Reasoning.Chars > 0
	l.restorable = l.restorable && result.Kind != attempt.Cut && (result.Output == result.Reasoning && result.CallsOut == guard.NoCall || !l.plan.Stream)
	switch l.try.Delay = 0; result.Kind {
	case attempt.Answered:
		return Deliver
	case attempt.Cut:
		return l.afterCut(result, shown)
	case attempt.Doubted:
		l.try.Plain = true
		return Retry
	case attempt.Refused, attempt.Failed:
		return l.afterFailure(result)
	case attempt.Unguarded:
		return PassOn
	default:
		return Leave
	}
}

func (l *Ladder) afterCut(result *attempt.Result, shown reply.Shown) Move {
	trip, at := result.Trip, &l.at
	if at.Fuse = trip.Fuse; trip.Fuse == receipt.FuseVolume || trip.Fuse == receipt.FuseHardCap {
		at.Budget = min(at.Budget, at.Retries+1) // each costs as much again
	}
	if trip.Fuse == receipt.FuseEmpty && at.Looped {
		at.Fuse = receipt.FuseLoop // the remedy has failed, so the next one is due
	} else if trip.IsFinished() {
		at.Withheld, l.restorable = true, trip.Channel != dialect.ToolArgs && (!at.Looped || shown.Any)
	}
	at.Looped = at.Looped || !trip.IsFinished()
	l.author.cut = newCut(result, shown)
	// A call that is out cannot be taken back, and no retry may be joined to data.
	dataIsOut := shown.Any && (l.plan.EndsInError || result.Snapshots)
	canSplice := result.CallsOut == guard.NoCall && !dataIsOut
	switch {
	case (canSplice || !l.plan.Stream) && l.retry():
		return Retry
	case l.plan.Stream && result.CallsOut == guard.HalfCall && l.HasRetries():
		return HandBack
	case trip.Fuse == receipt.FuseStall && l.plan.Stream && result.CallsOut < guard.WholeCalls:
		return HandBack
	}
	return l.orRestore(GiveUp)
}

func (l *Ladder) orRestore(move Move) Move {
	if l.restorable {
		return Restore
	}
	return move
}

// retry spends one of the budget on the next remedy, if there is one.
func (l *Ladder) retry() bool {
	if !l.HasRetries() {
		return false
	}
	try, found := l.author.next(&l.at)
	if found {
		try.Plain, try.Untouched = l.try.Plain, l.try.Untouched
		l.try = try
		l.at.Retries++
	}
	return found
}

func (l *Ladder) afterFailure(result *attempt.Result) Move {
	status := result.Failure.Status
	isRefusal := status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || result.BlamesTemplate
	switch wait, asksToWait := retryAfter(result.Response); {
	case !l.try.IsRetry():
		if !isRefusal || !l.edited {
			return PassOn
		}
		l.try, l.edited, l.author.base = Try{Untouched: true, Plain: l.try.Plain}, false, dialect.Changes{}
	case isRefusal || status == http.StatusNotFound || status == http.StatusRequestEntityTooLarge || l.try.Fallback && result.Output.Chars == 0 && result.CallsOut == guard.NoCall:
		return l.skip()
	case asksToWait && l.HasRetries():
		l.try.Delay = wait
		l.at.Retries++
	default:
		return l.orRestore(PassOn)
	}
	return Retry
}

// skip passes over a remedy that the host has refused, which costs none of the budget.
func (l *Ladder) skip() Move {
	l.at.refuse(l.try)
	l.at.Retries--
	switch {
	case l.retry():
		return Retry
	case l.author.cut == nil: // resumed, so that the client has nothing yet
		l.try = Try{Changes: l.author.base, Plain: l.try.Plain}
		l.at.Retries++
		return Retry
	}
	return l.orRestore(GiveUp)
}

func retryAfter(response *attempt.Response) (wait time.Duration, ok bool) {
	if response == nil || response.Status != http.StatusTooManyRequests && response.Status < http.StatusInternalServerError {
		return 0, false
	}
	value := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 16); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		wait = max(0, time.Until(date))
	} else {
		return 0, false
	}
	return wait, wait <= maxRetryAfter
}
