package guard_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/mock"
	"loopproxy/internal/receipt"
)

func TestHeldTextGoesOutInOrderWhenItTurnsHealthy(t *testing.T) {
	r := newRig(defaults)
	sent := r.untilSuspect(t) + ":"
	r.Feed(&dialect.Event{Raw: []byte(":"), Kind: dialect.Idle}, r.now)
	if strings.HasSuffix(r.got.String(), ":") {
		t.Error("a comment overtook the queue")
	}
	rest := mock.Prose(mock.Chinese, 1, 300)
	if r.send(dialect.Reasoning, rest) || r.got.String() != sent+rest {
		t.Errorf("the client has %q", r.got.String())
	}
}

func TestAnExpiredHoldLetsEventsFlow(t *testing.T) {
	r := newRig(defaults)
	sent := r.untilSuspect(t)
	if r.wait(defaults.HoldMax - 1); r.got.String() == sent {
		t.Error("released early")
	}
	r.wait(1)
	r.send(dialect.Reasoning, unit)
	if holds := r.Summary().Holds; r.got.String() != sent+unit || !slices.Equal(holds, []receipt.Hold{{Outcome: receipt.HoldExpired, Length: defaults.HoldMax}}) {
		t.Errorf("the client has %q after %v", r.got.String(), holds)
	}
}

func TestAHoldIsBoundedInBytes(t *testing.T) {
	settings := defaults
	settings.HoldMaxBytes = 2000
	r := newRig(settings)
	r.send(dialect.ToolArgs, "{")
	for range 1000 {
		r.Feed(&dialect.Event{Kind: dialect.Idle}, r.now)
	}
	if summary := r.Summary(); summary.CallsOut != guard.HalfCall || !summary.GaveWay {
		t.Errorf("even empty events must fill the queue: %+v", summary)
	}
}

func TestTheEndOfACallWaitsUntilTheAttemptIsAccepted(t *testing.T) {
	for hold, early := range map[guard.Holding]string{guard.HoldEndings: `{"a":`, guard.HoldSuspect: `{"a":`, guard.HoldCalls: ""} {
		settings := defaults
		settings.Hold = hold
		r := newRig(settings)
		r.send(dialect.ToolArgs, `{"a":`)
		r.wait(2 * time.Second)
		r.sendDelta(dialect.Delta{Channel: dialect.ToolArgs, Closes: true}, "1}")
		if r.wait(24 * time.Hour); r.got.String() != early {
			t.Errorf("at level %d the client has %q", hold, r.got.String())
		}
		if r.finish() || r.got.String() != `{"a":1}` {
			t.Errorf("at level %d the client ends with %q", hold, r.got.String())
		}
	}
}

func TestAHeldCallGoesWithAnAttemptThatIsCutOrFails(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"cut": func(r *rig) {
			if !r.send(dialect.Reasoning, strings.Repeat(unit, 500)) {
				t.Fatal("no cut")
			}
			r.Cut(r.now)
		},
		"failed": func(r *rig) { r.Abandon(r.now) },
	} {
		r := newRig(defaults)
		r.send(dialect.Text, "Now.")
		r.sendDelta(dialect.Delta{Channel: dialect.ToolArgs, Closes: true}, "{}")
		if end(r); r.got.String() != "Now." || r.Summary().CallsOut != guard.NoCall {
			t.Errorf("%s: the client has %q", name, r.got.String())
		}
	}
}

func TestSuspectReasoningIsDroppedWhateverTrips(t *testing.T) {
	settings := defaults
	settings.StallTimeout = time.Second
	r := newRig(settings)
	sent := r.untilSuspect(t)
	if !r.wait(time.Second) {
		t.Fatal("no stall")
	}
	if healthy := r.Cut(r.now).Healthy(dialect.Reasoning); len(healthy) > 2*len(unit) || r.got.String() == sent {
		t.Errorf("the client has %q, and %q is taken for healthy", r.got.String(), healthy)
	}
}
