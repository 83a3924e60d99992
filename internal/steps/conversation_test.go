package steps_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
	"loopproxy/internal/dialects"
	"loopproxy/internal/steps"
)

const stopAfter = 50

type object = map[string]any

// use is a call and what it gave: a string, or blocks.
type use struct {
	tool      string
	arguments object
	result    any
}

// step is a message of the assistant, and what then comes in the user's name.
type step struct {
	text string
	uses []use
	user string
}

func shell(command string, result any) step {
	return tool("bash", object{"command": command}, result)
}

func tool(name string, arguments object, result any) step {
	return step{uses: []use{{name, arguments, result}}}
}

func (s step) then(user string) step {
	s.user = user
	return s
}

func together(all ...step) (joined step) {
	for _, s := range all {
		joined.uses = append(joined.uses, s.uses...)
	}
	return joined
}

func times(n int, nth func(int) step) []step {
	all := make([]step, n)
	for i := range all {
		all[i] = nth(i)
	}
	return all
}

func cycle(n int, round ...step) []step {
	return times(n, func(i int) step { return round[i%len(round)] })
}

// word spells a number in letters, so that it is no counter.
func word(n int) string {
	return strings.Map(func(r rune) rune { return r - '0' + 'k' }, fmt.Sprint(n))
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// items spells a step as a client of the dialect would. Results come in the reverse order of their calls.
func (s step) items(d *dialect.Dialect, n int) (items []any) {
	var calls, results []any
	for i, u := range s.uses {
		id, arguments := fmt.Sprintf("call_%d_%d", n, i), string(encode(u.arguments))
		var call, result object
		switch d {
		case chat.Dialect:
			call = object{"id": id, "type": "function", "function": object{"name": u.tool, "arguments": arguments}}
			result = object{"role": "tool", "tool_call_id": id, "content": u.result}
		case messages.Dialect:
			call = object{"type": "tool_use", "id": id, "name": u.tool, "input": u.arguments}
			result = object{"type": "tool_result", "tool_use_id": id, "content": u.result}
		case responses.Dialect:
			call = object{"type": "function_call", "call_id": id, "name": u.tool, "arguments": arguments}
			result = object{"type": "function_call_output", "call_id": id, "output": u.result}
		}
		calls, results = append(calls, call), append([]any{result}, results...)
	}
	thought := "Thought " + word(n)
	switch d {
	case chat.Dialect:
		items = append([]any{object{"role": "assistant", "reasoning_content": thought, "content": s.text, "tool_calls": calls}}, results...)
	case responses.Dialect:
		items = []any{object{"type": "reasoning", "summary": []any{object{"text": thought}}}, object{"role": "assistant", "content": s.text}}
		items = append(append(items, calls...), results...)
	case messages.Dialect:
		said := append([]any{object{"type": "thinking", "thinking": thought}, object{"type": "text", "text": s.text}}, calls...)
		if s.user != "" {
			results = append(results, object{"type": "text", "text": s.user})
		}
		return []any{object{"role": "assistant", "content": said}, object{"role": "user", "content": results}}
	}
	if s.user != "" {
		items = append(items, object{"role": "user", "content": s.user})
	}
	return items
}

func body(d *dialect.Dialect, history []step) []byte {
	items := []any{object{"role": "user", "content": "Make the build pass."}}
	for n, s := range history {
		items = append(items, s.items(d, n)...)
	}
	return encode(object{"model": "m", d.History.Key(): items})
}

var parser = dialect.NewParser(64 << 20)

func request(d *dialect.Dialect, history []step) *dialect.Request {
	r, err := parser.Parse(d, body(d, history))
	if err != nil {
		panic(err)
	}
	return r
}

func inEachDialect(t *testing.T, test func(*testing.T, *dialect.Dialect)) {
	for _, d := range dialects.All {
		t.Run(d.Name, func(t *testing.T) { test(t, d) })
	}
}

// course returns after how many steps each nudge comes, and the first stop or 0.
func course(d *dialect.Dialect, history []step) (nudges []int, stop int) {
	taken := 0
	for _, verdict := range steps.New(1<<20).Replay(request(d, history), stopAfter) {
		if taken++; verdict.Stop {
			return nudges, taken
		} else if verdict.Nudge {
			nudges = append(nudges, taken)
		}
	}
	return nudges, 0
}
