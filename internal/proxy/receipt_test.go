package proxy_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/receipt"
)

// told returns the receipt as the client got it: in a comment ahead of a stream's last event, or in headers.
func (p *reply) told() (outcome string, attempts int) {
	t := p.r.t
	t.Helper()
	equal(t, "id", p.header.Get(receipt.IDHeader), p.r.lastReceipt().ID)
	if !p.r.stream {
		return p.header.Get(receipt.OutcomeHeader), must(strconv.Atoi(p.header.Get(receipt.AttemptsHeader)))
	}
	comment := p.comment()
	equal(t, "id in the comment", comment.Get("id").Str, p.header.Get(receipt.IDHeader))
	return comment.Get("outcome").Str, len(comment.Get("attempts").Array())
}

func (p *reply) comment() gjson.Result {
	t := p.r.t
	t.Helper()
	_, rest, found := strings.Cut(p.body, "\n: loopproxy ")
	require(t, found, "no receipt in:\n%s", brief(p.body))
	line, rest, _ := strings.Cut(rest, "\n")
	equal(t, "events after the receipt", len(events(t, rest)), 1)
	return gjson.Parse(line)
}

func TestTheClientIsToldWhatHappened(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for outcome, replies := range map[string][]mock.Reply{
			"recovered": {thinkingLoop, textLoop, goodAnswer},
			"ended":     {thinkingLoop, thinkingLoop, thinkingLoop, thinkingLoop},
		} {
			got, attempts := s.start(t, replies...).post(s.request()).told()
			equal(t, "receipt", []any{got, attempts}, []any{outcome, len(replies)})
		}
	})
}

func TestABodyThatWasNotChangedHasItsReceiptInHeaders(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		for _, c := range []struct {
			mode    string
			reply   mock.Reply
			outcome string
		}{{"enforce", goodAnswer, "clean"}, {"observe", fast(mock.Say(longLoop)), "observed"}, {"off", goodAnswer, "unguarded"}} {
			outcome, attempts := s.start(t, c.reply).post(s.request(), modeHeader, c.mode).told()
			equal(t, c.mode, []any{outcome, attempts}, []any{c.outcome, 1})
		}
	})
}

func TestTheCommentNamesEachAttemptAndQuotesNothing(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		retry := goodAnswer
		retry.Usage = mock.Usage{Input: 500, Output: 77}
		attempts := s.start(t, thinkingLoop, retry).post(s.request()).comment().Get("attempts").Array()
		spent := attempts[0].Get("output_tokens").Int()
		require(t, spent > 100, "the cut attempt spent %d tokens", spent)
		equalJSON(t, "first attempt", attempts[0].Raw, fmt.Sprintf(`{"fuse":"degenerate-loop","rule":"tight-period-loop","output_tokens":%d}`, spent))
		equalJSON(t, "second attempt", attempts[1].Raw, `{"remedy":"nudge","output_tokens":77}`)
	})
}

func TestOneIDFindsARequestInTheLog(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r, log := s.observed(t, thinkingLoop, textLoop, goodAnswer)
		id := r.post(s.request(), "X-Request-Id", "7d444840-9dc0-11d1-b245-5ffdce74fad2").header.Get(receipt.IDHeader)
		r.settle()
		for line := range strings.Lines(log.String()) {
			contains(t, "line", line, quote(id))
		}
		contains(t, "log", log.String(), "7d444840-9dc0-11d1-b245-5ffdce74fad2")
		next := r.post(s.request()).header.Get(receipt.IDHeader)
		require(t, next != "" && next != id, "the ids are %q and %q", id, next)
	})
}

func TestTheReceiptHasFailuresAndOptOuts(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t)
		for _, status := range []int{http.StatusUnauthorized, http.StatusNotFound} {
			r.upstream.script(mock.Failure(status, "no"))
			r.post(s.request())
			got := r.lastReceipt()
			equal(t, "receipt", []any{got.Outcome, got.Status, got.Attempts[0].Failure.Status}, []any{receipt.Failed, status, status})
		}
		r.upstream.script(goodAnswer)
		r.post(s.request(), modeHeader, "off")
		equal(t, "opt-out", r.lastReceipt().OptOut, "header")
		r.post(s.request(user("loopproxy: off")))
		equal(t, "opt-out", r.lastReceipt().OptOut, "message")
	})
}

func TestTheReceiptHasABreakInAStreamThatIsRelayedUnread(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for _, unread := range []func(*config.Config){
			func(c *config.Config) { c.Mode = config.ModeOff },
			func(c *config.Config) { c.Limits.EventBytes = 64 },
		} {
			r := s.start(t, fast(mock.Say(goodText), mock.Reset())).configure(unread)
			r.post(s.request())
			got := r.lastReceipt()
			equal(t, "receipt", []any{got.Outcome, got.Failure != nil && got.Failure.Kind == receipt.FailureReset}, []any{receipt.Failed, true})
		}
	})
}

func TestAHealthyStreamHasOnlyTheID(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		got := r.post(s.request())
		equal(t, "headers", []string{got.header.Get(receipt.IDHeader), got.header.Get(receipt.OutcomeHeader)}, []string{r.lastReceipt().ID, ""})
		equal(t, "stream", got.body, string(r.outcome(r.sent(1)).Written))
	})
}
