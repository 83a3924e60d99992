package proxy

import (
	"slices"

	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/observe"
	"loopproxy/internal/recovery"
	"loopproxy/internal/sanitize"
)

// A request capped at this many tokens, such as for a title, is never cut.
const shortAnswerTokens = 256

// readExchange reads a model call. It returns nil if it has dealt with the
// call in another way.
func (c *call) readExchange(mode string) *exchange {
	body, ok := c.readBody()
	if !ok {
		return nil
	}
	x, pieces := (*exchange)(nil), [][]byte{body}
	if !c.proxy.report.survives("request", func() { x, pieces = c.prepare(body, mode) }) {
		c.countUnguarded(observe.UnguardedFault)
	}
	if x == nil {
		c.passUnguarded(pieces)
	} else if !c.reserve(c.reserved + int64(x.parsed.IndexBytes())) {
		c.refuseForMemory()
		return nil
	}
	return x
}

// prepare returns the exchange that guards a request, or else the body to pass on.
func (c *call) prepare(body []byte, mode string) (*exchange, [][]byte) {
	request, err := c.proxy.parser.Parse(c.dialect, c.request.Header, body)
	if err != nil {
		c.countUnguarded(observe.UnguardedNotJSON)
		return nil, [][]byte{body}
	}
	c.model = request.Model
	s, enforcing := c.settings, mode == config.ModeEnforce
	review := c.proxy.sanitizer.Review(request, sanitize.Options{Scrub: enforcing && s.Sanitize.Enabled, HonourOff: s.AllowOverride})
	c.countScrubs(review.Counts)
	base := dialect.Changes{Replace: review.Replace}

	x := newExchange(c, request)
	isShort := request.MaxTokens > 0 && request.MaxTokens <= shortAnswerTokens
	plan := recovery.Settings{MaxRetries: s.Recovery.MaxRetries, FallbackUpstream: c.mayUseFallback()}
	if s.fallback == nil || plan.FallbackUpstream {
		plan.FallbackModel = s.Fallback.Model
	}
	switch {
	case isShort:
		x.limits, plan.MaxRetries = guard.Settings{DetectorOff: true}, 0
	case mode == config.ModeOff || review.Off:
		x.limits, plan.MaxRetries = s.guard.HardCapOnly(), 0
	case mode == config.ModeObserve:
		x.observing, x.limits.HoldMax, plan.MaxRetries = true, 0, 0
		fallthrough
	default:
		x.checkSteps(&base)
	}

	switch {
	case x.stoppedAfter > 0:
	case request.SeveralChoices:
		c.countUnguarded(observe.UnguardedChoices)
		return nil, request.Build(base)
	case request.Stream:
	case isShort:
		return nil, request.Build(base)
	case !enforcing || !s.GuardNonStreaming || request.Unassemblable:
		c.countUnguarded(observe.UnguardedNonStreaming)
		return nil, request.Build(base)
	default:
		base.Stream, x.limits.HoldMax = true, 0 // nothing goes out before the end anyway
	}
	x.base, x.ladder = base, recovery.NewLadder(plan, base, review.RecentMarkers)
	return x, nil
}

func (c *call) countScrubs(counts sanitize.Counts) {
	if counts == (sanitize.Counts{}) {
		return
	}
	c.proxy.report.do(func(r Reporter) {
		r.Scrubs("loop", counts.Loops)
		r.Scrubs("marker", counts.Markers)
		r.Scrubs("token", counts.Tokens)
		r.Scrubs("copy", counts.Copies)
	})
}

// checkSteps nudges or stops a turn whose steps repeat.
func (x *exchange) checkSteps(base *dialect.Changes) {
	steps := x.settings.Steps
	if !steps.Enabled || x.wantsData {
		return
	}
	loop, action := recovery.FindStepLoop(x.parsed), "observed"
	stop := steps.StopAfter > 0 && loop.Repeats >= max(2, steps.StopAfter)
	// An error leaves no answer behind to end the turn, so the user's next words must get through.
	if stop && (x.endsInError() || !x.streaming) && x.parsed.EndsWithUser() {
		stop = false
	}
	switch {
	case !stop && !loop.Nudge:
		return
	case x.observing:
	case stop:
		action, x.stoppedAfter = "stopped", loop.Repeats
	default:
		action = "nudged"
		base.Append = append(base.Append, x.parsed.UserMessage(recovery.LanguageOf(x.parsed).StepNudge(loop.Repeats)))
	}
	x.proxy.report.do(func(r Reporter) { r.StepLoop(action, loop.Repeats, x.conversation()) })
}

// A session log this large is worth a copy of the rest of the request.
const largeLogBytes = 256 << 10

// shed lets go of what no retry will need, once the upstream has the request.
func (x *exchange) shed() {
	switch {
	case x.parsed == nil:
	case x.streaming && !x.ladder.HasRetries():
		x.language, x.parsed = recovery.LanguageOf(x.parsed), nil
		x.keepOnly(0)
	case x.parsed.LogBytes() > largeLogBytes:
		body := slices.Concat(x.parsed.Build(dialect.Changes{DropLog: true})...)
		if smaller, err := x.proxy.parser.Parse(x.dialect, x.request.Header, body); err == nil {
			x.parsed = smaller
			x.keepOnly(len(body))
		}
	}
}
