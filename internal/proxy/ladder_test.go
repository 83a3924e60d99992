package proxy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

// midTurn is a history in which the model has made one call.
func (s style) midTurn() []string {
	call := toolCall{"call_earlier", "run", `{"command":"ls"}`}
	return slices.Concat([]string{user("What is next?")}, s.said("An earlier thought.", "", call), []string{s.result(call, "a.txt")})
}

func TestTheLadder(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r, history := s.start(t, thinkingLoop), s.midTurn()
		a := r.ask(set(s.request(history...), s.effortKey, `"max"`))
		contains(t, "explanation", a.explanation(t), "degenerate-loop")
		r.attempts(4)
		r.reported("remedy", "nudge", "lower-effort", "clean")
		again := "degenerate-loop reasoning retried"
		r.reported("trip", again, again, again, "degenerate-loop reasoning ended")
		nudged, lowered, clean := r.sent(2), r.sent(3), r.sent(4)

		rest := func(request mock.Request) string { return must(sjson.Delete(string(request.Body), s.historyKey)) }
		equal(t, "L1 apart from its history", rest(nudged), rest(r.sent(1)))
		contains(t, "L1", string(nudged.Body), strings.Join(history, ", "))
		contains(t, "L1", words(s.history(nudged)[len(history):]...), surely(earlyThought))

		equal(t, "L2's effort", field(lowered, s.effortKey), "high")
		contains(t, "L2", words(s.history(lowered)...), earlyThought[:240], "An earlier thought.")
		lacks(t, "L2", words(s.history(lowered)...), earlyThought[:241]+earlyThought[241:245])

		equal(t, "L3 thinks", clean.Thinking, false)
		lacks(t, "L3", words(s.history(clean)...), earlyThought[:40], "An earlier thought.")
		for _, retry := range []mock.Request{nudged, lowered, clean} {
			items := s.history(retry)
			contains(t, "last message", items[len(items)-1], `"user"`, "one tool call", "final answer")
			equal(t, "nudges", strings.Count(string(retry.Body), "one tool call"), 1)
			lacks(t, "retry", words(items...), unit+unit, markerStart)
			equal(t, "key", retry.Header.Get("Authorization"), "Bearer "+clientKey)
		}
	})
}

func TestL2KeepsNoReasoningThatIsDegenerateFromTheStart(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		loop := fast(mock.ThinkForever(unit))
		r := s.start(t, loop, loop, goodAnswer)
		contains(t, "text", r.ask(s.request()).text, goodText)
		equal(t, "effort", field(r.sent(3), s.effortKey), "low")
		equal(t, "messages", len(s.history(r.sent(3))), 2)
	})
}

// llama.cpp accepts the switches of Messages and Responses, and goes on thinking.
func TestLlamaCppIsToldToStopThinkingInItsOwnWords(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, goodAnswer).configure(hostedBy("llamacpp"), ladder("clean"))
		contains(t, "text", r.ask(s.request()).text, goodText)
		equal(t, "the template's switch", field(r.sent(2), "chat_template_kwargs.enable_thinking"), "false")
	})
}

func TestRetriesKeepToTheirBudget(t *testing.T) {
	long := mock.Reply{DeltaChars: 200, Steps: []mock.Step{mock.Think(prose(8, 1500)), mock.Stall()}}
	everyStyle(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct {
			change   func(*config.Config)
			reply    mock.Reply
			attempts int
		}{
			"max_retries": {func(c *config.Config) { c.Recovery.MaxRetries = 2 }, thinkingLoop, 3},
			"volume":      {func(c *config.Config) { c.Fuses.MaxThinkingChars = 1000 }, long, 2},
			"hard cap":    {func(c *config.Config) { c.Fuses.HardCapChars = 1000 }, long, 2},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, c.reply).configure(c.change)
				r.ask(s.request()).explanation(t)
				r.attempts(c.attempts)
			})
		}
	})
}

func TestALargePromptIsOnlyNudged(t *testing.T) {
	question := user(prose(6, 720_000)) // over 200,000 tokens
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop)
		r.upstream.Lenient = true // checking so long a body is slow
		r.ask(s.request(question)).explanation(t)
		r.reported("remedy", "nudge", "nudge", "nudge")
		bodies := map[string]bool{}
		for _, request := range r.upstream.Requests() {
			bodies[string(request.Body)] = true
		}
		equal(t, "different bodies, since gateways cache", len(bodies), 4)
		equal(t, "last effort", field(r.last(), s.effortKey), "high")
	})
}

func TestAConversationFullOfCutsGetsNoRetry(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r, history := s.start(t, goodAnswer), []string{user("What is next?")}
		for range 6 {
			r.upstream.script(fast(mock.ThinkForever(unit)), goodAnswer)
			history = s.followUp(history, r.ask(s.request(history...)))
		}
		r.attempts(12)
		r.upstream.script(thinkingLoop, goodAnswer)
		r.ask(s.request(history...)).explanation(t)
		r.attempts(13)
	})
}

func TestARetryKeepsALargeRequestButNotItsSessionLog(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		r.upstream.Lenient = true // checking so long a body is slow
		// Later requests may be read into the memory of earlier ones.
		for i := range 2 {
			question := user(prose(uint64(20+i), 150_000))
			r.upstream.script(thinkingLoop, goodCall)
			r.ask(set(s.request(append(s.loopedHistory(), question)...), "dsh_session_log", quote(strings.Repeat("z", 300_000)))).ranGoodCall(t)
			first, retry := string(r.sent(2*i+1).Body), string(r.sent(2*i+2).Body)
			contains(t, "first attempt", first, "dsh_session_log")
			lacks(t, "retry", retry, "dsh_session_log", unit+unit+unit)
			contains(t, "retry", retry, before(t, first, question)+question)
		}
	})
}

func TestRequestsOfOddShapesAreRetried(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		bodies := map[string]string{
			"thinking off":                set(s.request(s.midTurn()...), s.effortKey, `"none"`),
			"no optional field":           fmt.Sprintf(`{"model":"m",%q:[%s],"stream":%t}`, s.historyKey, user("Hi."), s.stream),
			"a system message last":       s.request(append(s.midTurn(), `{"role":"system","content":"Be brief."}`)...),
			"only reasoning in an answer": s.request(slices.Concat([]string{user("Hi.")}, s.said("Hm.", ""), []string{user("Well?")})...),
		}
		switch s.name {
		case mock.Chat:
			bodies["no model, as llama.cpp allows"] = must(sjson.Delete(s.request(), "model"))
			bodies["a prefill"] = set(s.request(user("Hi."), `{"role":"assistant","content":"So","prefix":true}`), "tools", "null")
		case mock.Messages:
			bodies["adaptive thinking"] = set(s.request(s.midTurn()...), "thinking", `{"type":"adaptive","display":"omitted"}`)
		case mock.Responses:
			bodies["a string for input"] = set(s.request(), "input", `"Hi."`)
		}
		for name, body := range bodies {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, thinkingLoop, thinkingLoop, thinkingLoop, fast(mock.Say(goodText)))
				equal(t, "text", r.fetch(http.MethodPost, "/beta"+s.path, body).answer().text, goodText)
				r.attempts(4)
			})
		}
	})
}
