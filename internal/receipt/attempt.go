package receipt

import (
	"strconv"
	"time"

	"loopproxy/internal/detect"
	"loopproxy/internal/provider"
)

// Attempt is one request to an upstream.
type Attempt struct {
	// Remedy is empty for the request as the client made it.
	Remedy provider.Remedy
	// Upstream is the host that was asked.
	Upstream string
	// Answered is set if the model came to its end and the client got that.
	Answered bool
	// Trips has at most one that was acted on, the last. Earlier ones were only observed.
	Trips   []Trip
	Failure *Failure
	// OutputTokens is the upstream's count, or else our estimate.
	OutputTokens int
	// FirstEvent is the wait for the first event, or 0 if none came.
	FirstEvent time.Duration
	Holds      []Hold
}

// The fuses.
const (
	FuseTimeout    = "thinking-only-timeout"
	FuseVolume     = "thinking-volume"
	FuseLoop       = "degenerate-loop"
	FuseHardCap    = "hard-cap"
	FuseEmpty      = "empty-answer"
	FuseLeakedCall = "leaked-call"
	FuseStall      = "stall"
)

// What was done about a trip.
const (
	ActionRetried  = "retried"
	ActionEnded    = "ended"
	ActionObserved = "observed"
)

// Trip is a fuse that blew. Its figures count code points.
type Trip struct {
	Fuse string
	// Rule is empty unless the fuse is FuseLoop.
	Rule    string
	Channel detect.Channel
	Action  string
	// Texts has what the model wrote, by channel: conversation text, which is never logged.
	// That of ToolArgs is the arguments of the call that tripped, or else of the last.
	Texts [3]string
	// Onset is where in the channel's text the repeating began, or its end.
	Onset int
	// Withheld is how much never reached the client.
	Withheld int
	// UnspentTokens is what the request's cap still allowed a loop: an upper bound on the saving.
	UnspentTokens int
}

// The kinds of failure.
const (
	FailureConnect = "connect"
	FailureStatus  = "status"
	FailureReset   = "reset"
	FailureStall   = "stall"
	FailureInBand  = "in_band"
	// FailureUnfinished is a stream that ended cleanly before the model did, or that could not be read.
	FailureUnfinished = "unfinished"
)

// Failure is the upstream's.
type Failure struct {
	Kind string
	// Status is set for FailureStatus.
	Status int
	// Cause may be published: it has no URL, and nothing that the upstream or the client wrote.
	Cause string
}

// StatusFailure returns the failure that an error status is.
func StatusFailure(status int) *Failure {
	return &Failure{Kind: FailureStatus, Status: status, Cause: "HTTP " + strconv.Itoa(status)}
}

// How a hold ends.
const (
	HoldReleased = "released"
	HoldExpired  = "expired"
	HoldDropped  = "dropped"
)

// Hold is a time for which events were kept from the client.
type Hold struct {
	Outcome string
	Length  time.Duration
}
