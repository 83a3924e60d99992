package proxy

import (
	"loopproxy/internal/body"
	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/plan"
	"loopproxy/internal/receipt"
	"loopproxy/internal/recovery"
	"loopproxy/internal/reply"
	"loopproxy/internal/route"
)

// newExchange plans a model call. For one that is to be relayed unread, it returns only the changes to make.
func newExchange(c *call, s *shared, r *route.Route, mode string, request *dialect.Request, kept *body.Kept) (*exchange, dialect.Changes) {
	history := newConversation(s.readers, request, kept, r, mode)
	review := history.review
	if c.record.Scrubs = review.Scrubs; review.Off && mode != config.ModeOff {
		mode, c.record.OptOut = config.ModeOff, "message"
	}
	p := plan.New(c.in, request, r, plan.Facts{Mode: mode, RecentMarkers: review.RecentMarkers})
	c.record.noteUnguarded(p.Unguarded)
	x := &exchange{call: c, shared: s, plan: p, history: history, reply: reply.New(c.client, p)}
	base := x.checkSteps(request)
	if p.Relay && x.stuck == "" {
		base.Replace = review.Replace
		return nil, base
	}
	x.ladder = recovery.NewLadder(p, history, base, len(review.Replace) > 0)
	if p.Enforces && p.Stream {
		if comeback, found := s.comebacks.Take(c.in.Header, request); found {
			c.record.Resumes = comeback.ID
			x.ladder.Resume(comeback.Position)
		}
	}
	return x, dialect.Changes{}
}

// checkSteps stops a turn whose steps repeat, or returns the nudge for it.
func (x *exchange) checkSteps(request *dialect.Request) (nudge dialect.Changes) {
	p := x.plan
	if !p.Route.Steps.Enabled || !p.Watches || !p.IsStep {
		return nudge
	}
	verdict := x.shared.steps.Review(request, p.Route.Steps.StopAfter)
	note := func(action string) { x.record.Steps = receipt.Steps{Action: action, Rounds: verdict.Rounds} }
	switch {
	case !verdict.Nudge && !verdict.Stop:
	case !p.Enforces:
		note("observed")
	case verdict.Stop:
		note("stopped")
		language := x.history.Language()
		x.stuck = verdict.StopText(language) + language.Advice(p.Route.AllowOverride)
	default:
		note("nudged")
		nudge.Append = append(nudge.Append, p.Dialect.UserMessage(verdict.NudgeText(x.history.Language())))
	}
	return nudge
}
