package guard

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// Parallel calls may well be alike, but not this many in a row, or as many as fill a list's allowance.
const (
	maxStaleCalls    = 48
	minStaleCalls    = 8
	maxStaleChars    = 12_000
	callWrapperChars = 100 // what a model writes around the arguments
)

type call struct {
	track
	tool   uint32
	closed bool
}

// calls are an attempt's tool calls. Hosts may interleave them, so each has its own track.
type calls struct {
	all    []*call
	latest *call
	bytes  int
	// sealed is set from the first event on which a client might run a call, or see a second.
	sealed bool
	out    CallsOut

	seen              map[uint64]bool
	stale, staleChars int // of the calls in a row that had been made before
}

// CallsOut is how much of an attempt's calls the client has.
type CallsOut uint8

// The amounts.
const (
	NoCall CallsOut = iota
	// HalfCall cannot be run.
	HalfCall
	// WholeCalls may be running already, and so may the first of WholeAndHalf.
	WholeCalls
	WholeAndHalf
)

// of returns the call that a delta belongs to. One that begins takes the detector of one that has ended.
func (c *calls) of(delta *dialect.Delta) *call {
	for len(c.all) <= delta.Call {
		next := &call{}
		if last := c.latest; last != nil && last.closed && last.detector != nil {
			next.detector, last.detector, last.state = last.detector, nil, detect.Healthy
			next.detector.Reset()
		}
		c.all, c.bytes = append(c.all, next), c.bytes+callWrapperChars
	}
	c.latest = c.all[delta.Call]
	return c.latest
}

// follow notes what a delta, once added to its track, has done to its call.
func (c *calls) follow(delta *dialect.Delta) {
	it := c.latest
	if it.tool == 0 {
		it.tool = delta.Tool
	}
	c.bytes, c.sealed = c.bytes+len(delta.Text), c.sealed || delta.Closes || len(c.all) > 1
	if it.closed || !delta.Closes {
		return
	}
	it.closed = true
	hash := xxh3.HashSeed(it.text, uint64(it.tool))
	if c.seen[hash] {
		c.stale, c.staleChars = c.stale+1, c.staleChars+it.size.Chars+callWrapperChars
		return
	}
	if c.seen == nil {
		c.seen = map[uint64]bool{}
	}
	c.seen[hash], c.stale, c.staleChars = true, 0, 0
}

// repeat reports whether the response makes the same calls over and over.
func (c *calls) repeat() bool {
	return c.stale >= maxStaleCalls || c.stale >= minStaleCalls && c.staleChars >= maxStaleChars
}

func (c *calls) forwarded(delta *dialect.Delta) {
	c.all[delta.Call].forwarded(delta.Text)
	switch {
	case delta.Closes:
		c.out = WholeCalls
	case c.out >= WholeCalls:
		c.out = WholeAndHalf
	default:
		c.out = HalfCall
	}
}

// isBroken reports whether a call has no name, no end, or JSON that cannot be read.
func (c *call) isBroken() bool {
	return c.tool == 0 || !c.closed || bytes.HasPrefix(c.text, []byte("{")) && !rawjson.Trim(c.text).Valid()
}
