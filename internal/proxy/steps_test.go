package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproxy/internal/config"
)

// step is what the model runs, and the result that it gets.
type step struct{ command, output string }

func sameStep(int) step { return step{"ls", "a.txt"} }

// turn has n steps, with a client's reminder after the third.
func (s style) turn(n int, nth func(int) step) []string {
	history := []string{user("What is next?")}
	for i := range n {
		call := toolCall{fmt.Sprint("call_", i), "run", `{"command":` + quote(nth(i).command) + `}`}
		history = append(append(history, s.said(fmt.Sprint("Step ", i), "", call)...), s.result(call, nth(i).output))
		if i == 2 {
			history = append(history, user("<system-reminder>You are repeating a call.</system-reminder>"))
		}
	}
	return history
}

func TestRepeatedStepsAreNudged(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		for name, c := range map[string]struct {
			history []string
			nudged  bool
		}{
			"four":             {s.turn(4, sameStep), false},
			"five":             {s.turn(5, sameStep), true},
			"six":              {s.turn(6, sameStep), false},
			"ten":              {s.turn(10, sameStep), true},
			"fifteen":          {s.turn(15, sameStep), false},
			"twenty":           {s.turn(20, sameStep), true},
			"a cycle of seven": {s.turn(17, func(i int) step { return step{string(rune('a' + i%7)), "ok"} }), true},
			"a counter":        {s.turn(5, func(i int) step { return step{fmt.Sprint("echo ", i), fmt.Sprint(i)} }), true},
			"progress":         {s.turn(5, func(i int) step { return step{"status", fmt.Sprint(i, "%")} }), false},
			"a wait":           {s.turn(20, func(int) step { return step{"sleep 30; ls", "a.txt"} }), false},
			"an earlier turn":  {append(append(s.turn(5, sameStep), s.said("Hm.", "Done.")...), user("Next.")), false},
		} {
			sent := r.scrubbed(c.history...)
			equal(t, name+": history", sent[:len(c.history)], c.history)
			nudge := words(sent[len(c.history):]...)
			equal(t, name+": nudged", strings.Contains(nudge, "repeated the same steps") && strings.Contains(nudge, "- run {"), c.nudged)
		}
	})
}

func TestRepeatedStepsAreStoppedByDefault(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		notice := r.ask(s.request(s.turn(50, sameStep)...)).explanation(t)
		contains(t, "explanation", notice, "50 times")
		r.attempts(0)

		goOn := append(append(s.turn(50, sameStep), s.said("", notice)...), user("Go on."))
		equal(t, "text after the notice", r.ask(s.request(goOn...)).text, goodText)
		equal(t, "text below the limit", r.ask(s.request(s.turn(49, sameStep)...)).text, goodText)
		r.configure(func(c *config.Config) { c.Steps.StopAfter = 0 })
		equal(t, "text with no stop set", r.ask(s.request(s.turn(50, sameStep)...)).text, goodText)
	})
}

func TestRepeatedStepsFollowTheSettings(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer).configure(func(c *config.Config) { c.Steps.StopAfter = 7 })
		contains(t, "explanation", r.ask(s.request(s.turn(7, sameStep)...)).explanation(t), "7 times")
		r.configure(func(c *config.Config) { c.Ending = config.EndingError })
		equal(t, "finish", r.ask(s.request(s.turn(8, sameStep)...)).finish, "error")
		r.attempts(0)

		equal(t, "text after an error", r.ask(s.request(append(s.turn(8, sameStep), user("Something else."))...)).text, goodText)
		equal(t, "text below the limit", r.ask(s.request(s.turn(6, sameStep)...)).text, goodText)
		equal(t, "text under off", r.ask(s.request(append(s.turn(7, sameStep), user("loopproxy: off"))...)).text, goodText)
		r.configure(mode("observe")).untouched(s.request(s.turn(10, sameStep)...))
		r.configure(mode("enforce"), func(c *config.Config) { c.Steps.Enabled = false })
		equal(t, "history when disabled", r.scrubbed(s.turn(10, sameStep)...), s.turn(10, sameStep))
		r.reported("steps", "stopped 7", "stopped 8", "observed 10")
	})
}
