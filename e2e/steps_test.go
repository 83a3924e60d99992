//go:build e2e

package e2e

import (
	"slices"
	"strconv"
	"testing"

	"loopproxy/internal/mock"
)

// nudgeAfter is the number of identical steps that earns the first nudge.
const nudgeAfter = 5

const (
	stepNudge = "You have repeated the same steps"
	// dshReminder begins the user message that DSH itself injects after three identical calls.
	dshReminder = "You are repeating the exact same tool call"
)

// repeats runs one command the given number of times, and then answers.
func repeats(c client, command string, times int) func(mock.Request) mock.Reply {
	return mock.Sequence(append(slices.Repeat([]mock.Reply{c.shell.runs(command)}, times), answers)...)
}

func TestAgentCarriesOnAfterANudge(t *testing.T) {
	forEach(t, agents, func(t *testing.T, c client) {
		stuck := slices.Repeat([]mock.Reply{c.shell.runs(logged("look"))}, nudgeAfter)
		s := newScene(t, mock.Sequence(append(stuck, c.shell.runs(logged("check")), answers)...))
		wantAnswer(t, c.talk(s.user, task))

		s.wantRan(append(slices.Repeat([]string{"look"}, nudgeAfter), "check")...)
		attempts := s.wantAttempts(nudgeAfter + 2)
		if first := slices.IndexFunc(attempts, func(r mock.Request) bool { return holds(r, stepNudge) }); first != nudgeAfter {
			t.Errorf("the first nudge came after %d steps, want %d", first, nudgeAfter)
		}
		if c.isDSH() && !holds(attempts[nudgeAfter-1], dshReminder) {
			t.Error("DSH injected no reminder between the steps, so this no longer tests that")
		}
		s.wantMetric(1, "loopproxy_step_loops_total", `action="nudged"`)
	})
}

func TestRepeatedStepsAreStoppedOnRequest(t *testing.T) {
	const stopAfter = 7
	forEach(t, agents, func(t *testing.T, c client) {
		s := newScene(t, repeats(c, logged("look"), 2*stopAfter), "LOOPPROXY_STEPS_STOP_AFTER="+strconv.Itoa(stopAfter))
		wantNotice(t, c.talk(s.user, task))

		s.wantAttempts(stopAfter)
		s.wantRan(slices.Repeat([]string{"look"}, stopAfter)...)
		s.wantMetric(1, "loopproxy_step_loops_total", `action="stopped"`)
	})
}

func TestChangingResultIsProgress(t *testing.T) {
	const steps = nudgeAfter + 2
	forEach(t, agents, func(t *testing.T, c client) {
		s := newScene(t, repeats(c, logged("look")+"; wc -l calls.log", steps), "LOOPPROXY_STEPS_STOP_AFTER="+strconv.Itoa(nudgeAfter))
		wantAnswer(t, c.talk(s.user, task))

		s.wantAttempts(steps + 1)
		s.wantMetric(0, "loopproxy_step_loops_total")
	})
}
