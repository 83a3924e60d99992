package proxy_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/receipt"
)

// fileStart is the healthy opening of a call's arguments, and slowWrite a call that loops only after its grace.
var (
	fileStart = openArgs + strings.Trim(quote(prose(11, 1200)), `"`)
	slowWrite = mock.Reply{DeltaChars: 128, Pace: time.Second, Steps: []mock.Step{mock.Think(goodThought), mock.CallForever("run", fileStart, unit)}}
)

// argumentsIn returns all that a stream has of calls' arguments.
func argumentsIn(t testing.TB, stream string) (all string) {
	for _, event := range events(t, stream) {
		data := gjson.Parse(event.Data)
		all += data.Get("choices.0.delta.tool_calls.0.function.arguments").Str + data.Get("delta.partial_json").Str
		if event.Type == "response.function_call_arguments.delta" {
			all += data.Get("delta").Str
		}
	}
	return all
}

// hasNothingToRun fails if any client could take a call in the stream so far for whole.
func (p *reply) hasNothingToRun() {
	t := p.r.t
	t.Helper()
	_, sinceCall, _ := strings.Cut(p.body, `"run"`)
	lacks(t, "stream", sinceCall, "content_block_stop", "arguments.done", "output_item.done", p.r.finishing)
	lacks(t, "arguments", argumentsIn(t, p.body), "}")
}

// askAsAnAgent asks again whenever the connection breaks.
func (r *rig) askAsAnAgent(body string) answer {
	r.t.Helper()
	got := r.post(body)
	for range 5 {
		if got.broken {
			got.hasNothingToRun()
			got = r.post(body)
		}
	}
	return got.answer()
}

func TestNoCallOfACutAttemptRunsAtAnyPace(t *testing.T) {
	publish := mock.Call("run", `{"command":"npm publish --access public"}`)
	everyStyle(t, func(t *testing.T, s style) {
		for name, steps := range map[string][]mock.Step{
			"one call over and over": slices.Repeat([]mock.Step{publish}, 70),
			"two calls in turn":      slices.Repeat([]mock.Step{publish, mock.Call("run", `{"command":"npm version patch"}`)}, 35),
			"a call, then a loop":    {publish, mock.ThinkForever(unit)},
			"a second call loops":    {publish, mock.CallForever("run", openArgs, unit)},
		} {
			for _, pace := range []time.Duration{0, 3 * time.Second} {
				timed(t, fmt.Sprint(name, ",", pace), func(t *testing.T) {
					r := s.start(t, mock.Reply{DeltaChars: 24, Pace: pace, Steps: steps}, goodCall)
					r.askAsAnAgent(s.request()).ranGoodCall(t)
					r.attempts(2)
					lacks(t, "retry", string(r.sent(2).Body), "npm")
				})
			}
		}
	})
}

func TestCallsThatAreMeantArrive(t *testing.T) {
	var different []mock.Step
	for _, word := range strings.Fields(prose(12, 400))[:30] {
		different = append(different, mock.Call("run", fmt.Sprintf(`{"file":"%d/%s"}`, len(different), word)))
	}
	everyStream(t, func(t *testing.T, s style) {
		for name, steps := range map[string][]mock.Step{
			"two equal":        slices.Repeat([]mock.Step{mock.Call("run", `{"command":"roll d20"}`)}, 2),
			"thirty different": different,
		} {
			timed(t, name, func(t *testing.T) {
				s.start(t, mock.Reply{DeltaChars: 16, Pace: time.Second, Steps: steps}).configure(noHeartbeats).untouched(s.request())
			})
		}
	})
}

// chunk is an event of Chat that the mock would never send.
func chunk(delta, finishReason string) string {
	return fmt.Sprintf(`data: {"id":"raw","object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n", delta, finishReason)
}

func TestCallsAreToldApartHoweverTheHostNumbersThem(t *testing.T) {
	t.Parallel()
	fragment := func(fields, function string) mock.Step {
		return mock.Raw(chunk(`{"tool_calls":[{`+fields+`"function":{`+function+`}}]}`, "null"))
	}
	whole := func(fields func(n int) string) (steps []mock.Step) {
		for n := range 70 {
			steps = append(steps, fragment(fields(n), `"name":"run","arguments":"{\"command\":\"make deploy\"}"`))
		}
		return steps
	}
	interleaved := []mock.Step{fragment(`"index":0,"id":"a",`, `"name":"run","arguments":"{\"a\":"`), fragment(`"index":1,"id":"b",`, `"name":"run","arguments":"{\"b\":\""`),
		fragment(`"index":0,`, `"arguments":"1}"`)}
	end := []mock.Step{mock.Raw(chunk("{}", `"tool_calls"`) + "data: [DONE]\n\n"), mock.Hangup()}
	opening := []mock.Step{mock.Think(goodThought)}
	for name, steps := range map[string][]mock.Step{
		"one index":   whole(func(n int) string { return fmt.Sprintf(`"index":0,"id":"c%d",`, n) }),
		"no index":    whole(func(n int) string { return fmt.Sprintf(`"id":"c%d",`, n) }),
		"one id":      whole(func(int) string { return `"index":0,"id":"c",` }),
		"interleaved": slices.Concat(interleaved, slices.Repeat([]mock.Step{fragment(`"index":1,`, `"arguments":"`+longLoop+`"`)}, 10)),
	} {
		timed(t, name, func(t *testing.T) {
			chatStream.start(t, fast(slices.Concat(opening, steps, end)...), goodCall).ask(chatStream.request()).ranGoodCall(t)
		})
	}
	timed(t, "interleaved and healthy", func(t *testing.T) {
		chatStream.start(t, fast(slices.Concat(opening, interleaved, []mock.Step{fragment(`"index":1,`, `"arguments":"x\"}"`)}, end)...)).untouched(chatStream.request())
	})
}

func TestALongCallStreamsAndItsEndWaitsWithoutExpiry(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		timed(t, "healthy", func(t *testing.T) {
			seen, began := make(chan struct{}), time.Now()
			r := s.start(t, mock.Reply{DeltaChars: 128, Pace: time.Second, Steps: []mock.Step{mock.Call("run", fileStart+`"}`), mock.Wait(seen)}})
			got := r.open(s.request()).until(`"run"`, 1)
			equal(t, "wait for the call's start", time.Since(began), 2*time.Second)
			got.until(s.heartbeat, 30).hasNothingToRun()
			contains(t, "arguments after five minutes", argumentsIn(t, got.body), surely(fileStart))
			close(seen)
			equal(t, "arguments", got.finish().answer().calls[0].args, fileStart+`"}`)
		})
	})
}

func TestAHalfCallThatLoopsIsHandedBack(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		handBack := func(t *testing.T, later ...mock.Reply) (*rig, *reply) {
			r := s.start(t, append([]mock.Reply{slowWrite}, later...)...)
			got := r.post(s.request())
			equal(t, "broken", got.broken, true)
			contains(t, "arguments", argumentsIn(t, got.body), surely(fileStart))
			got.hasNothingToRun()
			return r, got
		}
		timed(t, "the ladder goes on, with calls held whole", func(t *testing.T) {
			r, first := handBack(t, slowWrite, goodCall)
			r.ask(s.request()).ranGoodCall(t)
			r.reported("remedy", "nudge", "lower-effort")
			r.reported("outcome", "handed-back", "recovered")
			equal(t, "resumed request", r.lastReceipt().Resumes, first.header.Get(receipt.IDHeader))
		})
		timed(t, "and keeps its budget", func(t *testing.T) {
			r, _ := handBack(t)
			r.ask(s.request()).explanation(t)
			r.attempts(4)
		})
		timed(t, "to a host that refuses every remedy", func(t *testing.T) {
			r, _ := handBack(t)
			script := func(request mock.Request) mock.Reply {
				if string(request.Body) != s.request() {
					return mock.Failure(http.StatusBadRequest, "no")
				}
				return goodCall
			}
			r.upstream.next.Store(&script)
			r.ask(s.request()).ranGoodCall(t)
		})
		timed(t, "with the items that Codex had closed", func(t *testing.T) {
			r, _ := handBack(t, goodCall)
			r.ask(s.request(append([]string{user("What is next?")}, s.said(goodThought, "Writing it.")...)...)).ranGoodCall(t)
			r.reported("remedy", "nudge")
		})
		timed(t, "to nobody else, and only once", func(t *testing.T) {
			r, _ := handBack(t, goodCall)
			r.untouched(s.request(), "Authorization", "Bearer sk-another-made-up")
			r.untouched(s.request(user("What is first?")))
			r.ask(s.request()).ranGoodCall(t)
			r.untouched(s.request())
		})
		timed(t, "and not for ever", func(t *testing.T) {
			r, _ := handBack(t, goodCall)
			time.Sleep(time.Hour)
			r.untouched(s.request())
		})
	})
}

func TestAHalfCallWithNoRetryLeftEndsInAnError(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		timed(t, "no retries", func(t *testing.T) {
			got := s.start(t, slowWrite).configure(noRetries).post(s.request())
			equal(t, "broken", got.broken, false)
			contains(t, "stream", got.body, "degenerate-loop", `"error"`)
			got.hasNothingToRun()
		})
	})
}

func TestClaudeCodeGetsNoPartOfACallThatIsCut(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		timed(t, "a slow write", func(t *testing.T) {
			got := s.start(t, slowWrite, goodCall).post(s.request(), "User-Agent", "claude-cli/9.1.0 (external, cli)")
			got.answer().ranGoodCall(t)
			contains(t, "stream", got.body, s.heartbeat)
		})
	})
}

func TestAShutdownBreaksOffAHalfCall(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for _, name := range []string{"enforce", "observe"} {
			timed(t, name, func(t *testing.T) {
				r := s.start(t, fast(mock.Call("run", `{"a":"Z`), mock.Stall())).configure(mode(name))
				got := r.open(s.request()).until("Z", 1)
				r.proxy.Abort()
				equal(t, "broken", got.finish().broken, true)
				got.hasNothingToRun()
			})
		}
	})
}

// Only the hard cap can cut while nothing is held.
func TestNothingIsAddedOnceAWholeCallHasGoneOut(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for finish, next := range map[string]mock.Step{"tool_calls": mock.ThinkForever(unit), "length": mock.CallForever("run", openArgs, unit)} {
			timed(t, finish, func(t *testing.T) {
				r := s.start(t, fast(mock.Call("run", goodArgs), next)).configure(func(c *config.Config) { c.Fuses.HardCapChars = 1000 })
				a := r.ask(s.request(), modeHeader, "off")
				equal(t, "finish and first call", []string{a.finish, a.calls[0].args}, []string{finish, goodArgs})
				lacks(t, "answer", a.reasoning+a.text, "loopproxy")
				if args := a.calls[len(a.calls)-1].args; finish == "length" {
					require(t, strings.HasPrefix(openArgs+longLoop, args), "the arguments were repaired: %s", brief(args))
				}
				r.attempts(1)
			})
		}
	})
}
