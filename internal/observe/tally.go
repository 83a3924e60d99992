package observe

import (
	"slices"
	"sync"
	"time"

	"loopproxy/internal/receipt"
)

const chartSpan = 24 * time.Hour

// Totals count what has happened since the process started.
type Totals struct {
	// Requests counts the model calls that have ended. The next six are parts of it, and may overlap.
	Requests int `json:"requests"`
	// Guarded were watched by the guard, in any mode but off.
	Guarded int `json:"guarded"`
	// Cut had an attempt cut, or were stopped across steps.
	Cut int `json:"cut"`
	// Recovered got an answer after a cut, and Ended did not.
	Recovered int `json:"recovered"`
	Ended     int `json:"ended"`
	// Failed got the upstream's failure, or our refusal, with no cut before it.
	Failed int `json:"failed"`
	// Stuck belonged to a turn whose steps repeat.
	Stuck int `json:"stuck"`

	// Trips counts the fuses that blew, acted on or not.
	Trips     int `json:"trips"`
	Scrubs    int `json:"scrubs"`
	CutTokens int `json:"cutTokens"`
	// Others counts the requests that were not model calls.
	Others int `json:"others"`
}

// minute counts one minute's requests by their ending, for the chart.
type minute struct {
	Start     time.Time `json:"start"`
	Recovered int       `json:"recovered"`
	Ended     int       `json:"ended"`
	Failed    int       `json:"failed"`
	Observed  int       `json:"observed"`
}

// outage is the run of failures since the last model call that did not fail.
type outage struct {
	Requests int `json:"requests"`
	// Latest is why the last of them failed.
	Latest *failure `json:"latest"`
}

// figures are the status page's, which are cheaper to keep than to sum from the labelled metrics.
type figures struct {
	Totals
	Outage outage `json:"outage,omitzero"`
	// Minutes are oldest first, and only those that have something to chart.
	Minutes []minute `json:"minutes"`
}

// tally keeps the figures. Its zero value is ready for use.
type tally struct {
	mu sync.Mutex
	figures
}

func (t *tally) read() figures {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.figures
	f.Minutes = append([]minute{}, f.Minutes...)
	return f
}

func (t *tally) done(r *receipt.Receipt, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !isModelCall(r) {
		t.Others++
		return
	}
	t.countWork(r)
	t.countEnding(ending(r), now)
	switch why := failureOf(r); {
	case why != nil:
		t.Outage = outage{t.Outage.Requests + 1, why}
	case r.Outcome != receipt.Abandoned && r.Steps.Action != stepsStopped:
		t.Outage = outage{}
	}
}

func (t *Totals) countWork(r *receipt.Receipt) {
	stopped := r.Steps.Action == stepsStopped
	t.Requests++
	t.Guarded += oneIf(r.Guarded || stopped)
	t.Cut += oneIf(stopped || slices.ContainsFunc(r.Attempts, wasCut))
	t.Stuck += oneIf(r.Steps.Action != "")
	for _, scrub := range scrubCounts(r.Scrubs) {
		t.Scrubs += scrub.n
	}
	for _, a := range r.Attempts {
		t.Trips += len(a.Trips)
		if wasCut(a) {
			t.CutTokens += max(a.OutputTokens, 0)
		}
	}
}

func (f *figures) countEnding(outcome receipt.Outcome, now time.Time) {
	switch outcome {
	case receipt.Recovered:
		f.Recovered++
		f.minuteOf(now).Recovered++
	case receipt.Ended:
		f.Ended++
		f.minuteOf(now).Ended++
	case receipt.Failed:
		f.Failed++
		f.minuteOf(now).Failed++
	case receipt.Observed:
		f.minuteOf(now).Observed++
	}
}

func (f *figures) minuteOf(now time.Time) *minute {
	start := now.Truncate(time.Minute)
	if len(f.Minutes) == 0 || start.After(f.Minutes[len(f.Minutes)-1].Start) {
		f.Minutes = slices.DeleteFunc(f.Minutes, func(m minute) bool { return start.Sub(m.Start) >= chartSpan })
		f.Minutes = append(f.Minutes, minute{Start: start})
	}
	return &f.Minutes[len(f.Minutes)-1]
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
