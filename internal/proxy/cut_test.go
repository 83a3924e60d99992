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
				t.Run(channel+","+ending, func(t *testing.T) {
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

func TestEachFuseTrips(t *testing.T) {
	long := mock.Prose(mock.English, 7, 3000)
	wide := func(steps ...mock.Step) mock.Reply {
		return mock.Reply{DeltaChars: 200, Steps: append(steps, mock.Stall())}
	}
	timer := func(f *config.Fuses) { f.ThinkingTimeout = soon }
	cap2000 := func(f *config.Fuses) { f.HardCapChars = 2000 }
	cases := map[string]struct {
		fuses func(*config.Fuses)
		reply mock.Reply
		trip  string
	}{
		"timer with no event": {timer, wide(mock.Think("Hm")), "thinking-only-timeout reasoning"},
		"timer under keep-alives": {
			timer, mock.Reply{Pace: time.Millisecond, Steps: []mock.Step{mock.Think("Hm"), mock.RawForever(": keep-alive\n\n")}}, "thinking-only-timeout reasoning",
		},
		"strict timer under healthy reasoning": {
			func(f *config.Fuses) { f.ThinkingTimeout, f.ReasoningIsProgress = soon, false },
			mock.Reply{Pace: time.Millisecond, Steps: []mock.Step{mock.Think(prose(7, 60_000)), mock.Say("late")}}, "thinking-only-timeout reasoning",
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
			t.Run(name, func(t *testing.T) {
				r := s.start(t, c.reply).configure(noRetries, func(cfg *config.Config) { c.fuses(&cfg.Fuses) })
				contains(t, "explanation", r.ask(s.request()).explanation(t), strings.Fields(c.trip)[0])
				equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
				r.reported("trip", c.trip+" ended")
			})
		}
	})
}

func TestFusesSpareHealthyWork(t *testing.T) {
	timer := func(c *config.Config) { c.Fuses.ThinkingTimeout = soon }
	cases := map[string]struct {
		change func(*config.Config)
		reply  mock.Reply
	}{
		"a queued request":   {timer, fast(mock.KeepAlive(), mock.Pause(3*soon), mock.Say(goodText))},
		"a pause after text": {timer, fast(mock.Say(goodText), mock.Think("Hm"), mock.Pause(3*soon), mock.Say("."))},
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
			t.Run(name, func(t *testing.T) {
				r := s.start(t, c.reply).configure(c.change)
				contains(t, "text", r.ask(s.request()).text, goodText)
				r.reported("trip")
			})
		}
	})
}

func TestNothingIsAddedOnceACallHasGoneOut(t *testing.T) {
	whole := mock.Call("run", goodArgs)
	everyStream(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct {
			reply  mock.Reply
			finish string
		}{
			"a whole call, then a loop":     {fast(mock.Think(goodThought), whole, mock.ThinkForever(unit)), "tool_calls"},
			"the call loops":                {callLoop, "length"},
			"the second of two calls loops": {mock.Reply{DeltaChars: 256, Steps: []mock.Step{whole, mock.CallForever("run", openArgs, unit)}}, "length"},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, c.reply).configure(noHold, func(c *config.Config) { c.Ending = config.EndingError })
				got := r.post(s.request())
				a := got.answer()
				equal(t, "finish", a.finish, c.finish)
				lacks(t, "stream", got.body, "loopproxy")
				if args := a.calls[len(a.calls)-1].args; c.finish == "length" {
					require(t, strings.HasPrefix(openArgs+strings.Repeat(unit, len(args)), args), "the arguments were repaired: %s", brief(args))
				} else {
					a.ranGoodCall(t)
				}
				r.attempts(1)
			})
		}
	})
}

func TestNothingOfOursEntersData(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct {
			body   string
			header []string
		}{
			"JSON output":          {body: set(s.request(), s.formatKey, `{"type":"json_object"}`)},
			"compaction by header": {s.request(), []string{"X-Deepseek-Harness-Compact", "1"}},
			"compaction by prompt": {body: s.request(user("You are performing a CONTEXT CHECKPOINT COMPACTION. Sum up."))},
		} {
			t.Run(name+",recovered", func(t *testing.T) {
				r := s.start(t, thinkingLoop, goodAnswer)
				equal(t, "text", r.ask(c.body, c.header...).text, goodText)
				lacks(t, "nudge", words(s.history(r.sent(2))...), "tool call")
			})
			t.Run(name+",text loops", func(t *testing.T) {
				r := s.start(t, textLoop)
				a := r.ask(c.body, c.header...)
				equal(t, "finish", a.finish, "error")
				lacks(t, "text", a.text, "loopproxy")
				if s.stream {
					r.attempts(1) // text has gone out
				}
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
