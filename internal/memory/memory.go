// Package memory is the one budget for all that open requests keep.
package memory

import "sync/atomic"

// Budget counts bytes against a limit. The zero value has room for nothing.
type Budget struct{ used, limit atomic.Int64 }

// SetLimit changes the limit for what is taken from now on.
func (b *Budget) SetLimit(bytes int64) { b.limit.Store(bytes) }

// Limit returns the most that all shares may have together.
func (b *Budget) Limit() int64 { return b.limit.Load() }

// Share returns an empty share of the budget.
func (b *Budget) Share() Share { return Share{budget: b} }

// Share is one holder's part of a budget. It is not safe for concurrent use.
type Share struct {
	budget *Budget
	bytes  int64
}

// Resize makes the share n bytes, and reports whether there was room. There always is to shrink.
func (s *Share) Resize(n int) bool {
	more := int64(n) - s.bytes
	if more == 0 {
		return true
	}
	if used := s.budget.used.Add(more); more > 0 && used > s.budget.Limit() {
		s.budget.used.Add(-more)
		return false
	}
	s.bytes += more
	return true
}
