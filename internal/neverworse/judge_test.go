package neverworse

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	// ours is in all the proxy's words, and notice opens those by which it gives up.
	ours   = "loopproxy"
	notice = "[loopproxy] "
	// budget is the first attempt and its retries.
	budget = 4
)

// hearing judges one exchange.
type hearing struct {
	*scenario
	*exchange
	// spent has the attempts that share this request's budget: its own, and those of the requests that it resumes.
	spent []*take
	// all has the turn's attempts so far.
	all    []*take
	faults []string
}

// judge returns each way in which a turn breaks a promise.
func judge(s *scenario, t turn) (faults []string) {
	var spent, all []*take
	for i, x := range t.asks {
		if !x.record.resumed {
			spent = nil
		}
		spent, all = append(spent, x.takes...), append(all, x.takes...)
		h := &hearing{scenario: s, exchange: x, spent: spent, all: all}
		h.require(x.record.resumed || i == 0 || t.asks[i-1].record.outcome != "handed-back" || len(t.asks[i-1].takes) >= budget || t.asks[i-1].last().trouble == stalls,
			"the request is not known when it comes back")
		h.hear()
		if i == len(t.asks)-1 && t.next != nil {
			h.judgeNext(t.next)
		}
		faults = append(faults, h.faults...)
	}
	return faults
}

func (h *hearing) hear() {
	h.faults = append(h.faults, h.reading.invalid...)
	h.require(h.leftOpen == 0, "a response of the host is left open")
	if !h.judgeRequests() {
		return
	}
	h.judgeReceipt()
	if h.isUntouched() {
		h.judgeAgainstDirect()
		return
	}
	h.judgeEnding()
	h.judgeCalls()
	h.judgeText()
}

func (h *hearing) require(holds bool, fault string, args ...any) bool {
	if !holds {
		h.faults = append(h.faults, fmt.Sprintf(fault, args...))
	}
	return holds
}

func (x *exchange) last() *take { return x.takes[len(x.takes)-1] }

// callsForCut reports whether the proxy has a reason to step in.
func (h *hearing) callsForCut(t *take) bool {
	return t.trouble.isLoop() || t.trouble.isFinished() || t.trouble == stalls
}

func (h *hearing) isUntouched() bool {
	return len(h.takes) == 1 && !h.callsForCut(h.last()) && !h.record.resumed
}

func (h *hearing) hasNotice() bool { return strings.Contains(h.reading.text, notice) }

// delivered returns the take that the client has been given as the model's whole response, if any.
func (h *hearing) delivered() *take {
	if h.reading.ending == failed || h.hasNotice() {
		return nil
	}
	for _, t := range slices.Backward(h.takes) {
		// A response that was withheld may be given after all, if nothing better came. So may a body that never streamed.
		if t.trouble.isFinished() && (t == h.last() || t.place != inCall) || t == h.last() && (t.trouble.isModelsWord() || t.trouble == loops && !t.request.Stream) {
			return t
		}
	}
	return nil
}

func (h *hearing) count(matches func(*take) bool) (n int) {
	for _, t := range h.spent {
		if matches(t) {
			n++
		}
	}
	return n
}

// isRefusedAsInvalid reports whether the host will not take the request in this form.
func (t *take) isRefusedAsInvalid() bool {
	return t.status == http.StatusBadRequest || t.status == http.StatusNotFound
}
