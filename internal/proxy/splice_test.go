package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

func TestARetryIsSplicedIntoOneAnswer(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for channel, loop := range loops {
			timed(t, channel, func(t *testing.T) {
				retry := goodCall
				loop.ID, loop.Usage, retry.Usage = "first", mock.Usage{Input: 900, Cached: 800}, mock.Usage{Input: 1000, Cached: 600, Output: 30}
				r := s.start(t, loop, retry)
				a := r.ask(s.request(s.midTurn()...))
				a.ranGoodCall(t)
				equal(t, "usage", []int64{a.input, a.output}, []int64{1000, 30})
				isStub(t, "answer", a.reasoning+a.text)
				if s.stream {
					equal(t, "id", a.id, "first")
					equal(t, "markers", strings.Count(a.reasoning+a.text, markerStart), 1)
				} else {
					equal(t, "what is left of the cut attempt", a.reasoning+a.text, goodThought)
				}
				equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
				r.attempts(2)
				r.reported("trip", "degenerate-loop "+channel+" retried")
				r.reported("remedy", "nudge")
				r.reported("outcome", "recovered")
			})
		}
	})
}

func TestTextIsNotSentTwice(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		// The loop is in the reasoning, so the client has exactly the early text.
		cut := fast(mock.Say(earlyText), mock.ThinkForever(unit))
		for name, c := range map[string]struct {
			replies []mock.Reply
			want    string
		}{
			"the retry goes on":       {[]mock.Reply{cut, goodAnswer}, earlyText + goodText},
			"it starts over":          {[]mock.Reply{cut, fast(mock.Say(earlyText + goodText))}, earlyText + goodText},
			"it repeats the end":      {[]mock.Reply{cut, fast(mock.Say(earlyText[150:] + goodText))}, earlyText + goodText},
			"it has nothing new":      {[]mock.Reply{cut, fast(mock.Say(earlyText))}, earlyText},
			"it restarts and calls":   {[]mock.Reply{cut, fast(mock.Say(earlyText), mock.Call("run", goodArgs))}, earlyText},
			"each retry starts over":  {[]mock.Reply{cut, cut, cut, fast(mock.Say(earlyText + goodText))}, earlyText + goodText},
			"each retry gets further": {[]mock.Reply{cut, fast(mock.Say(earlyText+goodText), mock.ThinkForever(unit)), fast(mock.Say(earlyText + goodText + "End."))}, earlyText + goodText + "End."},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, c.replies...)
				equal(t, "words", strings.Fields(r.ask(s.request()).text), strings.Fields(c.want))
				for n := range c.replies[1:] {
					sent := words(s.history(r.sent(n + 2))...)
					contains(t, "retry", sent, "go on from")
					equal(t, "copies of the text in the retry", strings.Count(sent, strings.TrimSpace(earlyText)), 1)
				}
			})
		}
		t.Run("the text itself looped", func(t *testing.T) {
			text := s.start(t, textLoop, fast(mock.Say(earlyText+goodText))).ask(s.request()).text
			equal(t, "copies of the text in "+text, strings.Count(text, surely(earlyText)), 1)
			contains(t, "text", text, goodText)
		})
	})
}

func TestAClientThatLeavesCancelsTheRetry(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for _, retry := range []mock.Reply{{BeforeHeaders: mock.Stall()}, fast(mock.Think(goodThought), mock.Stall())} {
			r := s.start(t, thinkingLoop, retry)
			wait, leave := r.begin(s.request())
			second := r.sent(2)
			leave()
			wait()
			equal(t, "retry cancelled", r.outcome(second).ClosedEarly, true)
			r.reported("outcome", "abandoned")
			r.reported("upstream")
			r.attempts(2)
		}
	})
}

func TestARetryThatGoesItsOwnWayIsSetApart(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		const same = "I will read the config first. "
		r := s.start(t, fast(mock.Say(same+"Then I run it"), mock.ThinkForever(unit)), fast(mock.Say(same+"Reading it now.")))
		equal(t, "text", r.ask(s.request()).text, same+"Then I run it\n\nReading it now.")
	})
}

func TestARetryRequestHasNoLeakedTokens(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, fast(mock.Say("Checked.\n</think>\nIt is fine.\n"), mock.ThinkForever(unit)), goodAnswer)
		r.ask(s.request())
		sent := words(s.history(r.sent(2))...)
		contains(t, "retry", sent, "Checked.", "It is fine.")
		lacks(t, "retry", sent, "</think>")
	})
}

func TestReportedInputOutlivesARefusedRetry(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		loop := thinkingLoop
		loop.Usage = mock.Usage{Input: 90_000, Output: 1}
		input := s.start(t, loop, mock.Failure(http.StatusBadRequest, "no")).ask(s.request()).input
		// Only Messages reports it ahead of the output.
		equal(t, "is the upstream's count", input == 90_000, s.name == mock.Messages)
	})
}

func TestGarbageAfterARetrysFinishIsLeftOut(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t)
		whole := r.direct(s.request(), goodCall)
		// Responses ends with its finish; the others have one event more.
		at := strings.LastIndex(strings.TrimSpace(whole), "\n\n") + 2
		if s.name == mock.Responses {
			at = len(whole)
		}
		for _, garbage := range []string{"data:data: {\n\n", `data: {"error":{"message":"overloaded"}}` + "\n\n"} {
			spoilt := mock.Reply{Body: whole[:at] + garbage, Header: http.Header{"Content-Type": {"text/event-stream"}}}
			s.start(t, thinkingLoop, spoilt).ask(s.request()).ranGoodCall(t)
		}
	})
}
