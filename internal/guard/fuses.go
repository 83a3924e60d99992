package guard

import (
	"bytes"
	"time"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/receipt"
)

// blown is a fuse that has blown. The zero value is none.
type blown struct {
	fuse, rule string
	action     Action
	channel    dialect.Channel
	onset      int
}

// thinkingClock counts the time for which reasoning has flowed without progress. Silence counts
// for little: the host may be reading a long prompt, or writing a call that it sends whole.
type thinkingClock struct {
	idle      time.Duration
	lastDelta time.Time
}

func (c *thinkingClock) follow(t *track, s *Settings, now time.Time) {
	const longestGap = 8 // as a share of the timeout
	if c.lastDelta.IsZero() || s.ReasoningIsProgress && t.detector != nil && t.detector.Progressing() {
		c.idle = 0
	} else {
		c.idle += min(now.Sub(c.lastDelta), s.ThinkingTimeout/longestGap)
	}
	c.lastDelta = now
}

// checkDelta returns the fuse that blows on the latest delta, which went to t.
func checkDelta(o *output, t *track, idle time.Duration, s *Settings) blown {
	b := blown{action: s.Loops, channel: o.last}
	switch {
	case s.HardCap != Ignore && over(o.size.Chars+len(o.calls.all)*callWrapperChars, s.HardCapChars):
		b.fuse, b.action = receipt.FuseHardCap, s.HardCap
	case s.Loops == Ignore:
		return blown{}
	case t.state == detect.Loop:
		b.fuse, b.rule = receipt.FuseLoop, t.detector.Verdict().Rule.String()
	case o.last == dialect.ToolArgs && o.calls.repeat() && !s.Detect.Disabled[dialect.ToolArgs].Has(detect.TightPeriod):
		b.fuse, b.rule = receipt.FuseLoop, detect.TightPeriod.String()
		return b // all of the call is repetition
	case o.last != dialect.Reasoning:
		return blown{}
	case over(t.size.Chars, s.MaxThinkingChars) || over(t.size.Tokens(), s.MaxThinkingTokens):
		b.fuse = receipt.FuseVolume
	case !o.answered && s.ThinkingTimeout > 0 && idle >= s.ThinkingTimeout:
		b.fuse = receipt.FuseTimeout
	default:
		return blown{}
	}
	b.onset = t.onset()
	return b
}

func over(n, limit int) bool { return limit > 0 && n > limit }

// checkEnd returns the fuse that blows on a finished response.
func checkEnd(o *output, s *Settings) blown {
	if o.stop != dialect.Normal && o.stop != dialect.Called {
		return blown{}
	}
	if s.LeakedCall != Ignore {
		// A user who speaks of the markup may well be asking for it.
		if channel, at, found := o.leak(); found && (s.Detect.Prompt == nil || !bytes.Contains(s.Detect.Prompt(), []byte(markupName))) {
			return blown{fuse: receipt.FuseLeakedCall, action: s.LeakedCall, channel: channel, onset: at}
		}
	}
	if s.EmptyAnswer != Ignore && !o.answered {
		return blown{fuse: receipt.FuseEmpty, action: s.EmptyAnswer, channel: dialect.Reasoning, onset: o.prose[dialect.Reasoning].onset()}
	}
	return blown{}
}

// stalled returns the fuse that a silence blows. Suspect reasoning goes with it, and the user's text stays.
func stalled(o *output, s *Settings) blown {
	t := o.track(o.last)
	b := blown{fuse: receipt.FuseStall, action: s.Stall, channel: o.last, onset: len(t.text)}
	if o.last == dialect.Reasoning {
		b.onset = t.onset()
	}
	return b
}

// stallTimeout returns how long a silence may last from here on, or 0 for any length.
func stallTimeout(o *output, s *Settings) time.Duration {
	if s.Stall == Ignore || o.size.Chars == 0 && !o.hasCall() || o.acting || o.stop != 0 {
		return 0
	}
	return s.StallTimeout
}
