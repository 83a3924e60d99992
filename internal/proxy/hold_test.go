package proxy_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/mock"
)

func TestHeldEventsGoOutUnchangedAndInOrder(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for name, after := range map[string][]mock.Step{
			"the text turns healthy": {mock.Think("\n" + earlyThought), mock.Say(goodText)},
			"another block starts":   {mock.KeepAlive(), mock.Say(goodText)},
			"a call starts":          {mock.Call("run", goodArgs), mock.KeepAlive(), mock.Call("run", "{}")},
			"the answer ends":        {},
			"the body ends":          {mock.Hangup()},
			"an error comes":         {mock.ErrorEvent("busy")},
			"the connection breaks":  {mock.Reset()},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, mock.Script(append([]mock.Step{mock.Say("So."), mock.Think(suspect(t))}, after...)...))
				got := r.post(s.request())
				equal(t, "stream", got.body, string(r.outcome(r.sent(1)).Written))
				equal(t, "broken", got.broken, name == "the connection breaks")
				r.settle()
				contains(t, "holds", strings.Join(r.recorder.of("hold"), " "), "released")
			})
		}
	})
}

func noHeartbeats(c *config.Config) { c.Hold.Heartbeat = never }

func TestAHoldEndsWithoutWaitingForTheAnswer(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct {
			change func(*config.Config)
			steps  []mock.Step
		}{
			"healthy text":      {func(*config.Config) {}, []mock.Step{mock.Think(suspect(t)), mock.Say("Z")}},
			"time, in suspense": {func(*config.Config) {}, []mock.Step{mock.Think(suspect(t)), mock.Raw(": Z\n\n")}},
			"time, in a call":   {func(*config.Config) {}, []mock.Step{mock.Call("run", `{"Z`)}},
			"bytes":             {func(c *config.Config) { c.Hold.MaxBytes = 2000 }, []mock.Step{mock.Call("run", openArgs+prose(9, 200)), mock.Args("Z")}},
			"holding off":       {noHold, []mock.Step{mock.Call("run", `{"Z`)}},
		} {
			timed(t, name, func(t *testing.T) {
				seen := make(chan struct{})
				r := s.start(t, mock.Script(append(c.steps, mock.Wait(seen), mock.Say("."))...)).configure(c.change, noHeartbeats)
				got := r.open(s.request()).until("Z", 1)
				close(seen)
				equal(t, "stream", got.finish().body, string(r.outcome(r.sent(1)).Written))
			})
		}
	})
}

func TestHeartbeatsFillTheSilenceThatWeCause(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for name, script := range map[string]func(wait mock.Step) []mock.Reply{
			"a held call": func(wait mock.Step) []mock.Reply {
				return []mock.Reply{fast(mock.Think(goodThought), mock.Call("run", goodArgs), wait)}
			},
			"a retry without headers": func(wait mock.Step) []mock.Reply {
				return []mock.Reply{thinkingLoop, {BeforeHeaders: wait, Steps: goodCall.Steps}}
			},
			"a queued retry": func(wait mock.Step) []mock.Reply {
				return []mock.Reply{thinkingLoop, fast(wait, mock.Call("run", goodArgs))}
			},
		} {
			timed(t, name, func(t *testing.T) {
				seen := make(chan struct{})
				r := s.start(t, script(mock.Wait(seen))...)
				got := r.open(s.request()).until(s.heartbeat, 4)
				lacks(t, "stream so far", got.body, `"run"`)
				close(seen)
				got.finish().answer().ranGoodCall(t)
			})
		}
	})
}

func TestTheUpstreamsOwnSilenceGetsNoHeartbeat(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		s.start(t, fast(mock.Pause(soon), mock.Think(goodThought), mock.Pause(soon), mock.Say(goodText))).
			configure(func(c *config.Config) { c.Hold.Heartbeat = soon / 4 }).untouched(s.request())
	})
}

func TestReplayPredictsWhatAClientGets(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for channel, generate := range map[detect.Channel]func(string) mock.Step{detect.Reasoning: mock.Think, detect.Text: mock.Say} {
			text := prose(5, 40) + longLoop
			want := replay(channel, text)
			a := s.start(t, mock.Script(generate(text))).configure(noRetries).ask(s.request())
			got, _, _ := strings.Cut(a.reasoning+a.text, "\n\n"+markerStart)
			equal(t, "forwarded "+channel.String(), got, string([]rune(text)[:want.Forwarded]))
			require(t, want.Forwarded < want.Trip, "nothing was held back: %+v", want)
		}
	})
}

func TestReplayPredictsWhatIsHeld(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		// A heartbeat comes only in a hold, so all that is not held is ahead of it.
		text := suspect(t)
		r := s.start(t, mock.Script(mock.Think(text), mock.Stall())).configure(func(c *config.Config) { c.Hold.Heartbeat = soon / 4 })
		got := r.open(s.request()).until(s.heartbeat, 2)
		defer got.leave()
		chars := 0
		for _, event := range events(t, got.body) {
			chars += utf8.RuneCountInString(reasoningIn(event.Data))
		}
		equal(t, "characters held", utf8.RuneCountInString(text)-chars, replay(detect.Reasoning, text).Held)
	})
}

// reasoningIn returns the reasoning of an event in any dialect.
func reasoningIn(data string) string {
	found := gjson.GetMany(data, "choices.0.delta.reasoning_content", "delta.thinking", "delta")
	return found[0].Str + found[1].Str + found[2].Str
}
