package proxy_test

import (
	"net/http"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func TestAnAssembledBodyEqualsTheUpstreamsOwn(t *testing.T) {
	scripts := map[string]mock.Reply{
		"text":          mock.Script(mock.KeepAlive(), mock.Think("想 <a>\n"), mock.Say(`"😀" \ done`)),
		"no reasoning":  mock.Script(mock.Say("ok")),
		"no text":       mock.Script(mock.Think("hm")),
		"nothing":       mock.Script(),
		"calls":         mock.Script(mock.Think("hm"), mock.Say("Now."), mock.Call("run", goodArgs), mock.Call("run", "{}"), mock.CustomCall("patch", `{"a":1}`)),
		"only a call":   mock.Script(mock.Call("run", goodArgs)),
		"unknown block": mock.Script(mock.Say("a"), mock.Opaque(`{"type":"web_search_tool_result","content":[{"url":"u"}]}`), mock.Say("b")),
		"at the limit":  {Finish: "length", Steps: []mock.Step{mock.Think("hm"), mock.Call("run", openArgs)}},
		"filtered":      {Finish: "content_filter", Steps: []mock.Step{mock.Say("a")}},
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
					for _, body := range []string{s.request(), set(s.request(), "top_logprobs", "2"), set(s.request(), s.effortKey, `"none"`)} {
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

func TestALongWaitIsFilledWithBlankLines(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		failure := mock.Failure(http.StatusTooManyRequests, "slow down")
		for name, c := range map[string]struct {
			reply      mock.Reply
			path, want string
		}{
			"an answer":     {goodAnswer, "model", "deepseek-flash"},
			"an error":      {failure, "error.message", "slow down"},
			"a gzip error":  {mock.Reply{Status: failure.Status, Body: failure.Body, Gzip: true}, "error.message", "slow down"},
			"an HTML error": {mock.Reply{Status: http.StatusBadGateway, Body: "<html>", Header: http.Header{"Content-Type": {"text/html"}}}, "error.message", "502"},
			"a loop":        {thinkingLoop, "error.message", "degenerate-loop"},
			"a reset":       {fast(mock.Say("a"), mock.Reset()), "error.message", "loopproxy"},
		} {
			t.Run(name, func(t *testing.T) {
				seen := make(chan struct{})
				c.reply.BeforeHeaders = mock.Wait(seen)
				r := s.start(t, c.reply).configure(noRetries, func(c *config.Config) { c.Hold.Headers, c.Hold.Heartbeat = soon/4, soon/4 })
				got := r.open(s.request()).until("\n", 2)
				close(seen)
				require(t, !got.finish().broken && got.status == http.StatusOK && gjson.Valid(got.body), "status %d, body %q", got.status, got.body)
				contains(t, c.path, gjson.Get(got.body, c.path).Str, c.want)
			})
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
		if key, ok := map[string]string{mock.Chat: "echo", mock.Responses: "background"}[s.name]; ok {
			r := s.start(t, finiteLoop)
			r.untouched(set(s.request(), key, "true"))
			r.reported("unguarded", "non_streaming")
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
