package proxy_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func TestACutInEachBlockHasAValidEnding(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for channel, loop := range loops {
			for _, ending := range []string{config.EndingNotice, config.EndingError} {
				timed(t, channel+","+ending, func(t *testing.T) {
					r := s.start(t, loop).configure(noRetries, func(c *config.Config) { c.Ending = ending })
					got := r.post(s.request())
					a := got.answer()
					contains(t, "explanation", a.explanation(t), "degenerate-loop", "characters were dropped", "loopproxy: off")
					equal(t, "ends in an error", a.finish == "error", ending == config.EndingError || !s.stream)
					equal(t, "is a 422", got.status == http.StatusUnprocessableEntity, !s.stream)
					isStub(t, "answer", a.reasoning+a.text)
					equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
					r.attempts(1)
					r.reported("trip", "degenerate-loop "+channel+" ended")
					r.reported("fault")
				})
			}
		}
	})
}

func TestUsageAfterACutIsAnEstimateThatErrsLow(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop).configure(noRetries)
		a := r.ask(s.request(user(prose(6, 4000))))
		require(t, a.input > 400 && a.input <= 1200, "%d input tokens for 4,000 English characters", a.input)
		require(t, a.output > 0 && int(a.output) < r.outcome(r.sent(1)).Chars*6/10, "%d output tokens", a.output)
	})
}

// steadyThought is healthy reasoning that takes twice as long as the thinking timeout.
var steadyThought = mock.Reply{DeltaChars: 64, Pace: 2 * time.Second, Steps: []mock.Step{mock.Think(prose(7, 3000)), mock.Say(goodText)}}

func TestEachFuseTrips(t *testing.T) {
	long := mock.Prose(mock.English, 7, 3000)
	wide := func(steps ...mock.Step) mock.Reply {
		return mock.Reply{DeltaChars: 200, Steps: append(steps, mock.Stall())}
	}
	cap2000 := func(f *config.Fuses) { f.HardCapChars = 2000 }
	cases := map[string]struct {
		fuses func(*config.Fuses)
		reply mock.Reply
		trip  string
	}{
		"strict timer under healthy reasoning": {
			func(f *config.Fuses) { f.ReasoningIsProgress = false }, steadyThought, "thinking-only-timeout reasoning",
		},
		"volume in tokens": {func(f *config.Fuses) { f.MaxThinkingTokens = 600 }, wide(mock.Think(long)), "thinking-volume reasoning"},
		"volume after text": {
			func(f *config.Fuses) { f.MaxThinkingChars = 2000 }, wide(mock.Say(goodText), mock.Think(long)), "thinking-volume reasoning",
		},
		"hard cap over two channels": {cap2000, wide(mock.Think(long[:1500]), mock.Say(long[1500:])), "hard-cap text"},
		"hard cap in a call":         {cap2000, wide(mock.Call("run", openArgs+strings.ReplaceAll(long, "\n", " "))), "hard-cap tool_args"},
		"strict unit rule": {
			func(f *config.Fuses) { f.UnitRepeats = config.Strict().Fuses.UnitRepeats },
			wide(mock.Think(goodThought + strings.Repeat("Let me see. ", 4))), "degenerate-loop reasoning",
		},
	}
	everyStyle(t, func(t *testing.T, s style) {
		for name, c := range cases {
			timed(t, name, func(t *testing.T) {
				r := s.start(t, c.reply).configure(noRetries, func(cfg *config.Config) { c.fuses(&cfg.Fuses); cfg.Hold.Headers = never })
				contains(t, "explanation", r.ask(s.request()).explanation(t), strings.Fields(c.trip)[0])
				equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
				r.reported("trip", c.trip+" ended")
			})
		}
	})
}

func TestFusesSpareHealthyWork(t *testing.T) {
	defaults := func(*config.Config) {}
	cases := map[string]struct {
		change func(*config.Config)
		reply  mock.Reply
	}{
		"a queued request":        {defaults, fast(mock.KeepAlive(), mock.Pause(10*time.Minute), mock.Say(goodText))},
		"a pause after text":      {defaults, fast(mock.Say(goodText), mock.Think("Hm"), mock.Pause(10*time.Minute), mock.Say("."))},
		"a loading banner":        {defaults, fast(mock.Think("Loading the model…"), mock.Pause(10*time.Minute), mock.Think(goodThought), mock.Say(goodText))},
		"a call that comes whole": {defaults, fast(mock.Think(goodThought), mock.KeepAlive(), mock.Pause(10*time.Minute), mock.Call("run", goodArgs), mock.Say(goodText))},
		"long, steady reasoning":  {defaults, steadyThought},
		"characters are code points": {
			func(c *config.Config) { c.Fuses.MaxThinkingChars, c.Fuses.HardCapChars = 300, 300+len(goodText) },
			fast(mock.Think(mock.Prose(mock.Chinese, 1, 300)), mock.Say(goodText)),
		},
		"a rule that is switched off": {func(c *config.Config) {
			c.DisabledRules.Reasoning = []string{"tight-period-loop", "char-collapse-loop", "sentence-recycle", "gram-recycle", "sparse-repeat", "counter-loop"}
		}, finiteLoop},
	}
	everyStyle(t, func(t *testing.T, s style) {
		for name, c := range cases {
			timed(t, name, func(t *testing.T) {
				r := s.start(t, c.reply).configure(c.change)
				contains(t, "text", r.ask(s.request()).text, goodText)
				r.reported("trip")
			})
		}
	})
}

func TestATitleIsNeverCut(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, finiteLoop)
		r.untouched(set(s.request(), s.capKey, "256"))
		r.reported("trip")
		r.configure(noRetries).ask(set(s.request(), s.capKey, "257")).explanation(t)
	})
}

func TestWeSpeakTheLanguageOfTheConversation(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop).configure(func(c *config.Config) { c.Recovery.MaxRetries = 1 })
		a := r.ask(s.request(user("请帮我修复这个错误"), user("<system-reminder>The date has changed.</system-reminder>")))
		contains(t, "explanation", a.explanation(t), "已中止")
		contains(t, "nudge", words(s.history(r.sent(2))...), "最终答案")
	})
}
