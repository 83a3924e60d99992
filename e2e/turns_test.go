//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

const (
	// ourMark starts every line that loopproxy writes into a conversation.
	ourMark = "[loopproxy"
	// ladder is the first attempt and the default three retries.
	ladder = 4
)

var everyClient = slices.Concat(agents, sdks)

func wantAnswer(t *testing.T, r result) {
	t.Helper()
	if r.exit != 0 || strings.Count(r.stdout, answer) != 1 {
		t.Errorf("want exit status 0 and the answer once, got %s", r)
	}
}

func wantNotice(t *testing.T, r result) {
	t.Helper()
	if r.exit != 0 || !strings.Contains(r.stdout, ourMark) {
		t.Errorf("want exit status 0 and the notice, got %s", r)
	}
}

// wantFailure accepts any mention of a loop, because some clients print only the error's code.
func wantFailure(t *testing.T, r result) {
	t.Helper()
	if r.exit == 0 || !containsAny(r.stdout+r.stderr, "loop_detected", "loopproxy:", ourMark) {
		t.Errorf("want a failing exit status and its cause, got %s", r)
	}
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func TestHealthyTurn(t *testing.T) {
	forEach(t, everyClient, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(c.shell.runs(logged("check")), answers))
		r := c.talk(s.user, task)

		wantAnswer(t, r)
		s.wantRan("check")
		if last := s.wantAttempts(2)[1]; holds(last, ourMark) || strings.Contains(r.stdout, ourMark) {
			t.Error("loopproxy wrote into a healthy conversation")
		}
		s.wantMetric(0, "loopproxy_trips_total")
		s.wantMetric(0, "loopproxy_unguarded_total")
		s.wantKnownAs(c)
	})
}

// One turn loops in each channel: in reasoning and in a call during its first step, in text during its second.
func TestLoopsAreRecovered(t *testing.T) {
	const opening = "Here is what the check found. "
	forEach(t, everyClient, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(
			thinksInLoop,
			mock.Script(mock.Think("Two commands."), c.shell.call(logged("dropped")), c.shell.endlessCall(logged("cut"))),
			c.shell.runs(logged("check")),
			mock.Script(mock.Think("Time to report."), mock.Say(opening), mock.SayForever(refrain)),
			mock.Script(mock.Think("Once more, from the top."), mock.Say(opening+answer)),
		))
		r := c.talk(s.user, task)

		wantAnswer(t, r)
		if n := strings.Count(r.stdout, opening); n != 1 {
			t.Errorf("the answer has the text before the loop %d times, want once", n)
		}
		s.wantRan("check")
		attempts := s.wantAttempts(5)
		s.wantCut(attempts[0], attempts[1], attempts[3])
		s.wantNoLoop()
		for _, channel := range []string{"reasoning", "tool_args", "text"} {
			s.wantMetric(1, "loopproxy_trips_total", `action="retried"`, `channel="`+channel+`"`)
		}
	})
}

func TestEndlessLoopEndsInANotice(t *testing.T) {
	forEach(t, everyClient, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(thinksInLoop))
		r := c.talk(s.user, task)

		if c.whole {
			wantFailure(t, r) // a script would take a notice for its result
		} else {
			wantNotice(t, r)
		}
		s.wantCut(s.wantAttempts(ladder)...)
		s.wantNoLoop()
		s.wantMetric(1, "loopproxy_trips_total", `action="ended"`)
	})
}

func TestEndlessLoopEndsInAnError(t *testing.T) {
	forEach(t, everyClient, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(thinksInLoop), "LOOPPROXY_ENDING=error")
		wantFailure(t, c.talk(s.user, task))

		s.wantCut(s.wantAttempts(ladder)...)
		s.wantNoLoop()
		s.wantMetric(1, "loopproxy_trips_total", `action="ended"`)
	})
}

// With holding off, the client has the whole loop, and its next request must still be clean and valid.
func TestConversationGoesOnAfterANotice(t *testing.T) {
	streaming := slices.DeleteFunc(slices.Clone(everyClient), func(c client) bool { return c.whole })
	forEach(t, streaming, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(thinksInLoop, answers), "LOOPPROXY_RECOVERY_MAX_RETRIES=0", "LOOPPROXY_HOLD_MAX=0")
		wantAnswer(t, c.talk(s.user, task, followUp))

		if next := s.wantAttempts(2)[1]; !holds(next, followUp) || !holds(next, strings.TrimSpace(plan)) {
			t.Error("the next request lacks the user's prompt or the healthy reasoning before the loop")
		}
		s.wantNoLoop()
	})
}

// With holding off, half a call reaches the client, which must not run it.
func TestForwardedHalfCallIsNotRun(t *testing.T) {
	// Two of them fail the turn, and two tell the model that its call was invalid.
	attempts := map[string]int{dshRC8.name: 1, dsh.name: 1, codex.name: 1, claudeCode.name: 2, opencode.name: 2}
	forEach(t, agents, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(mock.Script(mock.Think(plan), c.shell.endlessCall(logged("cut"))), answers), "LOOPPROXY_HOLD_MAX=0")
		c.talk(s.user, task)

		s.wantRan()
		s.wantCut(s.wantAttempts(attempts[c.name])[0])
	})
}

// After an upstream error in a stream, Claude Code asks again without streaming.
func TestClaudeCodeFallbackIsGuarded(t *testing.T) {
	t.Parallel()
	s := newScene(t, mock.Sequence(mock.Script(mock.Think(plan), mock.ErrorEvent("Internal error")), thinksInLoop, answers))
	wantAnswer(t, claudeCode.talk(s.user, task))

	fallback := s.wantAttempts(3)[1]
	// Claude Code itself always accepts application/json, even when it streams.
	if !fallback.Stream || fallback.Header.Get("Accept") != "text/event-stream" {
		t.Error("the second request is not one that loopproxy turned into a stream")
	}
	s.wantCut(fallback)
}
