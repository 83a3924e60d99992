package recovery

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/marker"
	"loopproxy/internal/plan"
	"loopproxy/internal/provider"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/receipt"
)

// Above this size a retry that misses the prefix cache costs too much. At this size and Flash's peak prices of
// November 2026, a nudge costs about $0.001, a miss $0.06, and a loop left to run $0.31 and 19 minutes.
const maxUncachedTokens = 200_000

// remedies is what has been tried, and what the host has refused.
type remedies struct {
	rung    int // the next one
	refused []provider.Remedy
	// spelling counts the ways to stop thinking that were refused.
	spelling int
	damped   bool
	// sent has a hash of each request's changes.
	sent []uint64
}

func (r *remedies) refuse(try Try) {
	r.damped = r.damped && try.Remedy != provider.Damp
	if try.Remedy == provider.Clean && len(try.Changes.Fields) > 0 {
		r.spelling, r.rung = r.spelling+1, r.rung-1
	} else {
		r.refused = append(slices.Clip(r.refused), try.Remedy)
	}
}

// author writes retries.
type author struct {
	plan         *plan.Plan
	conversation Conversation
	base         dialect.Changes
	// cut is nil if the latest was in an earlier request.
	cut *cut
}

// next returns the first remedy that applies: from the next rung up, and else the highest.
func (a *author) next(at *Position) (Try, bool) {
	switch {
	case at.Fuse == receipt.FuseStall && a.cut.sound() == "":
		return a.first(at, provider.Resample)
	case at.Fuse == receipt.FuseStall || at.Fuse == receipt.FuseEmpty || at.Fuse == receipt.FuseLeakedCall:
		return a.first(at, provider.Nudge, provider.Resample)
	}
	ladder := a.plan.Route.Ladder
	rung := min(max(at.rung, 0), len(ladder))
	for i := range ladder {
		if i += rung; i >= len(ladder) {
			i = len(ladder) - 1 - (i - rung)
		}
		if try, found := a.first(at, ladder[i]); found {
			at.rung = max(at.rung, i+1)
			return try, true
		}
	}
	return Try{}, false
}

// first returns the first of some remedies that applies. Gateways cache, so only one may send a body twice.
func (a *author) first(at *Position, remedies ...provider.Remedy) (Try, bool) {
	for _, remedy := range remedies {
		try := Try{Remedy: remedy, Changes: a.base}
		try.Changes.Append, try.Changes.Fields = slices.Clip(a.base.Append), map[string]string{}
		if at.sent == nil {
			at.sent = []uint64{try.hash()}
		}
		if slices.Contains(at.refused, remedy) || !a.apply(&try, at) || remedy != provider.Resample && slices.Contains(at.sent, try.hash()) {
			continue
		}
		at.sent, at.damped = append(slices.Clip(at.sent), try.hash()), at.damped || remedy == provider.Damp
		return try, true
	}
	return Try{}, false
}

func (t *Try) hash() uint64 { return xxh3.HashString(fmt.Sprint(t.Changes, t.Fallback)) }

// apply reports whether the try's remedy can apply, and then makes its changes.
func (a *author) apply(try *Try, at *Position) bool {
	damping, keepsCache := a.damping(), a.plan.PromptTokens > maxUncachedTokens
	if at.damped || try.Remedy == provider.Damp {
		maps.Copy(try.Changes.Fields, damping)
	}
	switch try.Remedy {
	case provider.Resample:
	case provider.Nudge:
		a.nudge(try, at, a.cut.healthyReasoning())
	case provider.Continue:
		return a.prefill(try)
	case provider.Damp:
		if a.cut.sound() != "" && !a.prefill(try) {
			a.nudge(try, at, a.cut.healthyReasoning())
		}
		return len(damping) > 0
	case provider.LowerEffort:
		a.nudge(try, at, a.cut.reasoningHead())
		return !keepsCache && a.lowerEffort(try, at)
	case provider.Clean:
		a.nudge(try, at, "")
		return !keepsCache && a.clean(try, at)
	}
	return true
}

// damping returns those of the host's penalties that are above the client's own.
func (a *author) damping() provider.Fields {
	fields := maps.Clone(a.plan.Route.Target.Provider.Damping[a.plan.Dialect.Name])
	maps.DeleteFunc(fields, func(name, ours string) bool { return rawjson.Value(ours).Float() <= a.plan.Penalties[name] })
	return fields
}

// nudge adds the healthy part and a message, unless the host has refused such additions.
func (a *author) nudge(try *Try, at *Position, reasoning string) {
	if slices.Contains(at.refused, provider.Nudge) {
		return
	}
	p, sound := a.plan, a.cut.sound()
	if reasoning == "" && sound != "" && try.Remedy != provider.Clean {
		reasoning = a.cut.firstThought() // a thinking model's message must have some
	}
	if p.Audience.VerifiesSignatures {
		reasoning = ""
	}
	if !p.Prefilled && (sound != "" || reasoning != "") {
		try.Changes.Append = append(try.Changes.Append, p.Dialect.History.AssistantMessage(reasoning, sound, a.cut.facts)...)
	}
	words := marker.Nudge{Language: a.conversation.Language(), Cause: at.Fuse, Retry: at.Retries + 1, Continuing: sound != "", Data: p.IsData}
	if p.HasServerTools {
		words.Links = a.conversation.Links()
	}
	try.Changes.Append = append(try.Changes.Append, p.Dialect.UserMessage(words.Text()))
}

func (a *author) prefill(try *Try) bool {
	p := a.plan
	way, possible := p.Route.Target.Provider.Prefill[p.Dialect.Name]
	if !possible || a.cut.sound() == "" || p.Prefilled || way.NoTools && p.HasTools || way.Root != "" && !p.Route.Target.IsProviders() {
		return false
	}
	items := p.Dialect.History.AssistantMessage("", a.cut.sound(), a.cut.facts)
	if last := &items[len(items)-1]; way.Mark != "" {
		*last = last.Set(way.Mark, true)
	}
	maps.Copy(try.Changes.Fields, way.Request)
	try.Changes.Append, try.Root = append(try.Changes.Append, items...), way.Root
	return true
}

func (a *author) lowerEffort(try *Try, at *Position) bool {
	p := a.plan
	if try.Fallback, try.Changes.Model = p.Fallback != nil, p.FallbackModel; try.Fallback {
		clear(try.Changes.Fields) // they were in the first host's words
	}
	if try.Fallback || p.FallbackModel != "" {
		return true
	}
	try.Changes.Effort = p.Route.Target.Provider.LowerThan(p.Effort)
	return at.Thought && !p.ThinkingOff && try.Changes.Effort != ""
}

func (a *author) clean(try *Try, at *Position) bool {
	p, changes, host := a.plan, &try.Changes, a.plan.Route.Target.Provider
	// A model that does not think may have no switch, and one that does may have ignored the client's.
	hasSwitchOn := p.HasSwitch && !p.ThinkingOff
	changes.StopThinking = at.Thought || hasSwitchOn
	// With thinking on, earlier reasoning must stay.
	changes.DropReasoning = changes.StopThinking || p.ThinkingOff
	switch {
	case !changes.StopThinking && slices.Contains(at.refused, provider.Nudge):
		return false // the model would see nothing new
	case !changes.StopThinking || p.Dialect != chat.Dialect && !host.OneSwitch || hasSwitchOn && host.IsGuess():
	case at.spelling < len(host.ThinkingOff):
		maps.Copy(changes.Fields, host.ThinkingOff[at.spelling])
	default:
		return p.HasSwitch || p.ThinkingOff
	}
	return true
}
