package guard

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"loopproxy/internal/dialect"
)

func TestTheQueueGivesBackWhatItTook(t *testing.T) {
	// Few letters make frames that overlap in every way.
	text := rapid.SliceOfN(rapid.ByteRange('a', 'c'), 0, 12)
	frame := rapid.Map(text, func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("a"), []byte("aaaaaaaaaaa")) })
	delta := rapid.Custom(func(t *rapid.T) dialect.Delta {
		return dialect.Delta{Text: text.Draw(t, "text"), Call: rapid.IntRange(0, 2).Draw(t, "call"), Closes: rapid.Bool().Draw(t, "closes"),
			Channel: dialect.Channel(rapid.IntRange(0, 2).Draw(t, "channel"))}
	})
	event := rapid.Custom(func(t *rapid.T) *dialect.Event {
		return &dialect.Event{Raw: frame.Draw(t, "frame"), Deltas: rapid.SliceOfN(delta, 0, 2).Draw(t, "deltas"), Sequence: rapid.IntRange(-1, 300).Draw(t, "sequence"),
			Kind: dialect.Kind(rapid.IntRange(0, 2).Draw(t, "kind")), Block: rapid.IntRange(0, 1).Draw(t, "block")}
	})
	rapid.Check(t, func(t *rapid.T) {
		var q queue
		var want, got []string
		for _, e := range rapid.SliceOfN(event, 0, 40).Draw(t, "events") {
			want = append(want, fmt.Sprint(*e))
			lent := e.Clone()
			q.add(lent)
			clear(lent.Raw)
			for _, d := range lent.Deltas {
				clear(d.Text)
			}
		}
		for e := range q.events() {
			got = append(got, fmt.Sprint(*e))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	})
}

func TestTheQueueKeepsOnlyWhatDiffers(t *testing.T) {
	var q queue
	const events, envelope = 1000, "data: {the same two hundred and fifty bytes, more or less, around each delta: %s, and as many after it}"
	for n := range events {
		text := fmt.Appendf(nil, "%04d", n)
		q.add(&dialect.Event{Raw: fmt.Appendf(nil, envelope, text), Kind: dialect.Content, Deltas: []dialect.Delta{{Text: text}}})
	}
	if q.bytes() > 16*events {
		t.Errorf("%d events take %d bytes", events, q.bytes())
	}
}
