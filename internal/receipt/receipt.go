// Package receipt says what happened to one request. Metrics, the log, the page, captures and what
// the client is told all derive from this one value.
package receipt

import "time"

// Observer is told of each request three times over. It must not keep or change the receipt, and
// runs on the request's goroutine.
type Observer interface {
	// Begun comes once the request has been read and planned, or refused.
	Begun(*Receipt)
	// AttemptEnded is about the last of the receipt's attempts.
	AttemptEnded(*Receipt)
	Done(*Receipt)
}

// Receipt is one request of a client. Model, ClientID and Conversation are as the client sent them.
type Receipt struct {
	ID string
	// ClientID is the client's own X-Request-Id.
	ClientID     string
	Conversation string
	// Agent is empty for a client that we do not know.
	Agent string
	// Dialect is empty unless this is a model call.
	Dialect string
	Model   string
	// Route counts from 1 in the routes setting, and is 0 for the default upstream.
	Route int
	Began time.Time

	// Guarded is set from Begun on if attempts will be made, which holds a stream open.
	Guarded bool
	// OptOut is how the request switched the guard off or to observing: "header", "message" or "".
	OptOut string
	// Resumes is the id of the request whose connection we broke so that the agent would ask again.
	Resumes string
	Scrubs  Scrubs
	Steps   Steps

	Attempts []Attempt

	// The rest is final only at Done.

	Outcome Outcome
	// Status is 0 if the client left before there was one.
	Status   int
	Duration time.Duration
	// InputTokens and OutputTokens are the upstream's count for the last attempt that had one.
	InputTokens, OutputTokens int
	// Unguarded has each reason, once, for which something was relayed with less guarding.
	Unguarded []Unguarded
	// Refused is why we turned the request away or gave up on its client: too_large, memory,
	// slow_client, bad_request or foreign_page.
	Refused string
	// Failure is that of a request which was relayed without attempts.
	Failure *Failure
	Faults  []Fault
}

// Outcome is how a request ended.
type Outcome string

// The outcomes. Clients are told only the first five.
const (
	Clean Outcome = "clean"
	// Recovered is an answer after a cut.
	Recovered Outcome = "recovered"
	// Ended is a cut, or a stop across steps, that no answer followed.
	Ended    Outcome = "ended"
	Observed Outcome = "observed"
	Relayed  Outcome = "unguarded"
	// HandedBack is a cut after which we broke the connection, so that the agent asks again.
	HandedBack Outcome = "handed-back"
	// Failed is a failure of the upstream with no cut before it, or a refusal of ours.
	Failed Outcome = "failed"
	// Abandoned is a request whose client left, or that a shutdown ended.
	Abandoned Outcome = "abandoned"
)

// Outcomes lists every outcome.
var Outcomes = []Outcome{Clean, Recovered, Ended, Observed, Relayed, HandedBack, Failed, Abandoned}

// Scrubs counts what was removed from a history.
type Scrubs struct{ Loops, Markers, Tokens, Copies int }

// Steps is what was done about a turn that is stuck.
type Steps struct {
	// Action is "nudged", "stopped", "observed", or "" for a turn that is not stuck.
	Action string
	Rounds int
}

// Unguarded is a reason for which traffic is relayed with less guarding.
type Unguarded string

// The reasons.
const (
	NotJSON        Unguarded = "not_json"
	SeveralChoices Unguarded = "several_choices"
	NonStreaming   Unguarded = "non_streaming"
	UnknownEvent   Unguarded = "unknown_event"
	LargeEvent     Unguarded = "large_event"
	Encoding       Unguarded = "encoding"
	NotStream      Unguarded = "not_stream"
	Upgrade        Unguarded = "upgrade"
	Memory         Unguarded = "memory"
	Faulted        Unguarded = "fault"
)

// UnguardedReasons lists every reason.
var UnguardedReasons = []Unguarded{NotJSON, SeveralChoices, NonStreaming, UnknownEvent, LargeEvent, Encoding, NotStream, Upgrade, Memory, Faulted}
