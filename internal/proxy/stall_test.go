package proxy_test

import (
	"slices"
	"testing"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func TestAStallEndsInARetry(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for channel, begun := range map[string]mock.Step{"reasoning": mock.Think(goodThought), "text": mock.Say(earlyText), "tool_args": mock.Call("run", openArgs)} {
			timed(t, channel, func(t *testing.T) {
				r, began := s.start(t, fast(begun, mock.Stall()), goodCall).configure(hostedBy("deepseek")), time.Now()
				r.askAsAnAgent(s.request()).ranGoodCall(t)
				equal(t, "wait", time.Since(began), time.Minute)
				equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
				r.reported("trip", "stall "+channel+" retried")
				// Silence is not the model's fault, so only text that is out changes the request.
				equal(t, "the same request again", string(r.sent(2).Body) == string(r.sent(1).Body), channel != "text" || !s.stream)
			})
		}
	})
}

func TestWhatOnlyLooksLikeAStallIsWaitedFor(t *testing.T) {
	long := mock.Pause(10 * time.Minute)
	everyStream(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct {
			provider string
			steps    []mock.Step
		}{
			"a queue":                  {"deepseek", []mock.Step{mock.KeepAlive(), long, mock.KeepAlive(), long}},
			"keep-alives in an answer": {"deepseek", append([]mock.Step{mock.Think(goodThought)}, slices.Repeat([]mock.Step{mock.Pause(40 * time.Second), mock.KeepAlive()}, 5)...)},
			"a long prompt":            {"llamacpp", []mock.Step{mock.Think(""), long}},
			"a host that buffers":      {"ollama", []mock.Step{mock.Think(goodThought), long}},
		} {
			timed(t, name, func(t *testing.T) {
				s.start(t, fast(append(c.steps, mock.Call("run", goodArgs))...)).configure(hostedBy(c.provider)).untouched(s.request())
			})
		}
	})
}

func TestTheStallTimeoutCanBeSetForAnyHost(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		timed(t, "ollama", func(t *testing.T) {
			r, began := s.start(t, fast(mock.Think(goodThought), mock.Stall()), goodCall), time.Now()
			r.configure(hostedBy("ollama"), func(c *config.Config) { c.Fuses.StallTimeout = 7 * time.Second }).ask(s.request()).ranGoodCall(t)
			equal(t, "wait", time.Since(began), 7*time.Second)
		})
	})
}
