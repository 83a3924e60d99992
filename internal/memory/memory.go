// Package memory is the one budget for all that open requests keep.
package memory

import (
	"sync/atomic"
	"time"
)

// Pause is the time between two looks for room.
const Pause = 10 * time.Millisecond

// Budget counts bytes against a limit. The zero value has room for nothing.
type Budget struct{ used, limit atomic.Int64 }

// SetLimit changes the limit for what is taken from now on.
func (b *Budget) SetLimit(bytes int64) { b.limit.Store(bytes) }

// ForArrivals returns how much of it new requests may fill. The rest is for streams that are open.
func (b *Budget) ForArrivals() int64 { return b.limit.Load() / 4 * 3 }

// Share returns an empty share of the budget.
func (b *Budget) Share() Share { return Share{budget: b} }

// Share is one holder's part of a budget. It is not safe for concurrent use.
type Share struct {
	budget *Budget
	bytes  int64
}

// Resize makes the share n bytes, and reports whether there was room. There always is to shrink.
func (s *Share) Resize(n int) bool { return s.resize(int64(n), s.budget.limit.Load()) }

// MostForArrival is the most that Await can ever grant.
func (s *Share) MostForArrival() int64 { return s.budget.ForArrivals() }

// Await is Resize for a new request, which can wait: in a burst, others soon have sent their bodies.
func (s *Share) Await(n int, until time.Time) bool {
	for !s.resize(int64(n), s.budget.ForArrivals()) {
		if !time.Now().Before(until) {
			return false
		}
		time.Sleep(Pause)
	}
	return true
}

func (s *Share) resize(n, limit int64) bool {
	more := n - s.bytes
	if more == 0 {
		return true
	}
	if used := s.budget.used.Add(more); more > 0 && used > limit {
		s.budget.used.Add(-more)
		return false
	}
	s.bytes = n
	return true
}
