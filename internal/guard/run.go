package guard

import (
	"math"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
)

// A run is several deltas fed as one event, which saves most of their cost. Each
// is screened first, so a run holds only deltas that would have passed one by
// one, and the outcome does not depend on how the stream arrived.

// BeginRun reports whether the next event may be a run.
func (a *Attempt) BeginRun() bool {
	if a.screened > 0 || a.hold.suspect || a.finished {
		return false
	}
	// A byte is at most one character, and at most 0.3 of a token.
	s, reasoning := &a.settings, &a.tracks[dialect.Reasoning]
	a.room = min(left(s.HardCapChars, a.chars), left(s.MaxThinkingChars, reasoning.chars),
		left(s.MaxThinkingTokens*3, reasoning.chars+reasoning.wide))
	return true
}

func left(limit, used int) int {
	if limit == 0 {
		return math.MaxInt
	}
	return limit - used
}

// Passes implements dialect.Screen. A delta that does not pass must be fed next
// after the run.
func (a *Attempt) Passes(channel dialect.Channel, text []byte) bool {
	if a.room -= len(text); a.room < 0 {
		return false
	}
	detector := a.tracks[channel].detector
	if detector == nil {
		return a.settings.DetectorOff
	}
	a.screened += len(text)
	return detector.Write(text) == detect.Healthy
}

// judge returns the state after a delta, whether or not the detector has had it.
func (a *Attempt) judge(detector *detect.Detector, text []byte) detect.State {
	seen := min(a.screened, len(text))
	if a.screened -= seen; a.screened > 0 {
		return detect.Healthy // the detector is ahead, at the delta that ended the run
	}
	if seen > 0 {
		return detector.Verdict().State
	}
	return detector.Write(text)
}
