package proxy_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"loopproxy/internal/observe"
)

// recorder is a proxy.Reporter that keeps a line for each report.
type recorder struct {
	// then, if set, runs after each report.
	then func(kind string)

	mu    sync.Mutex
	lines map[string][]string
}

func (r *recorder) add(kind string, fields ...any) {
	r.mu.Lock()
	if r.lines == nil {
		r.lines = map[string][]string{}
	}
	r.lines[kind] = append(r.lines[kind], strings.TrimSpace(fmt.Sprintln(fields...)))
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

func (r *recorder) StreamOpened() { r.add("stream", "opened") }
func (r *recorder) StreamClosed() { r.add("stream", "closed") }
func (r *recorder) Request(request observe.Request) {
	r.add("request", request.Dialect, request.Status)
}
func (r *recorder) Unguarded(reason string)              { r.add("unguarded", reason) }
func (r *recorder) Hold(outcome string, _ time.Duration) { r.add("hold", outcome) }
func (r *recorder) UpstreamError(kind string, _ error)   { r.add("upstream", kind) }
func (r *recorder) Refused(reason string)                { r.add("refused", reason) }
func (r *recorder) FirstEvent(time.Duration)             { r.add("first event") }
func (r *recorder) Fault(where string, recovered any)    { r.add("fault", where, recovered) }

func (r *recorder) StepLoop(action string, repeats int, _ string) { r.add("steps", action, repeats) }

func (r *recorder) Recovery(_ observe.TripID, level, outcome, _ string) {
	r.add("recovery", level, outcome)
}

func (r *recorder) Trip(trip observe.Trip) observe.TripID {
	r.add("trip", trip.Fuse, trip.Channel, trip.Action)
	return 1
}

func (r *recorder) Scrubs(kind string, n int) {
	if n > 0 {
		r.add("scrub", kind, n)
	}
}
