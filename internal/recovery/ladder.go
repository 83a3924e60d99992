// Package recovery decides what follows a cut: the next request, or giving up.
// It also finds loops across the steps of a turn. It does no I/O and keeps no
// state beyond one request.
package recovery

import (
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
)

const (
	// Above this size a retry that misses the prefix cache costs more than the loop.
	maxUncachedTokens = 200_000
	// A conversation with this many recent cuts is past helping.
	maxRecentMarkers = 6
	// L2 keeps this many characters of the cut reasoning.
	headChars = 240
)

// Level is a rung of the ladder.
type Level int

// The levels.
const (
	Unchanged Level = iota
	Nudge
	LowerEffort
	CleanContext
)

// Settings are the operator's choices.
type Settings struct {
	MaxRetries    int
	FallbackModel string
	// FallbackUpstream is set if the second retry goes to another upstream.
	FallbackUpstream bool
}

// Cut is what recovery needs to know of a trip.
type Cut struct {
	// Volume is set if the attempt was cut for its size.
	Volume bool
	// Silent is set if the upstream stopped sending.
	Silent bool
	// Reasoning is the healthy part of the attempt's reasoning, and Looped
	// whether a loop came after it.
	Reasoning string
	Looped    bool
	// Shown is the healthy text that the client has, from all attempts.
	Shown string
	// TextOut is set if the client has any text at all.
	TextOut bool
}

// Try is one request to an upstream.
type Try struct {
	// Retry counts from 1; the client's own request is 0.
	Retry    int
	Level    Level
	Changes  dialect.Changes
	Fallback bool
}

// Ladder plans the retries of one request.
type Ladder struct {
	settings Settings
	base     dialect.Changes
	last     Try
	rung     Level
}

// NewLadder begins with the request as base changes it. RecentMarkers counts
// the cuts in its last ten assistant messages.
func NewLadder(settings Settings, base dialect.Changes, recentMarkers int) *Ladder {
	if recentMarkers >= maxRecentMarkers {
		settings.MaxRetries = 0
	}
	return &Ladder{settings: settings, base: base, last: Try{Changes: base}}
}

// Last returns the latest try: at first, the client's own request.
func (l *Ladder) Last() Try { return l.last }

// HasRetries reports whether any of the budget is left.
func (l *Ladder) HasRetries() bool { return l.last.Retry < l.settings.MaxRetries }

// Next returns the retry that follows a cut, if one is to be made.
func (l *Ladder) Next(request *dialect.Request, stream dialect.Stream, cut Cut) (Try, bool) {
	if !l.HasRetries() || request.WantsData && cut.TextOut {
		return Try{}, false
	}
	retry := l.last.Retry + 1
	if cut.Volume {
		l.settings.MaxRetries = retry
	}
	if cut.Silent {
		l.last.Retry, l.last.Level = retry, Unchanged
		return l.last, true
	}
	if l.rung = min(l.rung+1, CleanContext); request.PromptTokens() > maxUncachedTokens {
		l.rung = Nudge
	}
	l.last = Try{Retry: retry, Level: l.rung, Changes: l.base}
	l.climb(&cut)
	// Nothing may follow a prefill.
	if !request.Prefilled {
		l.appendNudge(request, stream, cut)
	}
	return l.last, true
}

// climb sets what the rung changes, and shortens the reasoning that it keeps.
func (l *Ladder) climb(cut *Cut) {
	changes := &l.last.Changes
	switch l.rung {
	case LowerEffort:
		cut.Reasoning = head(cut.Reasoning, cut.Looped)
		changes.Model, l.last.Fallback = l.settings.FallbackModel, l.settings.FallbackUpstream
		changes.DropPrivate = l.last.Fallback
		changes.LowerEffort = changes.Model == "" && !l.last.Fallback
	case CleanContext:
		cut.Reasoning, changes.CleanContext = "", true
	}
}

// head returns the opening of the reasoning, or nothing if the loop began in it.
func head(healthy string, looped bool) string {
	chars := 0
	for at := range healthy {
		if chars++; chars > headChars {
			return healthy[:at]
		}
	}
	if looped && chars < headChars {
		return ""
	}
	return healthy
}

func (l *Ladder) appendNudge(request *dialect.Request, stream dialect.Stream, cut Cut) {
	changes := &l.last.Changes
	changes.Append = slices.Clone(changes.Append)
	if cut.Shown != "" && cut.Reasoning == "" && request.Thinking && !changes.CleanContext {
		cut.Reasoning = marker.Placeholder // a thinking model's message must have some
	}
	if cut.Shown != "" || cut.Reasoning != "" {
		changes.Append = append(changes.Append, stream.Replay(cut.Reasoning, cut.Shown)...)
	}
	language := LanguageOf(request)
	nudge := language.Nudge(cut.Shown != "")
	if request.WantsData {
		nudge = language.DataNudge()
	}
	changes.Append = append(changes.Append, request.UserMessage(nudge))
}
