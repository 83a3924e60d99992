package neverworse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A slow loop in reasoning may meet the timer before the detector.
var fuses = map[trouble][]string{
	loops: {"degenerate-loop", "thinking-only-timeout"}, repeatsCalls: {"degenerate-loop"},
	stalls: {"stall"}, saysNothing: {"empty-answer"}, leaksCall: {"leaked-call", "empty-answer"},
}

// judgeReceipt requires that the operator and the client are told what happened.
func (h *hearing) judgeReceipt() {
	record := h.record
	h.require(record.faults == 0, "the proxy has met a fault of its own")
	h.require(record.status == h.got.status, "the receipt has status %d", record.status)
	h.require(h.got.status == 0 || h.got.header.Get("X-Loopproxy-Request-Id") == record.id, "the response does not name its receipt")
	if !h.require(len(record.fuses) == len(h.takes), "the receipt has %d attempts", len(record.fuses)) {
		return
	}
	wasCut := record.resumed
	for i, t := range h.takes {
		fuse := record.fuses[i]
		h.require(slices.Contains(fuses[t.trouble], fuse) || fuse == "" && (!t.trouble.isLoop() || !t.request.Stream),
			"attempt %d %s, and the receipt has the fuse %q", t.n, t.trouble, fuse)
		wasCut = wasCut || fuse != ""
	}
	isAnswer := h.last().trouble == answers || h.last().trouble == runsOut
	switch {
	case isAnswer && wasCut:
		h.require(record.outcome == "recovered", "an answer after a cut is called %q", record.outcome)
	case isAnswer:
		h.require(record.outcome == "clean", "an answer with no cut is called %q", record.outcome)
	case wasCut && h.delivered() != h.last() || h.last().trouble.isFinished() && record.fuses[len(h.takes)-1] != "":
		h.require(record.outcome != "clean" && record.outcome != "recovered", "a request with no answer is called %q", record.outcome)
	}
	h.require(record.outcome != "handed-back" || h.got.broken, "a request that is handed back is not broken")
	if h.stream {
		h.judgeComment()
	} else if attempts := h.got.header.Get("X-Loopproxy-Attempts"); !strings.HasPrefix(string(h.got.body), "\n") || attempts != "" {
		h.require(attempts == strconv.Itoa(len(h.takes)), "the header counts %q attempts", attempts)
		h.require(h.tells(h.got.header.Get("X-Loopproxy-Outcome")), "the header has another outcome")
	}
}

// tells reports whether the client is told the operator's outcome. An upstream's failure shows by itself.
func (h *hearing) tells(outcome string) bool {
	return outcome == h.record.outcome || h.record.outcome == "failed" && outcome == "clean"
}

func (h *hearing) judgeComment() {
	events := h.reading.events
	at := slices.IndexFunc(events, func(e event) bool { return strings.HasPrefix(e.comment, ours) })
	if at < 0 {
		wasSpliced := slices.ContainsFunc(h.takes[:len(h.takes)-1], h.callsForCut)
		h.require(h.got.broken || !wasSpliced && !h.hasNotice(), "a stream that we changed has no receipt")
		return
	}
	told := gjson.Parse(strings.TrimPrefix(events[at].comment, ours))
	h.require(at == len(events)-2, "the receipt is not just ahead of the last event")
	h.require(told.Get("id").Str == h.record.id && h.tells(told.Get("outcome").Str) &&
		slices.EqualFunc(told.Get("attempts").Array(), h.record.fuses, func(a gjson.Result, fuse string) bool { return a.Get("fuse").Str == fuse }),
		"the client's receipt is not the operator's: %s", told.Raw)
}
