package observe

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
)

// What follows from a receipt, for the metrics, the log and the page alike.

// How a retry went.
const (
	retryRecovered = "recovered"
	retryLooped    = "looped"
	retryFailed    = "failed"
)

const (
	stepsNudged  = "nudged"
	stepsStopped = "stopped"
)

// statusClientLeft is nginx's code for a client that did not wait for its answer.
const statusClientLeft = 499

func isModelCall(r *receipt.Receipt) bool { return r.Dialect != "" }

func dialectLabel(r *receipt.Receipt) string { return cmp.Or(r.Dialect, other) }

func lastAttempt(r *receipt.Receipt) receipt.Attempt {
	if len(r.Attempts) == 0 {
		return receipt.Attempt{}
	}
	return r.Attempts[len(r.Attempts)-1]
}

func wasCut(a receipt.Attempt) bool {
	return slices.ContainsFunc(a.Trips, func(t receipt.Trip) bool { return t.Action != receipt.ActionObserved })
}

func hasTrips(r *receipt.Receipt) bool {
	return slices.ContainsFunc(r.Attempts, func(a receipt.Attempt) bool { return len(a.Trips) > 0 })
}

// lastFailure is nil unless the upstream's failure is how the request ended.
func lastFailure(r *receipt.Receipt) *receipt.Failure {
	return cmp.Or(r.Failure, lastAttempt(r).Failure)
}

// ending is the outcome as the user sees it, to whom a resumed request is one with the cut before it.
func ending(r *receipt.Receipt) receipt.Outcome {
	failed := r.Outcome == receipt.Failed || r.Outcome == receipt.Relayed && r.Failure != nil
	switch {
	case r.Resumes != "" && r.Outcome == receipt.Clean:
		return receipt.Recovered
	case r.Resumes != "" && failed:
		return receipt.Ended
	case failed:
		return receipt.Failed
	}
	return r.Outcome
}

// passedOn reports whether the client got the attempt whole though it was no answer.
func passedOn(a receipt.Attempt) bool {
	return a.Answered && slices.ContainsFunc(a.Trips, func(t receipt.Trip) bool {
		return t.Fuse == receipt.FuseEmpty || t.Fuse == receipt.FuseLeakedCall
	})
}

func retryOutcome(a receipt.Attempt) string {
	switch {
	case wasCut(a), passedOn(a):
		return retryLooped
	case a.Answered:
		return retryRecovered
	}
	return retryFailed
}

var levels = map[provider.Remedy]string{provider.Resample: "0", provider.Nudge: "1", provider.LowerEffort: "2", provider.Clean: "3"}

// levelOf gives a remedy's number, or its name if it has none.
func levelOf(remedy provider.Remedy) string { return cmp.Or(levels[remedy], string(remedy)) }

// position is where in its channel a trip came.
func position(t receipt.Trip) int { return utf8.RuneCountInString(t.Texts[t.Channel]) }

type scrubCount struct {
	kind string
	n    int
}

func scrubCounts(s receipt.Scrubs) [4]scrubCount {
	return [...]scrubCount{{"loop", s.Loops}, {"marker", s.Markers}, {"token", s.Tokens}, {"copy", s.Copies}}
}

func codeLabel(status int) string {
	switch {
	case status == 0, status == statusClientLeft:
		return strconv.Itoa(statusClientLeft)
	case http.StatusText(status) == "":
		return other
	default:
		return strconv.Itoa(status)
	}
}

// relayFailure is that of a request without attempts. A 404 for a path that is no model call
// is an answer, not a failure.
func relayFailure(r *receipt.Receipt) *receipt.Failure {
	if r.Failure != nil && r.Failure.Kind == receipt.FailureStatus && !isModelCall(r) {
		return nil
	}
	return r.Failure
}
