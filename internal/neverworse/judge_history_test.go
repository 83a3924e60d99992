package neverworse

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// judgeRequests is about what the host was asked. It reports whether there is an attempt to judge.
func (h *hearing) judgeRequests() bool {
	for _, request := range h.sent {
		if !h.require(request.Refusal == "", "DeepSeek would refuse request %d: %s", request.N, request.Refusal) {
			return false
		}
	}
	isStuck := h.past.stuck && h.output != compaction && h.output != prefill
	if isStuck && h.past.steps >= stopAfterRounds {
		h.require(len(h.sent) == 0 && h.record.steps == "stopped", "a turn that is stuck is not stopped")
		h.require(h.hasNotice() && !h.isData() || h.reading.ending == failed && h.reading.text == "", "the stop does not show")
		return false
	}
	if !h.require(len(h.takes) > 0, "the host is never asked") {
		return false
	}
	if !h.record.resumed && !h.client.keepsClosed || len(h.spent) == len(h.takes) && h.takes[0].n == 1 {
		h.judgeFirstRequest(isStuck)
	}
	for i, t := range h.spent[1:] {
		h.require(!h.spent[i].trouble.isLoop() || h.ladder != nil || string(t.request.Body) != string(h.spent[i].request.Body), "a request that looped is sent again as it was")
		if !h.spent[0].isRefusedAsInvalid() { // a host that refuses the scrubbed history is sent the client's own
			h.judgeFreeOfLoops("a retry", historyOf(t.request.Body), h.all[:t.n-1])
		}
	}
	paid := h.count(func(t *take) bool { return !t.isRefusedAsInvalid() && (h.stream || t.trouble.isLoop()) })
	h.require(paid <= budget, "%d attempts are made on one budget", paid)
	return true
}

func (h *hearing) judgeFirstRequest(isStuck bool) {
	sent, own := historyOf(h.sent[0].Body), historyOf(h.body)
	h.require(isStuck == (h.record.steps == "nudged"), "the receipt says %q of the steps", h.record.steps)
	switch {
	case isStuck:
		added := sent.Array()[min(len(own.Array()), len(sent.Array())):]
		h.require(strings.HasPrefix(sent.Raw, strings.TrimSuffix(own.Raw, "]")) && len(added) == 1 && added[0].Get("role").Str == "user",
			"a turn that is stuck does not get just a nudge")
	case h.stream:
		h.require(string(h.sent[0].Body) == string(h.body), "a healthy request is changed")
	default:
		h.require(sent.Raw == own.Raw, "a healthy history is changed")
	}
}

// judgeNext is about the request that follows the answer.
func (h *hearing) judgeNext(next *exchange) {
	if h.past.stuck && len(h.reading.calls) > 0 { // the turn goes on, and may be nudged again
		return
	}
	if !h.require(len(next.sent) > 0, "the next request does not go through") {
		return
	}
	sent := next.sent[0]
	h.require(sent.Refusal == "", "DeepSeek would refuse the next request: %s", sent.Refusal)
	if len(h.takes) > 0 && h.isUntouched() && (h.takes[0].n == 1 || !h.client.keepsClosed) {
		h.require(string(sent.Body) == string(next.body), "a healthy history is changed in the next request")
		return
	}
	history := historyOf(sent.Body)
	h.judgeFreeOfLoops("the next history", history, h.all)
	kept := stringsOf(history)
	for _, t := range h.takes {
		for _, u := range t.units {
			if strings.Contains(h.reading.stored, u.text) && !h.require(strings.Contains(kept, u.text), "the next history has lost %q", u.text) {
				return
			}
		}
	}
	for _, call := range h.reading.calls {
		h.require(strings.Contains(kept, call.id), "the next history has lost a call")
	}
}

// judgeFreeOfLoops allows a loop its first copy, and a part of the second that may pass for a whole one.
func (h *hearing) judgeFreeOfLoops(what string, history gjson.Result, takes []*take) {
	text := stringsOf(history)
	h.require(!strings.Contains(text, "["+ours), "our words are in %s", what)
	for _, t := range takes {
		if t.trouble == loops {
			alike := len(slices.DeleteFunc(slices.Clone(takes), func(other *take) bool { return other.loop != t.loop }))
			copies := strings.Count(text, strings.TrimSpace(t.loop))
			h.require(copies <= 2*alike || t == h.delivered() && t.place == inCall, "%s has %d copies of %q", what, copies, t.loop)
		}
	}
}

// stringsOf returns all the text in a value that a model would read.
func stringsOf(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Str + "\n"
	}
	var text strings.Builder
	for key, child := range value.ForEach {
		if key.Str != "encrypted_content" && key.Str != "reasoning_details" {
			text.WriteString(stringsOf(child))
		}
	}
	return text.String()
}
