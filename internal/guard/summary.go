package guard

import (
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/receipt"
	"loopproxy/internal/tokens"
)

// Summary is what the guard knows of a response.
type Summary struct {
	// Stop is why the model stopped, or zero if it has not said so since its last output.
	Stop dialect.Stop
	// Hasty is set if the host has named a finish reason and then gone on.
	Hasty bool
	// Snapshots is set if each delta has all the text so far, and Restated if the last one has.
	Snapshots, Restated bool
	BrokenCall          bool
	CallsOut            CallsOut
	GaveWay             bool

	Output, Reasoning tokens.Count
	Observed          []*Trip
	Holds             []receipt.Hold
}

// Summary describes the response so far.
func (g *Guard) Summary() Summary {
	o := &g.output
	return Summary{
		Stop: o.stop, Hasty: o.hasty, Snapshots: o.isSnapshots(), CallsOut: o.calls.out, GaveWay: g.gaveWay,
		Restated:   o.prose[dialect.Reasoning].restated || o.prose[dialect.Text].restated,
		BrokenCall: slices.ContainsFunc(o.calls.all, (*call).isBroken),
		Output:     o.size, Reasoning: o.prose[dialect.Reasoning].size, Observed: g.observed, Holds: g.hold.records,
	}
}

// HasStopped reports whether the model has stopped, as far as its host can be believed.
func (g *Guard) HasStopped() bool { return g.output.stop != 0 && !g.output.hasty }
