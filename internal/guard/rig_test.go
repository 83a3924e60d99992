package guard_test

import (
	"strings"
	"testing"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
)

var defaults = guard.Settings{
	Loops: guard.Cut, ThinkingTimeout: 45 * time.Second, ReasoningIsProgress: true, MaxThinkingTokens: 131072,
	HardCap: guard.Cut, HardCapChars: 1_000_000, Stall: guard.Cut, EmptyAnswer: guard.Cut, LeakedCall: guard.Cut,
	Hold: guard.HoldSuspect, HoldMax: 20 * time.Second, HoldMaxBytes: 8 << 20,
}

const unit = "好的，执行。"

// rig is a guard, its clock and its client.
type rig struct {
	*guard.Guard
	got strings.Builder
	now time.Time
}

func newRig(settings guard.Settings) *rig {
	r := &rig{now: time.Unix(1e9, 0)}
	r.Guard = guard.New(settings, r)
	return r
}

func (r *rig) Forward(event *dialect.Event) { r.got.Write(event.Raw) }

func (r *rig) send(channel dialect.Channel, text string) (cut bool) {
	return r.sendDelta(dialect.Delta{Channel: channel}, text)
}

// sendDelta sends an event whose frame is its text.
func (r *rig) sendDelta(delta dialect.Delta, text string) (cut bool) {
	delta.Text = []byte(text)
	defer clear(delta.Text) // as the framer reuses its buffer
	return r.Feed(&dialect.Event{Raw: delta.Text, Kind: dialect.Content, Deltas: []dialect.Delta{delta}}, r.now)
}

func (r *rig) finish() (cut bool) {
	return r.Feed(&dialect.Event{Kind: dialect.End, Stop: dialect.Normal}, r.now)
}

// wait lets time pass in silence.
func (r *rig) wait(d time.Duration) (cut bool) {
	quietSince := r.now
	r.now = r.now.Add(d)
	return r.Tick(r.now, quietSince)
}

// untilSuspect repeats a unit until it is held, and returns all that was sent.
func (r *rig) untilSuspect(t *testing.T) (sent string) {
	for r.HoldingSince().IsZero() {
		if sent += unit; r.send(dialect.Reasoning, unit) {
			t.Fatal("tripped before anything was held")
		}
	}
	return sent
}
