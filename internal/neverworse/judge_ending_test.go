package neverworse

import (
	"slices"
	"strings"
)

var endings = map[trouble]ending{answers: done, runsOut: limited, refuses: refused}

// judgeEnding requires the model's own ending, a failure that shows, or a notice once nothing more can be tried.
func (h *hearing) judgeEnding() {
	last, got, delivered := h.last(), h.reading.ending, h.delivered()
	switch {
	case last.trouble.isModelsWord():
		h.require(got == endings[last.trouble] && !h.hasNotice(), "the model %s, and the client sees %q", last.trouble, got)
	case h.hasNotice():
		h.require(h.callsForCut(last) || last.isRefusedAsInvalid(), "a failure looks like success: the last attempt %s, and there is a notice", last.trouble)
	case got != failed && h.require(delivered != nil, "a failure looks like success: the last attempt %s, and the client sees %q", last.trouble, got):
		wasCut := slices.ContainsFunc(h.spent, func(t *take) bool { return t.trouble.isLoop() && t.n < delivered.n })
		h.require(!wasCut || strings.TrimSpace(h.reading.text) != "" || len(h.reading.calls) > 0 || delivered.trouble == leaksCall, "a cut ends in a silent, empty turn")
	}
	if last.trouble.isLoop() || last.trouble.isFinished() || last.trouble == stalls && h.seesStalls() && last.request.Stream {
		h.judgeEffort()
	}
}

// judgeEffort requires a reason for which trouble was not tried again.
func (h *hearing) judgeEffort() {
	last := h.last()
	switch {
	case len(h.spent) >= budget || h.count((*take).isRefusedAsInvalid) > 0:
	case last.trouble.isFinished() && h.count(func(t *take) bool { return t.trouble.isFinished() }) > 1: // it is retried once
	case h.stream && h.isData() && strings.TrimSpace(h.reading.text) != "": // nothing may be joined to data
	case !last.request.Stream && h.reading.ending != failed: // the tokens are spent, and the body is as it came
	case h.got.broken && len(h.reading.calls) > 0:
		h.require(h.client.name != claudeCode.name, "the connection is broken on a client that does not ask again")
	default:
		h.require(false, "the last attempt %s, and is not retried", last.trouble)
	}
}

// judgeCalls requires that the calls of the delivered response run, each once, and no other.
func (h *hearing) judgeCalls() {
	ran, delivered := h.reading.ran(), h.delivered()
	if delivered == nil {
		h.require(len(ran) == 0 || h.isAsDirect(), "calls run from an attempt that was cut or failed: %.200q", ran)
		return
	}
	if delivered.trouble == answers {
		h.require(slices.Equal(ran, delivered.calls), "the calls that run are not the answer's: %.200q", ran)
	}
	for i, call := range h.reading.calls {
		h.require(call.name == "shell", "a call has the name %q", call.name)
		h.require(i >= len(delivered.calls) && delivered.place == inCall || i < len(delivered.calls) && call.arguments == delivered.calls[i],
			"a call is not the last attempt's: %.200q", call.arguments)
	}
}

// isAsDirect reports whether the only response that the client has seen failed with no cut, as it would have with no proxy.
func (h *hearing) isAsDirect() bool {
	last := h.last()
	isOnly := !slices.ContainsFunc(h.takes, func(t *take) bool { return t != last && t.trouble != rejects })
	return isOnly && (!h.callsForCut(last) || last.trouble == stalls && !h.seesStalls())
}
