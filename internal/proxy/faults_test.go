package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

const eventLimit = 16 << 10

type fault struct {
	name  string
	steps []mock.Step
}

var faults = []fault{
	{"reset", []mock.Step{mock.Reset()}},
	{"hangup", []mock.Step{mock.Hangup()}},
	{"garbage", []mock.Step{mock.Raw("\x00<html>\n\ndata: {]\n\n")}},
	{"half an event", []mock.Step{mock.Raw(`data: {"choi`), mock.Hangup()}},
	{"invalid UTF-8", []mock.Step{mock.Raw("data: \xff\xc0\n\n")}},
	{"a line past the limit", []mock.Step{mock.Raw(strings.Repeat("x", 2*eventLimit)), mock.Reset()}},
	{"an error frame", []mock.Step{mock.ErrorFrame("overloaded")}},
	{"an error event", []mock.Step{mock.ErrorEvent("overloaded")}},
}

// wholeAnswer has every kind of block.
var wholeAnswer = mock.Reply{ID: "id", DeltaChars: 16, Steps: []mock.Step{mock.Think("先想一想"), mock.Say("Running it now, then."), mock.Call("run", goodArgs)}}

func with(script mock.Reply, fault mock.Fault) mock.Reply {
	script.Fault = fault
	return script
}

// overBothProtocols runs a test in every style, with an upstream on HTTP/1.1 and one on HTTP/2.
func overBothProtocols(t *testing.T, test func(r *rig, turn int)) {
	everyStyle(t, func(t *testing.T, s style) {
		for turn, http2 := range []bool{false, true} {
			t.Run(fmt.Sprint("http2=", http2), func(t *testing.T) {
				r := s.startWith(t, setup{http2: http2}, goodAnswer).configure(func(c *config.Config) { c.Limits.EventBytes = eventLimit })
				test(r, turn)
				r.reported("fault")
			})
		}
	})
}

// streamOf returns a reply's events as the mock sends them.
func (r *rig) streamOf(script mock.Reply) string {
	return r.direct(set(r.request(), "stream", "true"), script)
}

// asIfDirect fails unless a faulty first attempt gives the client what the upstream
// sent or, without a stream, the whole answer or an error.
func (r *rig) asIfDirect(name string, script mock.Reply, fault mock.Fault, resets bool) {
	r.t.Helper()
	r.configure().upstream.script(with(script, fault), script) // a reload forgets that streams were in doubt
	got := r.post(r.request())
	if r.stream {
		equal(r.t, name, got.body, string(r.outcome(r.last()).Written))
		equal(r.t, name+": broken", got.broken, resets)
	} else if got.answer().finish != "error" {
		equalJSON(r.t, name, got.body, r.direct(r.request(), script))
	}
}

func (f fault) resets() bool { return f.name == "reset" || f.name == "a line past the limit" }

func TestFaultsInAStream(t *testing.T) {
	overBothProtocols(t, func(r *rig, turn int) {
		stream := r.streamOf(wholeAnswer)
		for i, f := range faults {
			for n := (i + turn) % 2; n <= strings.Count(stream, "\n\n"); n += 2 {
				r.asIfDirect(fmt.Sprint(f.name, " after event ", n), wholeAnswer, mock.AfterEvent(n, f.steps...), f.resets())
			}
			for n := 1 + 97*i + 41*turn; n < len(stream); n += len(stream) / 3 {
				if r.stream || i < 2 { // bytes put inside a string are the model's, as far as anyone can tell
					r.asIfDirect(fmt.Sprint(f.name, " after byte ", n), wholeAnswer, mock.AfterByte(n, f.steps...), f.resets())
				}
			}
		}
	})
}

func TestFaultsInAHold(t *testing.T) {
	overBothProtocols(t, func(r *rig, _ int) {
		script := mock.Reply{ID: "id", Steps: []mock.Step{mock.Think(suspect(r.t)), mock.Say("ok")}}
		stream := r.streamOf(mock.Script(script.Steps[0], mock.Hangup()))
		for _, f := range faults {
			r.asIfDirect(f.name, script, mock.AfterEvent(strings.Count(stream, "\n\n")-1, f.steps...), f.resets())
		}
	})
}

func TestFaultsInARetry(t *testing.T) {
	loop := mock.Reply{DeltaChars: 512, Pace: soon / 20, Steps: []mock.Step{mock.ThinkForever(unit)}}
	endless := fault{"an endless line", []mock.Step{mock.RawForever(strings.Repeat("x", 4096))}}
	overBothProtocols(t, func(r *rig, turn int) {
		stream := r.streamOf(wholeAnswer)
		beforeFinish := strings.Count(before(r.t, stream, r.finishing), "\n\n")
		fails := func(name string, retry mock.Reply) {
			r.configure().upstream.script(loop, retry, mock.Failure(http.StatusServiceUnavailable, "busy"))
			r.post(r.request()).failed(name)
		}
		for i, f := range append(faults[:len(faults):len(faults)], endless) {
			for n := (i + 3*turn) % 6; n <= beforeFinish; n += 6 {
				fails(fmt.Sprint(f.name, " after event ", n), with(wholeAnswer, mock.AfterEvent(n, f.steps...)))
			}
		}
		for n := 1 + 150*turn; n < strings.Index(stream, r.finishing); n += len(stream) / 3 {
			fails(fmt.Sprint("reset after byte ", n), with(wholeAnswer, mock.AfterByte(n, mock.Reset())))
		}
		fails("reset in a hold", fast(mock.Think(suspect(r.t)), mock.Reset()))
	})
}

func TestARetryThatBreaksAfterItsFinishIsWhole(t *testing.T) {
	overBothProtocols(t, func(r *rig, _ int) {
		stream := r.streamOf(wholeAnswer)
		afterFinish := 1 + strings.Count(before(r.t, stream, r.finishing), "\n\n")
		for _, steps := range [][]mock.Step{{mock.Reset()}, {mock.Hangup()}, {mock.Raw("data: [DO"), mock.Hangup()}} {
			r.upstream.script(fast(mock.ThinkForever(unit)), with(wholeAnswer, mock.AfterEvent(afterFinish, steps...)))
			r.ask(r.request()).ranGoodCall(r.t)
		}
	})
}

func TestAStalledUpstreamIsGivenUp(t *testing.T) {
	overBothProtocols(t, func(r *rig, turn int) {
		stream := r.streamOf(wholeAnswer)
		r.configure(func(c *config.Config) { c.Limits.UpstreamTimeout = soon })
		for n := turn * len(stream) / 6; n < len(stream)*3/4; n += len(stream) / 3 {
			r.upstream.script(with(wholeAnswer, mock.AfterByte(n, mock.Stall())))
			if got := r.post(r.request()); got.status == http.StatusOK {
				require(r.t, r.stream && got.broken && strings.HasPrefix(stream, got.body), "stall at byte %d: broken: %t\n%s", n, got.broken, got.body)
			} else {
				require(r.t, got.status == http.StatusBadGateway || got.status == http.StatusGatewayTimeout, "status %d", got.status)
				got.ownError(got.status, "sent nothing")
			}
		}
		r.reported("trip")
	})
}

func TestAnEndlessLineIsRelayedNotGathered(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, fast(mock.Say("a"), mock.RawForever(strings.Repeat("x", 4095)+"Z"))).
			configure(func(c *config.Config) { c.Limits.EventBytes = eventLimit })
		r.open(s.request()).until("Z", 40).leave()
		equal(t, "upstream cancelled", r.outcome(r.sent(1)).ClosedEarly, true)
	})
}
