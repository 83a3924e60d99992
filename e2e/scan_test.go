//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

// One session goes through the proxy, which cuts a loop. The other goes round it, and has all that scan looks for.
func TestScanReadsWhatEachAgentWrote(t *testing.T) {
	forEach(t, agents, func(t *testing.T, c client) {
		s := newScene(t, mock.Sequence(slices.Concat(
			[]mock.Reply{thinksInLoop, answers},
			slices.Repeat([]mock.Reply{c.shell.runs(logged("poll"))}, nudgeAfter+1),
			[]mock.Reply{mock.Script(mock.Think(plan+strings.Repeat(refrain, 100)), mock.Say(answer)), mock.Script(mock.Think(plan))},
		)...))
		wantAnswer(t, c.talk(s.user, task))
		s.baseURL = s.upstream.url
		c.talk(s.user, task, followUp)
		emptyAnswers := len(s.attempts()) - 2 - (nudgeAfter + 1) - 1

		r := s.run(nil, binary, "scan", "--json")
		sessions := gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(r.stdout), "\n", ",") + "]").Array()
		if r.exit != 1 || r.stderr != "" || len(sessions) != 2 || emptyAnswers < 1 {
			t.Fatalf("want exit status 1 and two sessions, with %d empty answers, got %s", emptyAnswers, r)
		}
		for field, want := range map[string]int{"loops": 1, "stuck_turns": 1, "empty_answers": emptyAnswers, "past_cuts": 1, "past_stops": 0} {
			if got := sessions[0].Get(field).Int() + sessions[1].Get(field).Int(); got != int64(want) {
				t.Errorf("%s is %d, want %d", field, got, want)
			}
		}
	})
}
