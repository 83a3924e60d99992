package proxy_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/sjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func TestAnAssembledBodyEqualsTheUpstreamsOwn(t *testing.T) {
	scripts := map[string]mock.Reply{
		"text":          mock.Script(mock.KeepAlive(), mock.Think("想 <a>\n"), mock.Say(`"😀" \ done`)),
		"no reasoning":  mock.Script(mock.Say("ok")),
		"calls":         mock.Script(mock.Think("hm"), mock.Say("Now."), mock.Call("run", goodArgs), mock.Call("run", "{}"), mock.CustomCall("patch", `{"a":1}`)),
		"only a call":   mock.Script(mock.Call("run", goodArgs)),
		"unknown block": mock.Script(mock.Say("a"), mock.Opaque(`{"type":"web_search_tool_result","content":[{"url":"u"}]}`), mock.Say("b")),
		"at the limit":  {Finish: "length", Steps: []mock.Step{mock.Think("hm"), mock.Call("run", openArgs)}},
	}
	everyBody(t, func(t *testing.T, s style) {
		hosts := mock.Hosts()
		if s.name != mock.Chat {
			hosts = hosts[:1]
		}
		for _, host := range hosts {
			for name, script := range scripts {
				if host != mock.DeepSeek && name != "text" && name != "calls" {
					continue
				}
				t.Run(string(host)+","+name, func(t *testing.T) {
					script.ID, script.Host, script.Usage = "id", host, mock.Usage{Input: 100, Cached: 60, Output: 30, Reasoning: 20}
					r := s.start(t, script)
					for _, body := range []string{s.request(), set(s.request(), s.effortKey, `"none"`)} {
						want := r.direct(body, script)
						equalJSON(t, "body", r.post(body).body, want)
						equal(t, "asked for a stream", r.last().Stream, true)
						asked := must(sjson.Delete(set(string(r.last().Body), "stream", "false"), "stream_options"))
						equalJSON(t, "the rest of the request", asked, body)
					}
				})
			}
		}
	})
}

func TestAnErrorInTheStreamBecomesTheBody(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		for _, fail := range []func(string) mock.Step{mock.ErrorFrame, mock.ErrorEvent} {
			r := s.start(t, fast(mock.Say(goodText), fail("overloaded")))
			equal(t, "error", r.ask(s.request()).failure, "overloaded")
			r.attempts(1)
		}
	})
}

func TestWhatCannotBeAssembledPassesThrough(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		t.Run("switched off", func(t *testing.T) {
			r := s.start(t, finiteLoop).configure(func(c *config.Config) { c.GuardNonStreaming = false })
			r.untouched(s.request())
			r.reported("unguarded", "non_streaming")
		})
		t.Run("an unknown event", func(t *testing.T) {
			r := s.start(t, fast(mock.Say("a"), mock.Raw("data: {\"type\":\"new\"}\n\n"), mock.Stall()), goodAnswer)
			r.untouched(s.request())
			r.reported("unguarded", "unknown_event")
		})
		t.Run("an upstream that does not stream", func(t *testing.T) {
			r := s.start(t, mock.Reply{Body: `{"id":"whole"}`})
			equal(t, "body", r.post(s.request()).body, `{"id":"whole"}`)
			r.reported("unguarded", "not_stream")
		})
		for _, key := range map[string][]string{mock.Chat: {"echo", "logprobs"}, mock.Responses: {"background"}}[s.name] {
			s.start(t, finiteLoop).untouched(set(s.request(), key, "true"))
		}
	})
}

// SDKs take a body under 200 for the result, whatever it says.
func TestAnErrorInTheStreamGetsAStatus(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		for cause, want := range map[string]int{`{"code":503}`: 503, `{"code":401}`: 502, `{"type":"rate_limit_error"}`: 429, `{"message":"m"}`: 502} {
			got := s.start(t, fast(mock.Say("a"), mock.Raw(`data: {"error":`+cause+"}\n\n"), mock.Hangup())).post(s.request())
			equal(t, "status for "+cause, got.status, want)
			equalJSON(t, "body", got.body, `{"error":`+cause+"}")
		}
	})
}

func TestAHostThatRefusesToStreamIsAskedAsTheClientAsked(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		r := s.start(t, mock.Failure(http.StatusBadRequest, "stream_options is not supported"), goodAnswer)
		equal(t, "text", r.ask(s.request()).text, goodText)
		equal(t, "second request", string(r.sent(2).Body), s.request())
	})
}

func TestALongWaitIsFilledWithBlankLines(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		late := func(steps ...mock.Step) mock.Reply {
			return fast(append([]mock.Step{mock.Think(goodThought), mock.Pause(55 * time.Second)}, steps...)...)
		}
		timed(t, "an answer", func(t *testing.T) {
			got := s.start(t, late(mock.Say(goodText))).post(s.request())
			equal(t, "blank lines, from 30 s on", before(t, got.body, "{"), "\n\n\n")
			equal(t, "text", got.answer().text, goodText)
		})
		// SDKs take any body under 200 for a result.
		for name, replies := range map[string][]mock.Reply{
			"a reset":          {late(mock.Reset())},
			"an error":         {late(mock.ErrorFrame("overloaded"))},
			"nothing but loop": {late(mock.ThinkForever(unit)), thinkingLoop},
			"a retry's 429":    {late(mock.ThinkForever(unit)), mock.Failure(http.StatusTooManyRequests, "slow down")},
		} {
			timed(t, name, func(t *testing.T) {
				got := s.start(t, replies...).post(s.request())
				equal(t, "response", []any{got.status, got.broken, strings.TrimSpace(got.body)}, []any{http.StatusOK, true, ""})
			})
		}
		timed(t, "a late status is kept", func(t *testing.T) {
			failure := mock.Failure(http.StatusTooManyRequests, "slow down")
			failure.BeforeHeaders = mock.Pause(5 * time.Minute)
			got := s.start(t, failure).post(s.request())
			equal(t, "response", []any{got.status, got.body}, []any{failure.Status, failure.Body})
		})
	})
}
