// Package guard watches one attempt: it runs the fuses, holds back what is
// suspect, and says when to cut. It has no clock and does no I/O.
package guard

import (
	"time"

	"loopproxy/internal/detect"
)

// The fuses.
const (
	FuseTimeout = "thinking-only-timeout"
	FuseVolume  = "thinking-volume"
	FuseLoop    = "degenerate-loop"
	FuseHardCap = "hard-cap"
)

// Settings are the limits of an attempt. Zero switches a limit off.
type Settings struct {
	Detect      detect.Options
	DetectorOff bool

	ThinkingTimeout time.Duration
	// ReasoningIsProgress lets reasoning that is not suspect reset the timeout.
	ReasoningIsProgress bool
	MaxThinkingTokens   int
	MaxThinkingChars    int
	HardCapChars        int

	HoldMax      time.Duration
	HoldMaxBytes int
}

// HardCapOnly returns settings under which nothing else trips or is held.
func (s Settings) HardCapOnly() Settings {
	return Settings{DetectorOff: true, HardCapChars: s.HardCapChars}
}
