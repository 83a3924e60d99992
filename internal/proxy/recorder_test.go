package proxy_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"loopproxy/internal/receipt"
)

// recorder is an observer that keeps a line for each thing that receipts say.
type recorder struct {
	// then, if set, runs after each line.
	then func(kind string)

	mu     sync.Mutex
	lines  map[string][]string
	latest receipt.Receipt
}

func (r *recorder) add(kind string, fields ...any) {
	r.mu.Lock()
	if r.lines == nil {
		r.lines = map[string][]string{}
	}
	r.lines[kind] = append(r.lines[kind], strings.Join(strings.Fields(fmt.Sprintln(fields...)), " "))
	r.mu.Unlock()
	if r.then != nil {
		r.then(kind)
	}
}

func (r *recorder) of(kind string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.lines[kind])
}

func (r *recorder) last() receipt.Receipt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest
}

func (r *recorder) Begun(of *receipt.Receipt) {
	for i, n := range []int{of.Scrubs.Loops, of.Scrubs.Markers, of.Scrubs.Tokens, of.Scrubs.Copies} {
		if n > 0 {
			r.add("scrub", []string{"loop", "marker", "token", "copy"}[i], n)
		}
	}
	if of.Steps.Action != "" {
		r.add("steps", of.Steps.Action, of.Steps.Rounds)
	}
	r.add("begun", of.Guarded)
}

func (r *recorder) AttemptEnded(of *receipt.Receipt) {
	attempt := of.Attempts[len(of.Attempts)-1]
	for _, hold := range attempt.Holds {
		r.add("hold", hold.Outcome)
	}
	for _, trip := range attempt.Trips {
		r.add("trip", trip.Fuse, trip.Channel, trip.Action)
	}
	if attempt.Failure != nil {
		r.add("upstream", attempt.Failure.Kind)
	}
	if attempt.Remedy != "" {
		r.add("remedy", attempt.Remedy)
	}
}

func (r *recorder) Done(of *receipt.Receipt) {
	r.mu.Lock()
	r.latest = *of
	r.mu.Unlock()
	for _, reason := range of.Unguarded {
		r.add("unguarded", reason)
	}
	for _, fault := range of.Faults {
		r.add("fault", fault.Where, fault.Type, string(fault.Stack))
	}
	if of.Failure != nil {
		r.add("upstream", of.Failure.Kind)
	}
	if of.Refused != "" {
		r.add("refused", of.Refused)
	}
	r.add("outcome", of.Outcome)
	r.add("request", of.Dialect, of.Status)
}
