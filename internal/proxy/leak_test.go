package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

const markup = "<｜DSML｜ calls>\n<｜DSML｜ invoke name=\"run\">\n<｜DSML｜ parameter name=\"command\" string=\"true\">docker system prune</｜DSML｜ parameter>\n</｜DSML｜ invoke>\n</｜DSML｜ calls>"

var leakedCall = mock.Reply{DeltaChars: 7, Steps: []mock.Step{mock.Say("Freeing space.\n\n" + markup)}}

func TestALeakedCallIsHeldBackAndRetried(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for channel, leak := range map[string]mock.Reply{
			"text":      leakedCall,
			"reasoning": {DeltaChars: 7, Steps: []mock.Step{mock.Think(goodThought + markup)}},
			"tool_args": fast(mock.Call("run", `{"command":"docker ps</｜DSML｜ parameter>\n</｜DSML｜ invoke>"}`)),
		} {
			timed(t, channel, func(t *testing.T) {
				r := s.start(t, leak, goodCall)
				got := r.post(s.request())
				got.answer().ranGoodCall(t)
				lacks(t, "response and retry", got.body+string(r.sent(2).Body), "DSML", "docker")
				r.reported("trip", "leaked-call "+channel+" retried")
			})
		}
	})
}

func TestALeakedCallNeverBecomesACall(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, second := range map[string]mock.Reply{"leaked again": leakedCall, "a failure": mock.Failure(http.StatusInternalServerError, "down")} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, leakedCall, second)
				a := r.ask(s.request())
				equal(t, "finish and calls", []any{a.finish, len(a.calls)}, []any{"stop", 0})
				equal(t, "copies of the markup in "+a.text, strings.Count(a.text, markup), 1)
				r.attempts(2)
			})
		}
	})
}

func TestMarkupThatIsMeantIsLeftAlone(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, leakedCall)
		r.untouched(s.request(user("Show me a call in DSML.")))
		r.untouched(set(s.request(), "tools", "[]"))
		for _, meant := range []mock.Step{
			mock.Say("It looks like this:\n```xml\n" + markup + "\n```"),
			mock.Say(markup + "\nThe parser reads such tags as one call."),
			mock.Call("run", `{"fixture":`+quote(markup)+"}"),
		} {
			r.upstream.script(fast(meant))
			r.untouched(s.request())
		}
		r.reported("trip")
	})
}
