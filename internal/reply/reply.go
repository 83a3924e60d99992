// Package reply is what the client gets of a request's attempts: one stream or one body.
package reply

import (
	"loopproxy/internal/attempt"
	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/plan"
)

// Reply is the response that the client asked for.
type Reply interface {
	attempt.Sink
	// Form returns that of the next attempt.
	Form() attempt.Form

	// Interrupt takes a cut, and says what the client has of the text.
	Interrupt(cut *attempt.Result) Shown
	// Mark tells the reader of the last cut.
	Mark(marker.Cut)
	// Resume prepares for another attempt.
	Resume()
	// EnsureReasoning is for an answer that is made without thinking: the client's next request may
	// be refused if it has no reasoning at all.
	EnsureReasoning(marker.Cut)

	// The endings, of which one is called.

	// Deliver ends with an answer.
	Deliver(*attempt.Result)
	// PassOn ends with the upstream's failure, or with an answer that could not be read.
	PassOn(*attempt.Result)
	// Restore ends with the finished response that the last cut withheld.
	Restore(dialect.Usage)
	// GiveUp ends with our explanation.
	GiveUp(explanation string, usage dialect.Usage)
}

// Shown is the visible text that a client has.
type Shown struct {
	// Sound is the healthy part, for the model to go on from.
	Sound string
	Any   bool
}

// New returns the reply that a plan calls for.
func New(client *Client, p *plan.Plan) Reply {
	if p.Stream {
		return &stream{client: client, plan: p, wire: wire{encoder: p.Dialect.NewEncoder(p.Audience)}}
	}
	return &body{client: client, plan: p, assembler: p.Dialect.NewAssembler()}
}
