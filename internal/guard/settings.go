package guard

import (
	"time"

	"loopproxy/internal/detect"
)

// Settings are the limits of an attempt. Zero switches a limit off.
type Settings struct {
	Detect detect.Options
	// Loops is what is done when the detector, or the thinking fuses below, blow.
	Loops Action

	ThinkingTimeout time.Duration
	// ReasoningIsProgress lets reasoning that brings something new reset the timeout.
	ReasoningIsProgress bool
	MaxThinkingTokens   int
	MaxThinkingChars    int

	HardCap      Action
	HardCapChars int
	Stall        Action
	StallTimeout time.Duration
	EmptyAnswer  Action
	LeakedCall   Action

	Hold Holding
	// HoldMax bounds the wait of suspect text. A call's has no bound but HoldMaxBytes.
	HoldMax      time.Duration
	HoldMaxBytes int
}

// Action is what a fuse does when it blows.
type Action uint8

// The actions, weakest first.
const (
	Ignore Action = iota
	Observe
	Cut
)

// Holding is how much is kept back from the client. Each level includes those before it.
type Holding uint8

// The levels.
const (
	HoldNothing Holding = iota
	// HoldEndings keeps what could not be taken back: the end of a call, later calls, and leaked markup.
	HoldEndings
	// HoldSuspect also keeps what may be a loop, and the start of a call.
	HoldSuspect
	// HoldCalls lets no part of a call out before the attempt is accepted.
	HoldCalls
)

// HardCapOnly returns settings under which nothing else blows or is held.
func (s Settings) HardCapOnly() Settings {
	return Settings{HardCap: s.HardCap, HardCapChars: s.HardCapChars}
}

// Observing returns settings under which every fuse only takes note, and nothing is held.
func (s Settings) Observing() Settings {
	for _, action := range []*Action{&s.Loops, &s.HardCap, &s.Stall, &s.EmptyAnswer, &s.LeakedCall} {
		*action = min(*action, Observe)
	}
	s.Hold = HoldNothing
	return s
}
