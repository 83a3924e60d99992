package neverworse

import (
	"slices"
	"time"
)

const (
	heartbeat = 10 * time.Second
	// The start of a call may wait this long, in case it loops at once.
	callGrace = 2 * time.Second
)

// judgeAgainstDirect is for a request in which the proxy had no reason to step in.
func (h *hearing) judgeAgainstDirect() {
	direct := h.direct(h.last(), h.request(h.body))
	want, got := read(h.scenario, direct), h.reading
	h.require(got.ending == want.ending, "the ending is %q, and directly %q", got.ending, want.ending)
	if h.last().trouble == rejects {
		h.require(h.got.status == direct.status && string(h.got.body) == string(direct.body) &&
			h.got.header.Get("Retry-After") == direct.header.Get("Retry-After"), "the host's error is changed")
	}
	if want.ending != failed {
		h.require(got.text == want.text && got.reasoning == want.reasoning, "directly, the text is %q and the reasoning %q", want.text, want.reasoning)
		h.require(slices.EqualFunc(got.calls, want.calls, func(a, b toolCall) bool { return a.id == b.id && a.name == b.name && a.arguments == b.arguments }),
			"directly, the calls are %.200v", want.calls)
	}
	if h.stream && direct.status != 0 {
		h.require(h.got.broken == direct.broken, "directly, broken is %t", direct.broken)
		h.judgeBytes(got.events, want.events)
		h.judgeDelay(direct, want)
	}
}

// judgeBytes allows nothing but heartbeats to be added.
func (h *hearing) judgeBytes(got, want []event) {
	for _, e := range got {
		if len(want) > 0 && e.raw == want[0].raw {
			want = want[1:]
		} else if !h.require(e.isHeartbeat(), "a healthy stream is changed at %q", e.raw) {
			return
		}
	}
	h.require(len(want) == 0, "a healthy stream loses %d events", len(want))
}

func (h *hearing) judgeDelay(direct *delivery, want *reading) {
	silence := h.got.longestSilence()
	h.require(silence <= direct.longestSilence()+heartbeat, "the client hears nothing for %v, and directly for %v", silence, direct.longestSilence())
	if len(want.calls) == 0 || len(h.reading.calls) == 0 || h.client.name == claudeCode.name || h.habit == interleaves {
		return
	}
	if call, began := want.calls[0], h.reading.calls[0].began; call.ended-call.began > 2*heartbeat {
		h.require(began <= call.began+callGrace+heartbeat, "a long call shows after %v, and directly after %v", began, call.began)
	}
}
