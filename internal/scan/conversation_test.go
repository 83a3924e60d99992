package scan

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

const (
	chatStep = `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"bash","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"c","content":"ok"},`
	messagesStep = `{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"bash","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"ok"}]},`
	greeting = `{"role":"assistant","content":"Hello."},{"role":"assistant","content":"What now?"},{"role":"user","content":"Look."},`
)

func conversationOf(steps string) string {
	return `{"id":"a","messages":[{"role":"user","content":"Go."},` + steps + `{"role":"assistant","content":"Done."}]}` + "\n"
}

func TestConversation_SaysWhereItWouldHaveBeenNudgedAndStopped(t *testing.T) {
	for name, c := range map[string]struct {
		steps           string
		configure       func(*Options)
		nudged, stopped int
	}{
		"healthy":         {strings.Repeat(chatStep, 4), nil, -1, -1},
		"nudged":          {strings.Repeat(chatStep, 49), nil, 5, -1},
		"stopped":         {strings.Repeat(chatStep, 60), nil, 5, 50},
		"in Messages":     {strings.Repeat(messagesStep, 60), nil, 5, 50},
		"in a later turn": {greeting + strings.Repeat(chatStep, 60), nil, 7, 52},
		"no stop set":     {strings.Repeat(chatStep, 60), func(o *Options) { o.Steps.StopAfter = 0 }, 5, -1},
		"switched off":    {strings.Repeat(chatStep, 60), func(o *Options) { o.Steps.Enabled = false }, -1, -1},
	} {
		var out bytes.Buffer
		opts := options(conversationOf(c.steps), &out, &out)
		if opts.JSON = true; c.configure != nil {
			c.configure(&opts)
		}
		totals := check(Run(t.Context(), []string{Stdin}, opts))
		var got course
		if err := json.Unmarshal(out.Bytes(), &got); err != nil || string(got.ID) != `"a"` ||
			got.NudgedAt != c.nudged || got.StoppedAt != c.stopped || totals.FoundAny() != (c.nudged >= 0) {
			t.Errorf("%s: %s", name, &out)
		}
	}
}

func TestConversation_ReportAndFaults(t *testing.T) {
	var out bytes.Buffer
	input := conversationOf(strings.Repeat(chatStep, 60)) + `{"messages":"none"}` + "\n" + conversationOf(strings.Repeat("{},", 60_000))
	check(Run(t.Context(), []string{Stdin}, options(input, &out, &out)))
	wantIn(t, out.String(), "stdin:1: stuck turn (a)\n    nudged after 5 steps and stopped after 50", `stdin:2: no "text" string or "messages" array`,
		"stdin:3: more messages than")
}

func TestRecords_AFileOfOtherRecordsIsNamedOnce(t *testing.T) {
	strangers := strings.Repeat(`{"content":"x"}`+"\n", 3)
	if _, faults := scanJSON(t, strangers, Stdin); !strings.HasPrefix(faults, "stdin: unknown format: JSON Lines with no") || strings.Count(faults, "\n") != 1 {
		t.Errorf("got %s", faults)
	}
	if results, faults := scanJSON(t, strangers+record(1, "text", "a"), Stdin); len(results) != 1 || strings.Count(faults, `no "text"`) != 3 {
		t.Errorf("before a good record: %s", faults)
	}
}
