//go:build e2e

package e2e

import (
	"fmt"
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
		wire := s.tapped()
		r := c.talk(s.user, task)

		wantAnswer(t, r)
		s.wantReceipt(wire, c, "recovered")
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
		wire := s.tapped()
		r := c.talk(s.user, task)

		s.wantReceipt(wire, c, "ended")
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

// With holding off, half a call reaches even Claude Code. No agent may run it, and each asks again when headless.
func TestForwardedHalfCallIsNotRun(t *testing.T) {
	forEach(t, agents, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(mock.Script(mock.Think(plan), c.shell.endlessCall(logged("cut"))), answers), "LOOPPROXY_HOLD_MAX=0")
		wantAnswer(t, c.talk(s.user, task))

		s.wantRan()
		s.wantCut(s.wantAttempts(2)[0])
		s.wantNoLoop()
	})
}

// Each of a turn's three steps goes nowhere at first: it is empty, its call comes as markup, it falls silent.
func TestAgentCarriesOnAfterAStepGoesNowhere(t *testing.T) {
	const dsml = "\uff5cDSML\uff5c"
	forEach(t, agents, func(t *testing.T, c client) {
		markup := fmt.Sprintf("<%[1]s calls>\n<%[1]s invoke name=%[2]q>\n<%[1]s parameter name=\"command\" string=\"true\">%[3]s</%[1]s parameter>\n</%[1]s invoke>\n</%[1]s calls>",
			dsml, c.shell.name, logged("leaked"))
		s := newScene(t, mock.Sequence(
			mock.Script(mock.Think(plan)), c.shell.runs(logged("first")),
			mock.Script(mock.Think("Now the other one."), mock.Say(markup)), c.shell.runs(logged("second")),
			mock.Script(mock.Think("Time to report."), mock.Stall()), answers,
		), "LOOPPROXY_FUSES_STALL_TIMEOUT=3s")
		r := c.talk(s.user, task)

		wantAnswer(t, r)
		s.wantRan("first", "second")
		attempts := s.wantAttempts(6)
		s.wantCut(attempts[4])
		if holds(attempts[5], "DSML") || strings.Contains(r.stdout+r.stderr, "DSML") {
			t.Error("the markup reached the user or the history")
		}
		for _, fuse := range []string{"empty-answer", "leaked-call", "stall"} {
			s.wantMetric(1, "loopproxy_trips_total", `action="retried"`, `fuse="`+fuse+`"`)
		}
		s.wantMetric(3, "loopproxy_request_outcomes_total", `outcome="recovered"`)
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
