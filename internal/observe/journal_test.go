package observe

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestJournalIsBounded(t *testing.T) {
	var j journal
	trip := loopTrip()
	trip.Before, trip.Repeating = strings.Repeat("前", 5000), strings.Repeat("后", 5000)
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	const trips = 2 * 48 * 60
	for i := range trips {
		j.add(trip, start.Add(time.Duration(i)*30*time.Second))
	}
	j.resolve(1, retry{Outcome: outcomeRecovered})

	entries, minutes := j.read()
	if len(entries) != maxEntries || entries[maxEntries-1].ID != trips || len(minutes) != 24*60 {
		t.Fatalf("%d entries up to id %d, %d minutes", len(entries), entries[len(entries)-1].ID, len(minutes))
	}
	for _, m := range minutes {
		if m.Retried != 2 {
			t.Fatalf("%+v, want 2 retried", m)
		}
	}
	for _, e := range entries {
		if e.Retry != (retry{}) {
			t.Errorf("trip %d got the outcome of a forgotten one", e.ID)
		}
		if e.excerpt.Before != "…"+strings.Repeat("前", maxBefore) || e.excerpt.Repeating != strings.Repeat("后", maxRepeating)+"…" {
			t.Fatalf("excerpt %+v", e.excerpt)
		}
	}
}

func TestExcerptsAreCutBetweenCodePoints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(1, 8).Draw(t, "limit")
		wantHead, wantTail := text, text
		if runes := []rune(text); len(runes) > limit {
			wantHead, wantTail = string(runes[:limit])+"…", "…"+string(runes[len(runes)-limit:])
		}
		if h, l := head(text, limit), tail(text, limit); h != wantHead || l != wantTail {
			t.Fatalf("head %q and tail %q, want %q and %q", h, l, wantHead, wantTail)
		}
	})
}
