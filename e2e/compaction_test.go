//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

const (
	summary = "<summary>The check ran, and only the report is left.</summary>"
	// earlyFact is in the first step alone, so a request without it has had its history replaced.
	earlyFact = "early-fact"
)

// asksForSummary knows the agents' prompts by other words than the proxy does.
func asksForSummary(r mock.Request) bool {
	return containsAny(forModel(r),
		"Condense the conversation ABOVE",       // DSH
		"create a detailed summary of the",      // Claude Code
		"Create a handoff summary",              // Codex
		"You are a context summarization agent") // opencode
}

// fillsTheContext takes steps until its usage makes the agent compact. Summaries come from their own script.
func fillsTheContext(c client, summaries ...mock.Reply) func(mock.Request) mock.Reply {
	full := c.shell.runs("echo third")
	full.Usage = mock.Usage{Input: 975_000, Output: 10}
	return withSummaries(mock.Sequence(c.shell.runs("echo "+earlyFact), c.shell.runs("echo second"), full, answers), summaries...)
}

func withSummaries(steps func(mock.Request) mock.Reply, summaries ...mock.Reply) func(mock.Request) mock.Reply {
	summarise := mock.Sequence(summaries...)
	return func(r mock.Request) mock.Reply {
		if asksForSummary(r) {
			return summarise(r)
		}
		return steps(r)
	}
}

// wantHistoryKept checks a conversation whose every summary looped, after the user's follow-up.
func wantHistoryKept(t *testing.T, s scene, attemptsAtSummary int) {
	t.Helper()
	attempts := s.attempts()
	summaries := slices.DeleteFunc(slices.Clone(attempts), func(r mock.Request) bool { return !asksForSummary(r) })
	if len(summaries) != attemptsAtSummary {
		t.Errorf("the upstream got %d attempts at a summary, want %d", len(summaries), attemptsAtSummary)
	}
	s.wantCut(summaries...)
	for _, r := range attempts[1:] {
		// opencode quotes a failed summary in a user message, which is never scrubbed.
		if n := strings.Count(forModel(r), refrain); n > stubRounds {
			t.Errorf("request %d holds %d rounds of the loop", r.N, n)
		}
		if !holds(r, earlyFact) {
			t.Errorf("request %d has lost the history", r.N)
		}
	}
}

func TestLoopNeverBecomesTheSummary(t *testing.T) {
	t.Parallel()
	// Codex and opencode try again when the user goes on; the others just carry on.
	attempts := map[string]int{dshRC8.name: 1, dsh.name: 1, claudeCode.name: 1, codex.name: 2, opencode.name: 2}
	loops := map[string]mock.Reply{
		"reasoning": thinksInLoop,
		"text":      mock.Script(mock.Think(plan), mock.Say("<summary>So far: "), mock.SayForever(refrain)),
	}
	for channel, loop := range loops {
		t.Run(channel, func(t *testing.T) {
			forEach(t, agents, func(t *testing.T, c client) {
				s := newScene(t, fillsTheContext(c, loop), "LOOPPROXY_RECOVERY_MAX_RETRIES=0")
				c.talk(s.user, task, followUp)
				wantHistoryKept(t, s, attempts[c.name])
			})
		})
	}
}

func TestNoticeNeverBecomesAManualSummary(t *testing.T) {
	t.Parallel()
	steps := mock.Sequence(claudeCode.shell.runs("echo "+earlyFact), claudeCode.shell.runs("echo second"), answers)
	s := newScene(t, withSummaries(steps, thinksInLoop))
	wantAnswer(t, claudeCode.talk(s.user, task, "/compact", followUp))
	wantHistoryKept(t, s, ladder)
}

func TestLoopingSummaryIsRecovered(t *testing.T) {
	forEach(t, agents, func(t *testing.T, c client) {
		s := newScene(t, fillsTheContext(c, thinksInLoop, mock.Script(mock.Think("Briefly, then."), mock.Say(summary))))
		wantAnswer(t, c.talk(s.user, task))

		want := 6 // three steps, the summary twice, the answer
		if c.isDSH() {
			want++ // the reported usage is still high, so it tries to shrink the summary too
		}
		next := s.wantAttempts(want)[want-1]
		if !holds(next, "only the report is left") || holds(next, earlyFact) {
			t.Error("the summary has not replaced the history")
		}
		if holds(next, ourMark) {
			t.Error("words of loopproxy entered the summary")
		}
		s.wantMetric(1, "loopproxy_trips_total")
	})
}
