package proxy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

// direct returns the bytes that the mock sends for a reply.
func (r *rig) direct(body string, script mock.Reply) string {
	r.upstream.script(script)
	return r.do(r.newRequest(http.MethodPost, r.upstream.url+r.path, strings.NewReader(body))).finish().body
}

func healthySteps(t *rapid.T) []mock.Step {
	language := rapid.SampledFrom([]mock.Language{mock.English, mock.Chinese}).Draw(t, "language")
	var steps []mock.Step
	for i, kind := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 5).Draw(t, "kinds") {
		text := mock.Prose(language, uint64(i), rapid.IntRange(1, 40).Draw(t, "chars")) + rapid.StringN(0, 4, -1).Draw(t, "odd")
		steps = append(steps, []mock.Step{
			mock.Think(text), mock.Say(text), mock.Call("run", `{"a":`+quote(text)+`}`), mock.KeepAlive(),
			mock.Opaque(`{"type":"web_search_call","id":"ws"}`), mock.Raw("id: 7\nretry: 5\n: note\n\n"),
		}[kind])
	}
	return slices.Insert(steps, rapid.IntRange(0, len(steps)).Draw(t, "place of the answer"), mock.Say("Yes."))
}

func TestAnySplitOfAHealthyStreamArrivesUnchanged(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		rapid.Check(t, func(t *rapid.T) {
			script := mock.Reply{Steps: healthySteps(t), Host: rapid.SampledFrom(mock.Hosts()).Draw(t, "host"), DeltaChars: 16}
			want := r.direct(s.request(), script)
			want = strings.ReplaceAll(want, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
			var pieces []mock.Step
			rest := want
			for _, size := range rapid.SliceOfN(rapid.IntRange(1, 400), 0, 24).Draw(t, "sizes") {
				size = min(size, len(rest))
				pieces, rest = append(pieces, mock.Raw(rest[:size])), rest[size:]
			}
			r.upstream.script(mock.Script(append(pieces, mock.Raw(rest), mock.Hangup())...))
			if got := r.post(s.request()); got.body != want || got.broken {
				t.Fatalf("got %q, broken: %t\nwant %q", got.body, got.broken, want)
			}
		})
		equal(t, "request", string(r.last().Body), s.request())
		r.reported("fault")
	})
}

func TestEachEventIsFlushedWhenWhole(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r, next := s.start(t, goodAnswer), make(chan struct{}, 1)
		stream := r.direct(s.request(), fast(mock.KeepAlive(), mock.Think(goodThought), mock.KeepAlive(), mock.Say(goodText)))
		frames := strings.SplitAfter(stream, "\n\n")
		// Each write brings the first two bytes of the next event along.
		steps := []mock.Step{mock.Wait(next), mock.Raw(frames[0][:2])}
		for i, frame := range frames[:len(frames)-1] {
			steps = append(steps, mock.Raw(frame[2:]+frames[i+1][:min(2, len(frames[i+1]))]), mock.Wait(next))
		}
		r.upstream.script(mock.Script(append(steps, mock.Hangup())...))
		got := r.open(s.request()) // the headers come ahead of any event
		for i := range frames {
			next <- struct{}{}
			got.until(strings.Join(frames[:i+1], ""), 1)
		}
		equal(t, "stream", got.finish().body, stream)
	})
}

// withoutBareData removes a gateway's own heartbeats, on which openai-go fails with or without us.
func withoutBareData(got *reply) *reply {
	got.body = strings.ReplaceAll(got.body, "data:\r\n\r\n", "")
	return got
}

func TestEveryHost(t *testing.T) {
	t.Parallel()
	for _, host := range mock.Hosts() {
		on := func(script mock.Reply) mock.Reply { script.Host = host; return script }
		body := set(chatStream.request(), "stream_options", `{"include_usage":true}`)
		t.Run(string(host)+",healthy", func(t *testing.T) {
			r := chatStream.start(t, on(fast(mock.KeepAlive(), mock.Think(earlyThought), mock.Say(goodText), mock.Call("run", goodArgs))))
			r.untouched(body)
			r.reported("unguarded")
		})
		t.Run(string(host)+",given up", func(t *testing.T) {
			r := chatStream.start(t, on(thinkingLoop))
			got := withoutBareData(r.post(body))
			a := got.answer()
			a.explanation(t)
			r.attempts(4)
			own := string(r.outcome(r.sent(1)).Written)
			for _, name := range []string{`"reasoning_content":"`, `"reasoning":"`, `"reasoning_details":`} {
				// A host that marks no reasoning looks like DeepSeek giving none, which needs a placeholder.
				if host != mock.NoParser {
					equal(t, "the stream has "+name, strings.Contains(got.body, name), strings.Contains(own, name))
				}
			}
			if host == mock.LlamaCpp {
				equal(t, "closed think tags", strings.Count(a.text, "</think>"), strings.Count(a.text, "<think>"))
			}
		})
		t.Run(string(host)+",error frames", func(t *testing.T) {
			failing := on(fast(mock.Think(goodThought), mock.ErrorFrame("overloaded")))
			r := chatStream.start(t, failing, on(thinkingLoop), failing)
			r.untouched(body)
			got := r.post(body)
			got.failed("a retry with an error frame")
			contains(t, "stream", got.body, "overloaded")
			r.reported("upstream", "in_band", "in_band")
		})
		t.Run(string(host)+",recovered", func(t *testing.T) {
			r := chatStream.start(t, on(thinkingLoop), on(goodCall))
			r.upstream.Lenient = host == mock.LlamaCpp || host == mock.NoParser // they want no reasoning passed back
			a := withoutBareData(r.post(body)).answer()
			a.ranGoodCall(t)
			lacks(t, "next request", words(r.scrubbed(r.followUp([]string{user("What is next?")}, a)...)...), unit+unit, markerStart)
		})
	}
}

func TestAGzipReplyIsGuarded(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		loop, retry := thinkingLoop, goodCall
		loop.Gzip, retry.Gzip = true, true
		r := s.start(t, loop, retry)
		r.ask(s.request()).ranGoodCall(t)
		if got := r.post(s.request()); s.stream {
			equal(t, "encoding and stream", got.header.Get("Content-Encoding")+got.body, string(r.outcome(r.last()).Written))
		}
	})
}

func TestWhatCannotBeReadIsRelayedAndCounted(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		deep := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
		large := "data: " + quote(strings.Repeat("x", 20_000)) + "\n\n"
		for name, c := range map[string]struct {
			body   string
			reply  mock.Reply
			reason string
		}{
			"no JSON":          {"hello", mock.Failure(http.StatusBadRequest, "no"), "not_json"},
			"no body":          {"", mock.Failure(http.StatusBadRequest, "no"), "not_json"},
			"half a request":   {s.request()[:80], mock.Failure(http.StatusBadRequest, "no"), "not_json"},
			"JSON too deep":    {set(s.request(), "deep", deep), finiteLoop, "not_json"},
			"an unknown event": {s.request(), fast(mock.Say("a"), mock.Raw("event: new\ndata: {\"type\":\"new\"}\n\n"), mock.Say("b")), "unknown_event"},
			"a large event":    {s.request(), fast(mock.Call("run", openArgs), mock.Raw(large), mock.Args(`"}`)), "large_event"},
			"no stream":        {s.request(), mock.Reply{Body: `{"error":{"message":"busy"}}`}, "not_stream"},
			"another encoding": {s.request(), mock.Reply{Header: http.Header{"Content-Encoding": {"br"}}, Steps: goodAnswer.Steps}, "encoding"},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, c.reply).configure(func(c *config.Config) { c.Limits.EventBytes = 8000 })
				r.upstream.Lenient = true
				r.untouched(c.body)
				r.reported("unguarded", c.reason)
			})
		}
	})
}

func TestSeveralChoicesAreRelayedAndCounted(t *testing.T) {
	t.Parallel()
	for _, s := range []style{chatStream, chatBody} {
		r := s.start(t, finiteLoop)
		r.upstream.Lenient = true
		r.untouched(set(s.request(), "n", "2"))
		r.reported("unguarded", "several_choices")
	}
}

func TestAnUnknownEventDoesNotBlindTheGuard(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, fast(mock.Think("Hm"), mock.Raw("data: {\"type\":\"new\"}\n\n"), mock.ThinkForever(unit))).configure(noRetries)
		contains(t, "stream", r.post(s.request()).body, `{"type":"new"}`, noticeStart)
	})
}
