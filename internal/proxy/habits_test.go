package proxy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

// snapshots sends a text as deltas that each hold all of it so far.
func snapshots(text string) mock.Reply {
	script := mock.Reply{DeltaChars: len(text)}
	for end := 16; end < len(text); end += 16 {
		script.Steps = append(script.Steps, mock.Say(text[:end]))
	}
	return script
}

func TestAnAssembledAnswerInDoubtIsAskedForAsTheClientAsked(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		for name, streamed := range map[string]mock.Reply{
			"no finish reason":   fast(mock.Say("Half of"), mock.Hangup()),
			"a nameless call":    fast(mock.Call("", goodArgs)),
			"broken arguments":   fast(mock.Call("run", `{"command":"ls}`)),
			"invalid arguments":  fast(mock.Call("run", `{"command":ls}`)),
			"deltas that repeat": snapshots(earlyText),
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, streamed, goodCall)
				r.untouched(s.request())
				r.attempts(2)
				r.untouched(s.request())
				r.attempts(3)
			})
		}
	})
}

func TestABodyThatIsNotStreamedIsStillJudged(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		r := s.start(t, fast(mock.Say("Half of"), mock.Hangup()), fast(mock.Say(earlyText+longLoop)), goodCall)
		r.ask(s.request()).ranGoodCall(t)
		equal(t, "the retry streams", r.sent(3).Stream, false)
		r.reported("trip", "degenerate-loop text retried")
	})
}

func TestAHostsStreamsAreTrustedAgainInTime(t *testing.T) {
	t.Parallel()
	timed(t, "after two hours", func(t *testing.T) {
		r := chatBody.start(t, fast(mock.Say("Half of"), mock.Hangup()), goodAnswer)
		r.ask(chatBody.request())
		time.Sleep(2 * time.Hour)
		r.ask(chatBody.request())
		equal(t, "streamed", r.last().Stream, true)
	})
}

func TestDeltasThatHoldTheWholeTextAreNoLoop(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, snapshots(prose(13, 900)))
		r.untouched(s.request())
		r.reported("trip")
	})
}

func TestAnEarlyFinishReasonDoesNotDisarmTheGuard(t *testing.T) {
	t.Parallel()
	for _, s := range []style{chatStream, chatBody} {
		r := s.start(t, fast(mock.Raw(chunk(`{"role":"assistant","content":"So."}`, `"stop"`)), mock.RawForever(chunk(`{"content":"`+unit+`"}`, `"stop"`)))).configure(noRetries)
		contains(t, "response", r.post(s.request()).body, "degenerate-loop")
		equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
	}
}

func TestSeveralChoicesStayUnderTheHardCap(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, textLoop).configure(func(c *config.Config) { c.Fuses.HardCapChars = 3000 })
	r.upstream.Lenient = true
	contains(t, "error", r.ask(set(chatStream.request(), "n", "3")).failure, "hard-cap")
	r.attempts(1)
}

func TestLogProbabilitiesMatchTheTextAfterARetry(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, thinkingLoop, goodAnswer)
	got, tokens := r.post(set(chatStream.request(), "logprobs", "true")), ""
	for _, event := range events(t, got.body) {
		tokens += gjson.Get(event.Data, "choices.0.logprobs.content.0.token").Str
	}
	equal(t, "tokens and text", []string{tokens, got.answer().text}, []string{goodText, goodText})
}

func TestLocalServersAreRecoveredInEveryDialect(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for _, host := range []mock.Host{mock.LlamaServer, mock.Ollama} {
			timed(t, string(host), func(t *testing.T) {
				loop, retry := thinkingLoop, goodCall
				loop.Host, loop.AllDialects, retry.Host, retry.AllDialects = host, true, host, true
				r := s.start(t, loop, retry)
				r.upstream.Lenient = true
				got := r.post(s.request())
				equal(t, "arguments", argumentsIn(t, got.body), goodArgs)
				equal(t, "finishes", strings.Count(got.body, s.finishing), 1)
				r.untouched(s.request())
			})
		}
	})
}
