package proxy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

// scrubbed returns the history that the upstream gets for one that a client sends.
func (r *rig) scrubbed(history ...string) []string {
	r.t.Helper()
	r.upstream.script(mock.Script(mock.Say("ok")))
	r.post(r.request(history...))
	return r.history(r.last())
}

var withoutThought = fast(mock.Say(goodText), mock.Call("run", goodArgs))

func TestTheClientsNextRequestHasNoLoop(t *testing.T) {
	bareCall := mock.Reply{DeltaChars: 256, Steps: []mock.Step{mock.CallForever("run", openArgs, unit)}}
	inFence := fast(mock.Say(earlyText+"```sh\nls\n"), mock.SayForever(unit))
	cases := map[string]struct {
		replies []mock.Reply
		change  []func(*config.Config)
		kept    []string
	}{
		"recovered in reasoning": {replies: []mock.Reply{thinkingLoop, goodCall}, kept: []string{goodThought}},
		"recovered in text":      {replies: []mock.Reply{textLoop, goodAnswer}, kept: []string{goodText}},
		"recovered in a call":    {replies: []mock.Reply{callLoop, goodCall}, kept: []string{goodThought}},
		"with thinking off":      {replies: []mock.Reply{thinkingLoop, textLoop, callLoop, withoutThought}, kept: []string{goodText}},
		"with no hold":           {[]mock.Reply{thinkingLoop, textLoop, goodAnswer}, []func(*config.Config){noHold}, []string{goodText}},
		"given up":               {replies: []mock.Reply{thinkingLoop}, kept: []string{surely(earlyThought)}},
		"in a fence":             {replies: []mock.Reply{inFence, inFence, goodAnswer}, kept: []string{"```sh\nls\n", goodText}},
		"with nothing to follow": {replies: []mock.Reply{textLoop, bareCall, goodCall}, kept: []string{surely(earlyText)}},
		"given up in a call":     {replies: []mock.Reply{bareCall}},
		"given up in text":       {replies: []mock.Reply{textLoop}, kept: []string{surely(earlyText)}},
	}
	everyStyle(t, func(t *testing.T, s style) {
		for name, c := range cases {
			if !s.stream && len(c.replies) == 1 {
				continue // an error leaves no history
			}
			timed(t, name, func(t *testing.T) {
				r := s.start(t, c.replies...).configure(c.change...)
				next := s.followUp(s.midTurn(), r.ask(s.request(s.midTurn()...)))
				sent := r.scrubbed(next...)
				r.attempts(len(r.upstream.Requests()))
				if s.stream { // a body has only the last attempt
					contains(t, "history", words(sent...), c.kept...)
				}
				lacks(t, "history", words(sent...), unit+unit, "[loopproxy")
				equal(t, "history scrubbed twice", r.scrubbed(sent...), sent)
			})
		}
	})
}

func TestAStepWithoutThoughtHasItsOwnWordsForReasoning(t *testing.T) {
	t.Parallel()
	bare := fast(mock.Say(earlyText), mock.SayForever(unit))
	for _, s := range []style{chatStream, chatBody} {
		r := s.start(t, bare, bare, bare, withoutThought)
		a := r.ask(set(s.request(s.midTurn()...), "thinking", `{"type":"enabled"}`))
		sent := r.scrubbed(s.followUp(s.midTurn(), a)...)
		reasoning := gjson.Get(sent[len(sent)-2], "reasoning_content").Str
		require(t, reasoning != "" && strings.HasPrefix(a.text, reasoning), "the reasoning is %q", reasoning)
	}
}

func TestResponsesLeavesTheLoopOutOfDoneEvents(t *testing.T) {
	t.Parallel()
	s := style{dialects[2], true}
	a := s.start(t, thinkingLoop, textLoop, goodAnswer).configure(noHold).ask(s.request())
	contains(t, "deltas", a.reasoning, unit+unit)
	lacks(t, "items", words(a.items...), unit+unit)
}

func TestTheScrubChangesNothingButTheLoop(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		call := toolCall{"call_1", "run", `{"text":"` + longLoop + `"}`}
		request := func(reasoning, text string) string {
			history := slices.Concat([]string{user("Hi.")}, s.said(reasoning, text, call), []string{s.result(call, longLoop), user(longLoop)})
			return set(s.request(history...), "dsh_session_log", quote(longLoop))
		}
		body := request(earlyThought+longLoop+"\n"+goodText, longLoop)
		r := s.start(t, goodAnswer)
		r.ask(body)
		equal(t, "body", string(r.sent(1).Body), request(earlyThought+unit+"\n"+goodText, unit))
		r.reported("scrub", "loop 2")

		r.configure(func(c *config.Config) { c.Sanitize.Enabled = false }).untouched(body)
	})
}

func TestAQuotedMarkerRemovesNothing(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, goodAnswer).configure(noHold)
		reasoning := r.ask(s.request()).reasoning
		line := before(t, reasoning[len(before(t, reasoning, markerStart)):], "\n")
		r.untouched(s.request(slices.Concat([]string{user("Hi.")}, s.said("Hm.", prose(9, 3000)+line+"\n"), []string{user("Go on.")})...))
	})
}

func TestKnownCausesOfLoopsAreRemoved(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		sent := words(r.scrubbed(slices.Concat(
			[]string{user("Hi.")}, s.said(earlyThought, "Done.\n</think>\nThe tag </think> ends it."),
			[]string{user("More.")}, s.said(earlyThought, "Done again."),
			[]string{user("And more.")}, s.said(earlyThought, "Done at last."), []string{user("Go on.")})...)...)
		contains(t, "history", sent, "Done.\nThe tag </think> ends it.")
		equal(t, "copies of the reasoning", strings.Count(sent, earlyThought), 2)
		r.reported("scrub", "token 1", "copy 1")
	})
}

func TestTheScrubFollowsTheSettingsAndTheRequest(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		after := func(prompt string) []string {
			return slices.Concat([]string{user(prompt)}, s.said("Hm.", strings.Repeat("I will close the gate.\n", 300)), []string{user("How many?")})
		}
		r := s.start(t, goodAnswer)
		r.untouched(s.request(after("Write 'I will close the gate.' 300 times.")...))
		equal(t, "lines that nobody asked for", strings.Count(words(r.scrubbed(after("Hi.")...)...), "the gate"), 1)
		r.configure(func(c *config.Config) { c.DisabledRules.Text = []string{"tight-period-loop"} }).untouched(s.request(after("Hi.")...))
	})
}

func TestReplicasAndCachesGiveTheSameBytes(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		converse := func(replicas ...*rig) (bodies []string) {
			shared := replicas[0].upstream
			history := s.loopedHistory()
			for turn, loop := range []mock.Reply{thinkingLoop, textLoop, thinkingLoop} {
				shared.script(loop, fast(mock.Think(prose(uint64(10+turn), 40)), mock.Call("run", fmt.Sprintf(`{"n":%d}`, turn))))
				r := replicas[turn%len(replicas)].configure(func(c *config.Config) { c.Upstream = shared.url })
				history = s.followUp(history, r.ask(s.request(history...)))
			}
			for _, request := range shared.Requests() {
				bodies = append(bodies, string(request.Body))
			}
			return bodies
		}
		want := converse(s.start(t, goodAnswer))
		for name, replicas := range map[string][]*rig{
			"two replicas": {s.start(t, goodAnswer), s.start(t, goodAnswer)},
			"no cache":     {s.startWith(t, setup{noCache: true}, goodAnswer)},
		} {
			got := converse(replicas...)
			equal(t, "requests", len(got), 6)
			for i := range got {
				equal(t, name, got[i], want[i])
			}
		}
		// Each request begins with the one before it, or the upstream's prefix cache misses.
		earlier, later := gjson.Get(want[2], s.historyKey).Raw, gjson.Get(want[4], s.historyKey).Raw
		require(t, strings.HasPrefix(later, strings.TrimSuffix(earlier, "]")), "an old message was scrubbed differently")
	})
}
