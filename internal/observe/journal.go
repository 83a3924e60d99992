package observe

import (
	"slices"
	"sync"
	"time"
	"unicode/utf8"
)

// Bounds on what the status page remembers. Lengths are in code points.
const (
	maxEntries   = 50
	maxBefore    = 160
	maxRepeating = 480
	chartSpan    = 24 * time.Hour
)

// entry is a trip as the status page shows it to anyone.
type entry struct {
	ID       TripID    `json:"id"`
	Time     time.Time `json:"time"`
	Fuse     string    `json:"fuse"`
	Rule     string    `json:"rule"`
	Channel  string    `json:"channel"`
	Model    string    `json:"model"`
	Dialect  string    `json:"dialect"`
	Action   string    `json:"action"`
	Attempt  int       `json:"attempt"`
	Position int       `json:"position"`
	Dropped  int       `json:"dropped"`
	Retry    retry     `json:"retry,omitzero"`

	// Unexported, so that encoding an entry cannot publish it.
	excerpt excerpt
}

type retry struct {
	Level   string `json:"level"`
	Outcome string `json:"outcome"`
	Cause   string `json:"cause"`
}

// excerpt is the part of a trip that needs the token.
type excerpt struct {
	ID           TripID `json:"id"`
	Conversation string `json:"conversation"`
	Before       string `json:"before"`
	Repeating    string `json:"repeating"`
}

// minute counts one minute's trips by action, for the chart.
type minute struct {
	Start    time.Time `json:"start"`
	Retried  int       `json:"retried"`
	Ended    int       `json:"ended"`
	Observed int       `json:"observed"`
}

// journal remembers the latest trips. Its zero value is ready for use.
type journal struct {
	mu      sync.Mutex
	lastID  TripID
	entries []entry  // oldest first
	minutes []minute // oldest first; only those with a trip
}

func (j *journal) add(t Trip, now time.Time) TripID {
	text := excerpt{Conversation: t.Conversation, Before: tail(t.Before, maxBefore), Repeating: head(t.Repeating, maxRepeating)}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastID++
	text.ID = j.lastID
	if len(j.entries) == maxEntries {
		j.entries = slices.Delete(j.entries, 0, 1)
	}
	j.entries = append(j.entries, entry{
		ID: j.lastID, Time: now, Fuse: t.Fuse, Rule: t.Rule, Channel: t.Channel, Model: t.Model,
		Dialect: t.Dialect, Action: t.Action, Attempt: t.Attempt, Position: t.Position, Dropped: t.Dropped, excerpt: text,
	})
	j.chart(t.Action, now)
	return j.lastID
}

func (j *journal) chart(action string, now time.Time) {
	start := now.Truncate(time.Minute)
	if len(j.minutes) == 0 || start.After(j.minutes[len(j.minutes)-1].Start) {
		j.minutes = slices.DeleteFunc(j.minutes, func(m minute) bool { return start.Sub(m.Start) >= chartSpan })
		j.minutes = append(j.minutes, minute{Start: start})
	}
	current := &j.minutes[len(j.minutes)-1]
	switch action {
	case actionRetried:
		current.Retried++
	case actionEnded:
		current.Ended++
	case actionObserved:
		current.Observed++
	}
}

// resolve notes how a trip's retry went, unless the trip has been forgotten.
func (j *journal) resolve(id TripID, r retry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if i := slices.IndexFunc(j.entries, func(e entry) bool { return e.ID == id }); i >= 0 {
		j.entries[i].Retry = r
	}
}

// read returns copies, which are never nil.
func (j *journal) read() ([]entry, []minute) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return append([]entry{}, j.entries...), append([]minute{}, j.minutes...)
}

// head and tail return copies, so that an excerpt does not keep a whole answer
// in memory, and mark the side that they cut.
func head(text string, limit int) string {
	runes := []rune(text[:min(len(text), (limit+1)*utf8.UTFMax)])
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}

func tail(text string, limit int) string {
	runes := []rune(text[max(0, len(text)-(limit+1)*utf8.UTFMax):])
	if len(runes) > limit {
		return "…" + string(runes[len(runes)-limit:])
	}
	return string(runes)
}
