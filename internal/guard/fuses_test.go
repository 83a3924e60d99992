package guard_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/mock"
	"loopproxy/internal/receipt"
)

func TestTheTimerCountsReasoningThatFlowsWithoutProgress(t *testing.T) {
	text := mock.Prose(mock.English, 2, 20_000)
	for isProgress, want := range map[bool]int{true: -1, false: 45} {
		settings := defaults
		settings.ReasoningIsProgress = isProgress
		r, tripped := newRig(settings), -1
		for second := 0; second < 500 && tripped < 0; second++ {
			if r.wait(time.Second) || r.send(dialect.Reasoning, text[40*second:][:40]) {
				tripped = second
			}
		}
		if tripped != want || tripped >= 0 && r.Cut(r.now).Fuse != receipt.FuseTimeout {
			t.Errorf("progress %t: tripped at second %d, want %d", isProgress, tripped, want)
		}
	}
}

func TestSilenceDoesNotTripTheTimer(t *testing.T) {
	settings := defaults
	settings.ReasoningIsProgress = false
	r := newRig(settings)
	if r.wait(time.Hour) || r.send(dialect.Reasoning, "First. ") || r.wait(time.Hour) || r.send(dialect.Reasoning, "Second.") {
		t.Error("tripped")
	}
}

func TestTextOrACallStopsTheTimer(t *testing.T) {
	settings := defaults
	settings.ReasoningIsProgress = false
	for text, channel := range map[string]dialect.Channel{"Hi": dialect.Text, "": dialect.ToolArgs} {
		r := newRig(settings)
		r.send(channel, text)
		for word := range strings.SplitAfterSeq(mock.Prose(mock.English, 3, 1000), " ") {
			if r.wait(time.Second) || r.send(dialect.Reasoning, word) {
				t.Fatalf("tripped after %s", channel)
			}
		}
	}
}

func TestAStallIsSilenceInMidAnswer(t *testing.T) {
	settings := defaults
	settings.StallTimeout = time.Minute
	r := newRig(settings)
	if r.wait(time.Hour) {
		t.Fatal("a queued request stalled")
	}
	r.send(dialect.Text, "One")
	if want := r.now.Add(time.Minute); !r.Deadline(r.now).Equal(want) || r.wait(time.Minute-1) || !r.wait(time.Minute) {
		t.Fatal("the stall does not come after a minute")
	}
	if trip := r.Cut(r.now); trip.Fuse != receipt.FuseStall || string(trip.Healthy(dialect.Text)) != "One" {
		t.Errorf("got %+v", trip)
	}
}

func TestVolumeFuses(t *testing.T) {
	english, chinese := mock.Prose(mock.English, 4, 3000), strings.Join(strings.Fields(mock.Prose(mock.Chinese, 4, 3000)), "")
	for name, c := range map[string]struct {
		settings guard.Settings
		channel  dialect.Channel
		text     string
		fuse     string
		trip     int
	}{
		"characters":        {guard.Settings{Loops: guard.Cut, MaxThinkingChars: 1000}, dialect.Reasoning, chinese, receipt.FuseVolume, 1004},
		"Chinese tokens":    {guard.Settings{Loops: guard.Cut, MaxThinkingTokens: 600}, dialect.Reasoning, chinese, receipt.FuseVolume, 1004},
		"English tokens":    {guard.Settings{Loops: guard.Cut, MaxThinkingTokens: 600}, dialect.Reasoning, english, receipt.FuseVolume, 2004},
		"text is no volume": {guard.Settings{Loops: guard.Cut, MaxThinkingChars: 1000}, dialect.Text, english, "", -1},
		"hard cap":          {guard.Settings{HardCap: guard.Cut, HardCapChars: 1000}, dialect.Text, strings.Repeat("😀", 3000), receipt.FuseHardCap, 1004},
	} {
		if got := guard.Replay(c.settings, c.channel, []byte(c.text)); got.Fuse != c.fuse || got.Trip != c.trip {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAnObservedTripLosesNothingAndLeavesTheHardCap(t *testing.T) {
	settings := defaults.Observing()
	settings.HardCapChars = 6000
	r := newRig(settings)
	for range 2000 {
		if r.send(dialect.Text, unit) {
			t.Fatal("cut")
		}
	}
	var fuses []string
	for _, trip := range r.Summary().Observed {
		fuses = append(fuses, trip.Fuse)
	}
	if !slices.Equal(fuses, []string{receipt.FuseLoop, receipt.FuseHardCap}) || r.got.String() != strings.Repeat(unit, 2000) {
		t.Errorf("fuses %v, %d bytes", fuses, r.got.Len())
	}
}

func TestTheSameCallsOverAndOverAreALoop(t *testing.T) {
	for c, want := range map[[2]int]bool{{1, 1}: true, {4, 2}: true, {200, 1}: false, {1, 200}: false} {
		cycle, tools := c[0], c[1]
		r, tripped := newRig(defaults), false
		for n := 0; n < 200 && !tripped; n++ {
			tripped = r.sendDelta(dialect.Delta{Channel: dialect.ToolArgs, Call: n, Tool: uint32(1 + n%tools), Closes: true}, fmt.Sprintf(`{"n":%d}`, n%cycle))
		}
		if tripped != want || tripped && r.Cut(r.now).Fuse != receipt.FuseLoop || r.got.Len() > 0 {
			t.Errorf("a cycle of %d with %d tools: tripped %t, and the client has %q", cycle, tools, tripped, r.got.String())
		}
	}
}

// play sends a text in drawn pieces at a drawn pace, up to a cut.
func (r *rig) play(t *rapid.T, channel dialect.Channel, text string) (cut bool) {
	sizes := rapid.SliceOfN(rapid.IntRange(1, 60), 1, 6).Draw(t, "sizes")
	pace := rapid.SampledFrom([]time.Duration{0, time.Millisecond, time.Second, time.Minute}).Draw(t, "pace")
	for i, rest := 0, []rune(text); len(rest) > 0 && !cut; i++ {
		size := min(sizes[i%len(sizes)], len(rest))
		cut, rest = r.wait(pace) || r.send(channel, string(rest[:size])), rest[size:]
	}
	return cut
}

func TestTheCutIsTheSameForAnySplitAndClock(t *testing.T) {
	settings := defaults
	settings.ThinkingTimeout = 0 // the one fuse that is meant to read the clock
	rapid.Check(t, func(t *rapid.T) {
		channel := rapid.SampledFrom([]dialect.Channel{dialect.Reasoning, dialect.Text}).Draw(t, "channel")
		healthy := mock.Prose(mock.English, rapid.Uint64().Draw(t, "seed"), rapid.IntRange(100, 900).Draw(t, "chars")) + "\n"
		text := healthy + strings.Repeat(rapid.SampledFrom([]string{unit, "Let me try that again. ", "Wait, no.\nYes, do it.\n"}).Draw(t, "unit"), 600)
		want, r := guard.Replay(settings, channel, []byte(text)), newRig(settings)
		if !r.play(t, channel, text) {
			t.Fatal("no cut")
		}
		trip := r.Cut(r.now)
		if got := trip.Record(""); got.Fuse != want.Fuse || got.Rule != want.Rule || got.Onset != want.Onset {
			t.Fatalf("cut by %s at %d, want %+v", got.Rule, got.Onset, want)
		}
		if r.got.String() != text[:trip.Sent[channel]] {
			t.Fatalf("%d bytes are said to be sent, and the client has %q", trip.Sent[channel], r.got.String())
		}
	})
}

func TestHealthyTextArrivesWholeForAnySplitAndClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, r := rapid.Uint64().Draw(t, "seed"), newRig(defaults)
		thought, text := mock.Prose(mock.Chinese, seed, 600), mock.Prose(mock.English, seed, 600)+strings.Repeat("No. ", 6)+"a <b"
		if r.play(t, dialect.Reasoning, thought) || r.play(t, dialect.Text, text) || r.finish() || r.got.String() != thought+text {
			t.Fatalf("the client has %q", r.got.String())
		}
	})
}
