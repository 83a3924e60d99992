package guard

import (
	"github.com/zeebo/xxh3"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// call is the state of the latest tool call.
type call struct {
	block  int
	tool   uint32
	exists bool
	closed bool
	out    bool // the client has a part of it
	anyOut bool // or of an earlier one
	// whole caches whether the first checked bytes are a JSON object.
	checked int
	whole   bool
}

// Parallel calls may well be alike, but not this many. At DeepSeek's speed they
// take less time than a hold lasts, so none has gone out at the cut.
const (
	maxRepeatedCalls = 48
	longestCallCycle = 4
)

// callHistory finds a response that makes the same calls over and over.
type callHistory struct {
	recent  [longestCallCycle]uint64 // hashes, latest first
	repeats [longestCallCycle]int    // calls in a row that equal the one a cycle before
	looping bool
}

func (h *callHistory) add(tool uint32, arguments []byte) {
	hash := xxh3.HashSeed(arguments, uint64(tool))
	for i, earlier := range h.recent {
		if h.repeats[i]++; hash != earlier {
			h.repeats[i] = 0
		}
		h.looping = h.looping || h.repeats[i] >= maxRepeatedCalls
	}
	copy(h.recent[1:], h.recent[:])
	h.recent[0] = hash
}

func (a *Attempt) beginCall(opening *dialect.Delta) {
	t, s := &a.tracks[dialect.ToolArgs], &a.settings
	// Arguments that are not whole may be a fragment of interleaved calls.
	if a.call.exists && (a.call.closed || a.argumentsAreWhole(len(t.text))) &&
		!s.DetectorOff && !s.Detect.Disabled[detect.ToolArgs].Has(detect.TightPeriod) {
		a.calls.add(a.call.tool, t.text)
	}
	a.call = call{block: opening.Block, tool: opening.Tool, exists: true, anyOut: a.call.anyOut}
	if a.calls.looping {
		return // the arguments stay, to show what was repeated
	}
	if *t = (track{text: t.text[:0], detector: t.detector}); t.detector != nil {
		t.detector.Reset()
	}
}

func (a *Attempt) argumentsAreWhole(size int) bool {
	if a.call.checked != size {
		arguments := rawjson.Trim(a.tracks[dialect.ToolArgs].text[:size])
		a.call.checked, a.call.whole = size, arguments.IsObject() && arguments.Valid()
	}
	return a.call.whole
}

// CallOut reports whether the client has any part of a tool call.
func (a *Attempt) CallOut() bool { return a.call.anyOut }

// CallBroken reports whether the last call that the client has is unfinished.
func (a *Attempt) CallBroken() bool {
	return a.call.out && !a.call.closed && !a.argumentsAreWhole(a.tracks[dialect.ToolArgs].sent)
}
