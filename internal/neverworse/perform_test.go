package neverworse

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"loopproxy/internal/mock"
)

// reply is how the host sends a take, as a stream or as a body.
func (s *scenario) reply(t *take, stream bool) mock.Reply {
	switch t.trouble {
	case rejects:
		reply := mock.Failure(t.status, "Not now.")
		if t.retryAfter != "" {
			reply.Header = http.Header{"Retry-After": {t.retryAfter}}
		}
		return reply
	case unreachable:
		return mock.Reply{BeforeHeaders: mock.Reset()}
	}
	reply := mock.Reply{Host: s.host, AllDialects: true, DeltaChars: s.deltaChars, ID: fmt.Sprint("take-", t.n), Gzip: s.habit == compresses,
		Finish: map[trouble]string{runsOut: "length", refuses: "content_filter"}[t.trouble], Usage: mock.Usage{Input: 900, Output: 300}}
	if t.loopsAtLength() && s.seed%16 != 0 { // thousands of small events would take most of the test's time
		reply.DeltaChars = max(s.deltaChars, 150)
	}
	if s.habit == reusesIDs {
		reply.ID = "take"
	}
	if stream && (s.host != mock.Ollama || t.loop == "" || t.place != inCall) {
		reply.Pace = s.pace
	}
	if t.queue > 0 {
		reply.Steps = slices.Concat([]mock.Step{mock.KeepAlive()}, silence(t.queue))
	}
	if stream || t.trouble != refuses { // a body comes with the refused text removed
		reply.Steps = slices.Concat(reply.Steps, s.healthySteps(t), s.troubleSteps(t))
	}
	return reply
}

// silence lets what has been written through, and then waits.
func silence(d time.Duration) []mock.Step { return []mock.Step{mock.Raw(""), mock.Pause(d)} }

func (s *scenario) healthySteps(t *take) (steps []mock.Step) {
	thought, text := []rune(t.reasoning), []rune(t.text())
	for s.habit == alternates && len(thought) > 8 && len(text) > 8 {
		steps = append(steps, mock.Think(string(thought[:4])), mock.Say(string(text[:4])))
		thought, text = thought[4:], text[4:]
	}
	if len(thought) > 0 {
		steps = append(steps, mock.Think(string(thought)))
	}
	if len(text) > 0 {
		steps = append(steps, mock.Say(string(text)))
	}
	if t.pause > 0 && len(steps) > 0 {
		steps = append(steps, silence(t.pause)...)
	}
	for _, call := range t.calls {
		steps = append(steps, mock.Call("shell", call))
	}
	if t.place == inCall && t.fragment != "" {
		steps = append(steps, mock.Call("shell", t.fragment))
	}
	return steps
}

func (s *scenario) troubleSteps(t *take) []mock.Step {
	escaped := strings.NewReplacer("\n", `\n`).Replace
	switch t.trouble {
	case loops:
		if t.place == inCall && s.host == mock.Ollama { // which shows a call only when it has ended
			return []mock.Step{mock.Args(strings.Repeat(escaped(t.loop), 40_000/len(t.loop)) + `"}`)}
		}
		// Inside a call, text can only be added to; this much is past every allowance.
		if t.place == inCall {
			return slices.Repeat([]mock.Step{mock.Args(strings.Repeat(escaped(t.loop), 50))}, 50)
		}
		return []mock.Step{map[place]func(string) mock.Step{inReasoning: mock.ThinkForever, inText: mock.SayForever}[t.place](t.loop)}
	case repeatsCalls:
		return slices.Repeat([]mock.Step{mock.Call("shell", t.loop)}, 200)
	case leaksCall:
		return []mock.Step{map[place]mock.Step{inReasoning: mock.Think(t.markup), inText: mock.Say(t.markup), inCall: mock.Args(t.markup)}[t.place]}
	case stalls:
		return append(silence(time.Hour), mock.Reset())
	case resets:
		return []mock.Step{mock.Reset()}
	case reportsError:
		return []mock.Step{mock.ErrorEvent("Overloaded.")}
	case hangsUp:
		if s.habit == coversDeath && t.request.Stream {
			return []mock.Step{mock.Raw("data: [DONE]\n\n"), mock.Hangup()}
		}
		return []mock.Step{mock.Hangup()}
	}
	return nil
}
