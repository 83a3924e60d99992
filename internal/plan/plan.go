// Package plan works out what one request gets. A plan never changes, and holds none of the request's memory.
package plan

import (
	"net/http"
	"time"

	"loopproxy/internal/agent"
	"loopproxy/internal/browser"
	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/receipt"
	"loopproxy/internal/route"
	"loopproxy/internal/upstream"
)

const (
	// A request capped at this many tokens is never cut.
	shortAnswerTokens = 256
	// A conversation with this many recent cuts is past helping.
	maxRecentMarkers = 6
	// A host that streams its calls has no reason to be silent this long.
	defaultStallTimeout = time.Minute
)

// Plan is what a request gets.
type Plan struct {
	Route   *route.Route
	Dialect *dialect.Dialect
	dialect.Traits
	Audience     dialect.Audience
	PromptTokens int

	// Relay is set if the response is passed on unread, for the reason Unguarded if that is worth counting.
	Relay     bool
	Unguarded receipt.Unguarded
	// Assemble is set if a call that does not stream may be streamed for the client.
	Assemble bool
	// Enforces is set if the request may be changed, and Watches if it is at least observed.
	Enforces, Watches bool

	// IsData is set if the text is a program's input. EndsInError is set if no word of ours may enter it.
	IsData, EndsInError bool
	Retries             int
	// IsStep is set if the request may go on with an agent's turn, as one that forces a call or a format does.
	IsStep bool
	// Fallback is nil if there is no other upstream that this request may use.
	Fallback      *upstream.Target
	FallbackModel string

	guard guard.Settings
}

// Facts are what else is known of a request.
type Facts struct {
	// Mode is the route's, unless the request has chosen another.
	Mode          string
	RecentMarkers int
}

// New plans a request.
func New(in *http.Request, request *dialect.Request, r *route.Route, facts Facts) *Plan {
	client, host := agent.Identify(in.Header), r.Target.Provider
	p := &Plan{Route: r, Dialect: request.Dialect, Traits: request.Traits, PromptTokens: request.PromptTokens()}
	isChore := agent.IsChore(in.Header, request.SystemText(), request.LastUserText())
	p.IsData, p.IsStep = request.WantsData || isChore, !isChore && !request.Prefilled
	p.EndsInError = p.IsData || r.Ending == config.EndingError
	// A web page may not spend the operator's key.
	if r.FallbackTarget == nil || !browser.FromForeignPage(in, r.AllowedHosts) {
		p.Fallback, p.FallbackModel = r.FallbackTarget, r.Fallback.Model
	}
	p.Audience = dialect.Audience{Model: request.Model, ReadsLastMessage: client.ReadsLastMessage, VerifiesSignatures: host.Verifies(request.Model),
		StoresResponses: !request.Unstored && (host.StoresResponses || host.IsGuess() && request.Stored || p.Fallback != nil && p.Fallback.Provider.StoresResponses)}
	p.chooseFuses(facts)
	p.chooseWay(client)
	return p
}

func (p *Plan) chooseFuses(facts Facts) {
	p.guard = p.Route.Guard
	switch {
	case p.MaxTokens > 0 && p.MaxTokens <= shortAnswerTokens:
		p.guard = guard.Settings{}
	case p.SeveralChoices: // their deltas come mixed
		p.guard, p.Unguarded = p.guard.HardCapOnly(), receipt.SeveralChoices
	case facts.Mode == config.ModeOff:
		p.guard = p.guard.HardCapOnly()
	case facts.Mode == config.ModeObserve:
		p.guard, p.Watches = p.guard.Observing(), true
	default:
		p.Enforces, p.Watches = true, true
	}
	// A request cannot talk its way past the operator's hard cap.
	if p.guard.HardCap != guard.Ignore {
		if p.guard.HardCap = guard.Observe; p.Route.Mode == config.ModeEnforce || facts.Mode == config.ModeEnforce {
			p.guard.HardCap = guard.Cut
		}
	}
	if p.Enforces && facts.RecentMarkers < maxRecentMarkers {
		p.Retries = p.Route.Recovery.MaxRetries
	}
	if p.Prefilled || p.HasStops { // then nothing more to say is an answer
		p.guard.EmptyAnswer = guard.Ignore
	}
	if !p.HasTools {
		p.guard.LeakedCall = guard.Ignore
	}
}

func (p *Plan) chooseWay(client agent.Agent) {
	switch {
	case p.Stream:
		if p.Enforces && client.NeverAsksAgain {
			p.guard.Hold = guard.HoldCalls
		}
	case !p.Watches:
		p.Relay = true
	case !p.Route.GuardNonStreaming:
		p.Relay, p.Unguarded = true, receipt.NonStreaming
	default:
		p.Assemble, p.guard.Hold = p.Enforces && !p.Unassemblable, guard.HoldNothing
	}
}

// Guard returns the limits of an attempt on a target.
func (p *Plan) Guard(target *upstream.Target) guard.Settings {
	settings := p.guard
	if settings.StallTimeout == 0 && target.Provider.StreamsCalls {
		settings.StallTimeout = defaultStallTimeout
	}
	return settings
}
