// Package deadline reckons with times of which the zero value never comes.
package deadline

import "time"

// Earliest returns the first of some deadlines.
func Earliest(deadlines ...time.Time) (first time.Time) {
	for _, deadline := range deadlines {
		if !deadline.IsZero() && (first.IsZero() || deadline.Before(first)) {
			first = deadline
		}
	}
	return first
}

// After returns the deadline at which a wait ends. One with no start or no length never does.
func After(start time.Time, length time.Duration) time.Time {
	if start.IsZero() || length == 0 {
		return time.Time{}
	}
	return start.Add(length)
}

// Due reports whether a deadline has come.
func Due(deadline, now time.Time) bool { return !deadline.IsZero() && !now.Before(deadline) }
