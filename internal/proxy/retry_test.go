package proxy_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func busy(status int, retryAfter string) mock.Reply {
	failure := mock.Failure(status, "busy")
	failure.Header = http.Header{"Retry-After": {retryAfter}}
	return failure
}

func TestARetryThatFailsIsLeftToTheClient(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct {
			reply  mock.Reply
			status int // for a call that does not stream
		}{
			"429":                 {mock.Failure(http.StatusTooManyRequests, "slow down"), http.StatusTooManyRequests},
			"503":                 {mock.Failure(http.StatusServiceUnavailable, "busy"), http.StatusServiceUnavailable},
			"402":                 {mock.Failure(http.StatusPaymentRequired, "no balance"), http.StatusPaymentRequired},
			"a long Retry-After":  {busy(http.StatusTooManyRequests, "600"), http.StatusTooManyRequests},
			"an odd Retry-After":  {busy(http.StatusTooManyRequests, "-1"), http.StatusTooManyRequests},
			"a reset at once":     {mock.Reply{BeforeHeaders: mock.Reset()}, http.StatusBadGateway},
			"a reset in the text": {fast(mock.Say(goodText), mock.Reset()), http.StatusBadGateway},
			"a reset in a call":   {fast(mock.Call("run", goodArgs), mock.Reset()), http.StatusBadGateway},
			"no headers":          {mock.Reply{BeforeHeaders: mock.Stall()}, http.StatusGatewayTimeout},
			"only keep-alives":    {mock.Reply{Pace: 20 * time.Second, Steps: []mock.Step{mock.RawForever(": keep-alive\n\n")}}, http.StatusGatewayTimeout},
		} {
			timed(t, name, func(t *testing.T) {
				r := s.start(t, thinkingLoop, c.reply, goodCall).configure(func(c *config.Config) { c.Hold.Headers = never })
				got := r.post(s.request())
				got.failed(name)
				if r.attempts(2); !s.stream {
					equal(t, "status", got.status, c.status)
					equal(t, "the upstream's Retry-After", got.header.Get("Retry-After"), c.reply.Header.Get("Retry-After"))
					return
				}
				got.hasNothingToRun()
				r.ask(s.request()).ranGoodCall(t)
				r.reported("remedy", "nudge", "lower-effort")
			})
		}
	})
}

func TestARetryWaitsAsRetryAfterSays(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, in25Seconds := range map[string]func() string{
			"seconds": func() string { return "25" },
			"a date":  func() string { return time.Now().Add(25 * time.Second).UTC().Format(http.TimeFormat) },
		} {
			timed(t, name, func(t *testing.T) {
				r, began := s.start(t, thinkingLoop, busy(http.StatusServiceUnavailable, in25Seconds()), goodCall), time.Now()
				got := r.post(s.request())
				got.answer().ranGoodCall(t)
				equal(t, "wait", time.Since(began), 25*time.Second)
				equal(t, "third request", string(r.sent(3).Body), string(r.sent(2).Body))
				require(t, !s.stream || strings.Count(got.body, s.heartbeat) >= 2, "no heartbeats in the wait")
			})
		}
		timed(t, "within the budget", func(t *testing.T) {
			r := s.start(t, thinkingLoop, busy(http.StatusTooManyRequests, "2"))
			r.post(s.request()).failed("a retry that is never let in")
			r.attempts(4)
		})
		timed(t, "but the client's own request does not", func(t *testing.T) {
			r := s.start(t, busy(http.StatusTooManyRequests, "2"))
			equal(t, "status", r.post(s.request()).status, http.StatusTooManyRequests)
			r.attempts(1)
		})
	})
}

func TestARungThatTheHostRefusesIsSkipped(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity} {
			r := s.start(t, thinkingLoop, thinkingLoop, mock.Failure(status, "this model has no efforts"), goodCall).
				configure(func(c *config.Config) { c.Recovery.MaxRetries = 2 })
			r.ask(s.request()).ranGoodCall(t)
			r.reported("remedy", "nudge", "lower-effort", "clean")
		}
	})
}

func TestALadderThatIsRefusedWholeEndsInANotice(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, mock.Failure(http.StatusBadRequest, "no"))
		contains(t, "explanation", r.ask(s.request()).explanation(t), "degenerate-loop", "The retry failed", "400")
	})
}

func TestARefusalOfOurOwnEditsIsNotTheClients(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r, body := s.start(t, mock.Failure(http.StatusBadRequest, "bad signature"), goodAnswer), s.request(s.loopedHistory()...)
		equal(t, "text", r.ask(body).text, goodText)
		equal(t, "second history", s.history(r.sent(2)), s.loopedHistory())
	})
}

func TestARetryWithNoAnswerIsNoRecovery(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, empty := range map[string]mock.Reply{"reasoning only": fast(mock.Think(goodThought)), "only white space": fast(mock.Say("\n\n"))} {
			t.Run(name, func(t *testing.T) {
				s.start(t, thinkingLoop, empty, goodCall).ask(s.request()).ranGoodCall(t)
				contains(t, "explanation", s.start(t, thinkingLoop, empty).ask(s.request()).explanation(t), "degenerate-loop")
			})
		}
		atLimit := mock.Reply{Finish: "length", Steps: []mock.Step{mock.Think("Hm")}}
		equal(t, "finish at the token limit", s.start(t, thinkingLoop, atLimit).ask(s.request()).finish, "length")
	})
}
