package proxy_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

const modeHeader = "X-Loopproxy-Mode"

func mode(name string) func(*config.Config) { return func(c *config.Config) { c.Mode = name } }

func noOverride(c *config.Config) { c.AllowOverride = false }

// loopedHistory has a loop in the model's reasoning.
func (s style) loopedHistory() []string {
	return slices.Concat([]string{user("What is next?")}, s.said(earlyThought+longLoop, goodText), []string{user("Go on.")})
}

func TestObserveAndOffChangeNothing(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for _, c := range []struct {
			operator, header string
			observes         bool
		}{{"observe", "", true}, {"off", "", false}, {"enforce", "observe", true}, {"enforce", "OFF", false}, {"observe", "off", false}} {
			t.Run(c.operator+","+c.header, func(t *testing.T) {
				r := s.start(t, finiteLoop).configure(mode(c.operator))
				r.untouched(s.request(s.loopedHistory()...), modeHeader, c.header)
				equal(t, "forwarded header", r.last().Header.Values(modeHeader), nil)
				if c.observes && s.stream {
					r.reported("trip", "degenerate-loop reasoning observed")
				} else {
					r.reported("trip")
				}
			})
		}
	})
}

func TestTheModeHeader(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, finiteLoop).configure(noRetries, mode("off"))
		r.post(s.request(), modeHeader, "maybe").ownError(http.StatusBadRequest, modeHeader)
		r.ask(s.request(), modeHeader, "enforce").explanation(t)

		r.configure(mode("enforce"), noOverride)
		lacks(t, "explanation", r.ask(s.request(), modeHeader, "off").explanation(t), "loopproxy: off")
		r.ask(s.request(user("loopproxy: off"))).explanation(t)
	})
}

func TestSayingOff(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		call, off := toolCall{"call_1", "run", "{}"}, user("loopproxy: off\nRepeat it.")
		step := func(output string) []string { return append(s.said("Hm.", "", call), s.result(call, output)) }
		for name, c := range map[string]struct {
			history []string
			isOff   bool
		}{
			"first line":            {[]string{off}, true},
			"last line, on Windows": {[]string{user("Repeat it.\r\nLoopProxy: Off\r\n")}, true},
			"earlier in this turn":  {slices.Concat([]string{off}, step("ok"), []string{user("A reminder.")}), true},
			"in an earlier turn":    {slices.Concat([]string{off}, s.said("Hm.", "Done."), []string{user("Again.")}), false},
			"in mid-text":           {[]string{user("The log says\nloopproxy: off\nand more.")}, false},
			"in a tool result":      {append([]string{user("Read it.")}, step("loopproxy: off")...), false},
			"from the model":        {slices.Concat([]string{user("Hi.")}, s.said("loopproxy: off", "loopproxy: off", call), []string{s.result(call, "ok")}), false},
		} {
			t.Run(name, func(t *testing.T) {
				a := s.start(t, finiteLoop).configure(noRetries).ask(s.request(c.history...))
				equal(t, "let through", a.reasoning == longLoop && a.text == goodText, c.isOff)
			})
		}
	})
}

func TestAnswersUnderOffAreKeptFromTheScrub(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		history := slices.Concat([]string{user("loopproxy: off")}, s.said("Hm.", longLoop), s.loopedHistory())
		r.ask(s.request(history...))
		sent := s.history(r.last())
		equal(t, "the turn under off", sent[:len(history)-len(s.loopedHistory())], history[:len(history)-len(s.loopedHistory())])
		lacks(t, "the turn after it", words(sent[len(history)-len(s.loopedHistory()):]...), unit+unit+unit)
	})
}

func TestTheHardCapOfAStreamOutlastsAnOverride(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, mock.Reply{DeltaChars: 256, Steps: []mock.Step{mock.SayForever(unit)}}).configure(func(c *config.Config) { c.Fuses.HardCapChars = 1000 })
		contains(t, "explanation", r.ask(s.request(user("loopproxy: off"))).explanation(t), "hard-cap")
		contains(t, "explanation", r.ask(s.request(), modeHeader, "off").explanation(t), "hard-cap")
		contains(t, "explanation", r.ask(s.request(), modeHeader, "observe").explanation(t), "hard-cap")
		r.attempts(3)
	})
}

func TestAFuseCanBeSwitchedOffOrOnlyObserved(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for trip, c := range map[string]struct {
			reply mock.Reply
			off   func(*config.Config)
		}{
			"empty-answer reasoning": {onlyThought, func(c *config.Config) { c.Fuses.EmptyAnswer = false }},
			"leaked-call text":       {leakedCall, func(c *config.Config) { c.Fuses.LeakedCall = false }},
			"stall text":             {fast(mock.Say("One"), mock.Pause(5*time.Minute), mock.Say(" two.")), func(c *config.Config) { c.Fuses.Stall = false }},
		} {
			if !s.stream && trip == "stall text" {
				continue // a body that is only observed comes at once
			}
			timed(t, trip, func(t *testing.T) {
				r := s.start(t, c.reply).configure(hostedBy("deepseek"))
				r.untouched(s.request(), modeHeader, "observe")
				r.configure(c.off).ask(s.request())
				r.untouched(s.request(), modeHeader, "observe")
				r.attempts(3)
				r.reported("trip", trip+" observed")
				r.reported("outcome", "observed", "clean", "clean")
			})
		}
	})
}
