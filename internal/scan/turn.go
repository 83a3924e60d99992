package scan

import (
	"cmp"
	"fmt"

	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/scan/session"
	"loopproxy/internal/steps"
	"loopproxy/internal/terminal"
)

// turn gathers a session's steps up to the next answer, as the history that the proxy would have seen.
type turn struct {
	messages []rawjson.Value
	bytes    int
	// steps has what a report needs of each.
	steps []turnStep
}

type turnStep struct {
	finding
	isCopy bool
}

func (t *turn) add(message rawjson.Value) {
	t.messages, t.bytes = append(t.messages, message), t.bytes+len(message)
}

// isFull bounds the memory of a turn that no context could hold. It is judged in pieces.
func (t *turn) isFull() bool { return len(t.messages) >= 40_000 || t.bytes >= maxTextBytes }

func (t *turn) addMessage(text string) {
	if len(t.steps) > 0 {
		t.add(chat.Dialect.History.UserMessage(rawjson.Quote(text)))
	}
}

func (t *turn) addStep(step *session.Step, summary turnStep) {
	calls := make([]rawjson.Value, len(step.Calls))
	for i, c := range step.Calls {
		calls[i] = rawjson.Object("id", c.ID, "function", rawjson.Object("name", c.Name, "arguments", c.Arguments))
	}
	t.add(rawjson.Object("role", "assistant", "tool_calls", rawjson.Array(calls...)))
	results := step.Results
	if results == nil {
		results = []session.Result{{}} // or this step would run into the next
	}
	for _, r := range results {
		t.add(rawjson.Object("role", "tool", "tool_call_id", r.CallID, "content", rawjson.Value(cmp.Or(r.Content, `""`))))
	}
	t.steps = append(t.steps, summary)
}

// endTurn reports the open turn if it got stuck.
func (a *audit) endTurn() {
	t := a.turn
	if a.turn = (turn{}); len(t.steps) == 0 {
		return
	}
	request, err := a.parse(chat.Dialect, rawjson.Array(t.messages...))
	if err != nil {
		a.fault(t.steps[0].Line, err)
		return
	}
	var verdicts []steps.Verdict
	for _, verdict := range a.replay(request) {
		verdicts = append(verdicts, verdict)
	}
	// The user's word in mid-turn leaves no rounds, and begins another.
	for start, end := 0, 0; end < len(verdicts); end++ {
		if verdicts[end].Rounds == 0 || end == len(verdicts)-1 {
			a.reportStuck(t.steps[start:end+1], verdicts[start:end+1])
			start = end + 1
		}
	}
}

// reportStuck counts as lost the repeats that led straight to the first nudge or stop, and all later ones.
func (a *audit) reportStuck(taken []turnStep, verdicts []steps.Verdict) {
	nudged, stopped, onset := -1, -1, 0
	for i, verdict := range verdicts {
		switch {
		case verdict.Nudge && nudged < 0:
			nudged = i + 1
		case verdict.Stop && stopped < 0:
			stopped = i + 1
		case verdict.Rounds < 2 && max(nudged, stopped) < 0:
			onset = i + 1
		}
	}
	if max(nudged, stopped) < 0 {
		return
	}
	f, repeats := finding{Kind: stuckTurn, Line: taken[onset].Line, ID: taken[onset].ID}, 0
	for i := onset; i < len(taken); i++ {
		if verdicts[i].Rounds >= 2 && !taken[i].isCopy {
			repeats++
			f.add(taken[i].cost)
		}
	}
	if repeats > 0 {
		a.totals.Stuck++
		a.Stuck++
		a.found(f, fmt.Sprintf("%s of %s brought nothing new; it would have been %s",
			number(repeats), terminal.Count(len(taken), "step"), describeCourse(nudged, stopped)))
	}
}
