package neverworse

import (
	"fmt"
	"slices"
	"strings"

	"loopproxy/internal/mock"
)

// take is what the model wrote in one attempt: the truth by which the client's view is judged.
type take struct {
	script
	n       int
	request mock.Request

	// These are healthy and whole.
	reasoning string
	units     []unit
	calls     []string
	// fragment is the start of the unit or call that the trouble broke off, and loop what then repeats.
	fragment, loop string
	// markup is a call that leaked.
	markup string
}

const (
	bar     = "｜DSML｜"
	closers = "</" + bar + " parameter>\n</" + bar + " invoke>\n</" + bar + " calls>"
	leaked  = "<" + bar + " calls>\n<" + bar + ` invoke name="shell">` + "\n<" + bar + ` parameter name="command" string="true">ls` + closers
)

// model writes the takes of a turn.
type model struct {
	*scenario
	// draft is the answer that it has in mind.
	draft []unit
	// begun is set once it has written some of the draft.
	begun bool
}

// write returns the nth take. Shown is what the request says that the user has seen, and isPrefill whether it must go on from there.
func (m *model) write(n int, request mock.Request, shown string, isPrefill bool) *take {
	w := writer{newDice(m.seed, n), m.chinese}
	t := &take{script: m.script(w.dice, n), n: n, request: request}
	if isPrefill {
		t.manner = continues
	}
	if m.draft == nil || t.manner == differs {
		if m.draft, m.begun = w.answer(), false; m.output == jsonFormat || m.output == guided {
			m.draft = w.object()
		}
	}
	if t.units = m.draft; m.begun && (t.manner == continues || t.manner == reopens) {
		t.units = rest(m.draft, shown, t.manner == reopens)
	}
	if request.Thinking {
		t.reasoning = w.thought()
	}
	if t.trouble == repeatsCalls {
		t.place = inCall
	}
	if t.place == inReasoning && !request.Thinking || t.place == inCall && !m.tools {
		t.place = inText
	}
	if m.tools && (t.place == inCall || w.oneIn(4) || len(t.units) == 0) {
		if t.calls = w.calls(); t.place != inText && shown == "" && w.oneIn(2) {
			t.units = nil
		}
	} else if len(t.units) == 0 {
		t.manner, m.draft, m.begun = differs, w.answer(), false
		t.units = m.draft
	}
	if t.trouble == leaksCall && t.fenceMarks()%2 == 1 { // the markup would seem to be quoted
		t.trouble = answers
	}
	t.meetTrouble(w)
	m.begun = m.begun || len(t.units) > 0
	return t
}

// rest returns the units of a draft that follow those which were shown.
func rest(draft []unit, shown string, reopen bool) []unit {
	var opening []unit
	endsInCode := len(fenceLine.FindAllString(shown, -1))%2 == 1
	for i, u := range draft {
		_, after, found := strings.Cut(shown, u.text)
		if u.kind == opensFence && !strings.Contains(after, draft[i+1].text) {
			found = found && endsInCode // these marks may be another draft's
		}
		if !found {
			if reopen && u.kind == closesFence {
				return draft[i+1:]
			} else if reopen {
				return slices.Concat(opening, draft[i:])
			}
			return draft[i:]
		}
		if shown = after; u.kind == opensFence {
			opening = []unit{u}
		} else if u.kind == closesFence {
			opening = nil
		}
	}
	return nil
}

// meetTrouble drops what the model never comes to write.
func (t *take) meetTrouble(w writer) {
	switch t.trouble {
	case answers:
	case rejects, unreachable:
		t.reasoning, t.units, t.calls = "", nil, nil
	case saysNothing:
		t.place, t.units, t.calls, t.fragment = inText, nil, nil, pick(w.dice, "", "", "\n\n")
	case repeatsCalls:
		t.loop = `{"command":"git push"}`
	case leaksCall:
		t.leak()
	default:
		if t.trouble == loops {
			t.loop = w.loop()
		}
		t.breakOff(w.dice)
	}
}

func (t *take) leak() {
	switch t.markup = closers; t.place {
	case inReasoning:
		t.units, t.calls = nil, nil
	case inText:
		if t.calls, t.markup = nil, leaked; len(t.units) > 0 {
			t.markup = "\n\n" + leaked
		}
	case inCall:
		last := len(t.calls) - 1
		t.calls, t.fragment = t.calls[:last], strings.TrimSuffix(t.calls[last], `"}`)
	}
}

func (t *take) breakOff(d dice) {
	start := func(text string, least int) string {
		chars := []rune(text)
		return string(chars[:d.between(least, len(chars)-1)])
	}
	switch {
	case t.place == inReasoning:
		t.reasoning, t.units, t.calls = start(t.reasoning, 1), nil, nil
	case t.place == inCall:
		at, least := d.IntN(len(t.calls)), 1
		if t.trouble == loops {
			least = len(`{"command":"`)
		}
		t.calls, t.fragment = t.calls[:at], strings.TrimRight(start(strings.TrimSuffix(t.calls[at], "}"), least), `\`)
	case len(t.units) > 0:
		at := d.IntN(len(t.units))
		if u := t.units[at]; t.trouble == stalls && at == 0 || d.oneIn(2) && (t.trouble != loops || !u.isFence()) {
			t.fragment = start(u.text+" ", 1)
		}
		t.units, t.calls = t.units[:at], nil
	default:
		t.calls, t.fragment = nil, "So"
	}
}

// fenceMarks counts the lines that open or close a fence.
func (t *take) fenceMarks() int {
	return len(slices.DeleteFunc(slices.Clone(t.units), func(u unit) bool { return !u.isFence() }))
}

// loopsAtLength reports whether it loops where the proxy is patient, or does not see it happen.
func (t *take) loopsAtLength() bool {
	return t.trouble.isLoop() && (t.place == inCall || t.fenceMarks()%2 == 1 || !t.request.Stream)
}

// text is all the visible text that is healthy.
func (t *take) text() string {
	if t.place == inText {
		return join(t.units) + t.fragment
	}
	return join(t.units)
}

func (t *take) String() string {
	what := string(t.trouble)
	switch {
	case t.trouble == rejects:
		return fmt.Sprintf("attempt %d %s with %d, Retry-After %q", t.n, what, t.status, t.retryAfter)
	case t.trouble != answers:
		what += fmt.Sprintf(" in %s after %q, repeating %q", t.place, t.fragment, t.loop)
	}
	return fmt.Sprintf("attempt %d (stream %t, queue %v, pause %v) %s and %s\n    reasoning %q\n    text %q\n    calls %q",
		t.n, t.request.Stream, t.queue, t.pause, t.manner, what, t.reasoning, t.text(), t.calls)
}
