package guard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/mock"
)

var defaults = guard.Settings{ThinkingTimeout: 45 * time.Second, ReasoningIsProgress: true, MaxThinkingTokens: 131072,
	HardCapChars: 1_000_000, HoldMax: 20 * time.Second, HoldMaxBytes: 8 << 20}

const unit = "好的，执行。"

// rig is an attempt and its client.
type rig struct {
	*guard.Attempt
	got   strings.Builder
	holds []string
	now   time.Duration
}

func newRig(settings guard.Settings) *rig {
	r := &rig{}
	r.Attempt = guard.New(settings, r)
	return r
}

func (r *rig) Forward(event *dialect.Event)              { r.got.Write(event.Raw) }
func (r *rig) HoldEnded(outcome string, _ time.Duration) { r.holds = append(r.holds, outcome) }

func (r *rig) send(channel dialect.Channel, text string) bool {
	raw := []byte(text)
	defer clear(raw) // as the framer reuses its buffer
	return r.Feed(&dialect.Event{Raw: raw, Kind: dialect.Content, Deltas: []dialect.Delta{{Channel: channel, Text: raw}}}, r.now)
}

// untilSuspect repeats a unit until it is held, and returns all that was sent.
func (r *rig) untilSuspect(t *testing.T) (sent string) {
	for r.HoldingSince() == guard.Never {
		if sent += unit; r.send(dialect.Reasoning, unit) {
			t.Fatal("tripped before anything was held")
		}
	}
	return sent
}

func TestTheTimerStartsAtTheFirstReasoningAndOnlyProgressResetsIt(t *testing.T) {
	for _, isProgress := range []bool{true, false} {
		settings := defaults
		settings.ReasoningIsProgress = isProgress
		r := newRig(settings)
		if r.now = time.Hour; r.Tick(r.now) {
			t.Fatal("a queued request tripped")
		}
		r.send(dialect.Reasoning, "First. ")
		want := r.now + 45*time.Second
		if r.now += 40 * time.Second; isProgress {
			want = r.now + 45*time.Second
		}
		r.send(dialect.Reasoning, "Second.")
		r.Feed(&dialect.Event{Kind: dialect.Idle}, r.now+time.Second)
		if r.Deadline() != want || r.Tick(want-1) || !r.Tick(want) {
			t.Fatalf("progress %v: the deadline is %v, want %v", isProgress, r.Deadline(), want)
		}
		if trip := r.Cut(); trip.Fuse != guard.FuseTimeout || trip.Silent != isProgress || trip.Dropped() != 0 {
			t.Errorf("progress %v: %+v", isProgress, trip)
		}
	}
}

func TestTextOrACallStopsTheTimer(t *testing.T) {
	for text, channel := range map[string]dialect.Channel{"Hi": dialect.Text, "": dialect.ToolArgs} {
		r := newRig(defaults)
		r.send(dialect.Reasoning, "Hm.")
		if r.send(channel, text); r.Tick(time.Hour) {
			t.Errorf("tripped after channel %d", channel)
		}
	}
}

func TestHeldTextGoesOutInOrderWhenItTurnsHealthy(t *testing.T) {
	r := newRig(defaults)
	sent := r.untilSuspect(t) + ":"
	r.Feed(&dialect.Event{Raw: []byte(":"), Kind: dialect.Idle}, 0)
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
	if r.Tick(defaults.HoldMax - 1); r.got.String() == sent {
		t.Error("released early")
	}
	r.Tick(defaults.HoldMax)
	if r.send(dialect.Reasoning, unit); r.got.String() != sent+unit || r.holds[0] != "expired" {
		t.Errorf("the client has %q after %v", r.got.String(), r.holds)
	}
}

func TestAHoldIsBoundedInBytes(t *testing.T) {
	settings := defaults
	settings.HoldMaxBytes = 10_000
	r := newRig(settings)
	r.send(dialect.ToolArgs, "{")
	for range 100 {
		r.Feed(&dialect.Event{Kind: dialect.Idle}, 0)
	}
	if !r.CallOut() || !r.CallBroken() {
		t.Error("even empty events must fill the queue")
	}
}

func TestAnOpenCallIsNotCutForALoopElsewhere(t *testing.T) {
	r := newRig(defaults)
	r.send(dialect.ToolArgs, `{"a":`)
	if r.send(dialect.Reasoning, strings.Repeat(unit, 500)) || r.send(dialect.ToolArgs, `1}`) {
		t.Fatal("cut inside the call")
	}
	if !r.send(dialect.Reasoning, unit) || r.Cut().Channel != dialect.Reasoning || r.got.Len() > 0 {
		t.Errorf("once the call is whole, the loop is cut and the held call dropped; the client has %q", r.got.String())
	}
}

func TestTheSameCallsOverAndOverAreALoop(t *testing.T) {
	for c, want := range map[[2]int]bool{{1, 1}: true, {4, 2}: true, {200, 1}: false, {1, 200}: false} {
		cycle, tools := c[0], c[1]
		r, tripped := newRig(defaults), false
		for n := 0; n < 200 && !tripped; n++ {
			arguments := fmt.Appendf(nil, `{"n":%d}`, n%cycle)
			tripped = r.Feed(&dialect.Event{Raw: arguments, Kind: dialect.Content,
				Deltas: []dialect.Delta{{Channel: dialect.ToolArgs, Block: n, Tool: uint32(n % tools), Text: arguments}}}, 0)
		}
		if tripped != want || tripped && (r.Cut().Rule != "tight-period-loop" || r.got.Len() > 0) {
			t.Errorf("a cycle of %d: tripped %v, and the client has %q", cycle, tripped, r.got.String())
		}
	}
}

func TestSuspectTextIsDroppedWhateverTrips(t *testing.T) {
	r := newRig(defaults)
	sent := r.untilSuspect(t)
	if !r.Tick(time.Hour) || len(r.Cut().Healthy(dialect.Reasoning)) > 2*len(unit) || r.got.String() == sent {
		t.Errorf("the client has %q", r.got.String())
	}
}

func TestVolumeFuses(t *testing.T) {
	for name, c := range map[string]struct {
		settings guard.Settings
		channel  detect.Channel
		text     string
		fuse     string
		trip     int
	}{
		"characters":        {guard.Settings{MaxThinkingChars: 1000}, detect.Reasoning, "好", guard.FuseVolume, 1004},
		"Chinese tokens":    {guard.Settings{MaxThinkingTokens: 600}, detect.Reasoning, "好", guard.FuseVolume, 1004},
		"English tokens":    {guard.Settings{MaxThinkingTokens: 600}, detect.Reasoning, "a", guard.FuseVolume, 2004},
		"text is no volume": {guard.Settings{MaxThinkingChars: 1000}, detect.Text, "a", "", -1},
		"hard cap":          {guard.Settings{HardCapChars: 1000}, detect.ToolArgs, "😀", guard.FuseHardCap, 1004},
	} {
		c.settings.DetectorOff = true
		if got := guard.Replay(c.settings, c.channel, []byte(strings.Repeat(c.text, 3000))); got.Fuse != c.fuse || got.Trip != c.trip {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAnOverruledTripLosesNothingAndLeavesTheHardCap(t *testing.T) {
	settings := defaults
	settings.HoldMax, settings.HardCapChars = 0, 6000
	r := newRig(settings)
	var fuses []string
	for range 2000 {
		if r.send(dialect.Text, unit) {
			fuses = append(fuses, r.Overrule().Fuse)
		}
	}
	if strings.Join(fuses, " ") != "degenerate-loop hard-cap" || r.got.String() != strings.Repeat(unit, 2000) {
		t.Errorf("fuses %v, %d bytes", fuses, r.got.Len())
	}
}

func TestLongHealthyReasoningOutlastsTheTimer(t *testing.T) {
	for _, rate := range []int{40, 400} {
		if got := guard.ReplayAt(defaults, detect.Reasoning, []byte(mock.Prose(mock.English, 2, 160_000)), rate); got.Trip >= 0 || got.Forwarded != 160_000 {
			t.Errorf("at %d characters a second: %+v", rate, got)
		}
	}
}
