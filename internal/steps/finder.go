// Package steps finds turns that are stuck across steps: the model makes calls,
// and neither they nor their results bring anything new.
package steps

import (
	"iter"
	"slices"

	"github.com/maypok86/otter/v2"

	"loopproxy/internal/dialect"
)

// Finder reviews requests. An agent sends its whole history at every step, so
// the finder remembers the steps that it has read, without their text.
type Finder struct {
	steps *otter.Cache[dialect.Digest, *step]
}

// The memory that a step takes, with its cache entry.
const stepBytes, actionBytes = 200, 56

// New returns a finder that remembers at most cacheBytes.
func New(cacheBytes int64) *Finder {
	return &Finder{otter.Must(&otter.Options[dialect.Digest, *step]{
		MaximumWeight: uint64(max(1, cacheBytes)),
		Weigher:       func(_ dialect.Digest, s *step) uint32 { return uint32(stepBytes + actionBytes*cap(s.actions)) },
	})}
}

// Review judges the turn that a request goes on with. With stopAfter 0 it never stops one.
func (f *Finder) Review(request *dialect.Request, stopAfter int) Verdict {
	spans := currentTurn(spansOf(request))
	if f.endsInNews(spans) {
		return Verdict{}
	}
	var verdict Verdict
	t := newTurn(stopAfter, len(spans))
	for _, s := range f.read(spans) {
		verdict = t.take(s)
	}
	if verdict.Nudge {
		verdict.calls = quoteCalls(spans[max(0, len(spans)-t.cycle):])
	}
	return verdict
}

// Replay yields, in one pass, what Review would have said of each earlier request of a
// conversation that ends with a step. The key is the number of items in that request.
func (f *Finder) Replay(request *dialect.Request, stopAfter int) iter.Seq2[int, Verdict] {
	return func(yield func(int, Verdict) bool) {
		spans := spansOf(request)
		t := newTurn(stopAfter, 0)
		for i, s := range f.read(spans) {
			if !yield(spans[i].end, t.take(s)) {
				return
			}
		}
	}
}

// span is a message of the assistant and all that follows it up to the next.
type span struct {
	items   []dialect.Item
	end     int // in the request's items
	hasCall bool
}

func spansOf(request *dialect.Request) []span {
	replies, end := request.Replies(), len(request.Items)
	spans := make([]span, len(replies))
	for i, reply := range slices.Backward(replies) {
		spans[i], end = span{request.Items[reply.First:end], end, reply.HasCall}, reply.First
	}
	return spans
}

// currentTurn returns the last run of spans that all have calls, or all have none.
func currentTurn(spans []span) []span {
	for i, s := range slices.Backward(spans) {
		if s.hasCall != spans[len(spans)-1].hasCall {
			return spans[i+1:]
		}
	}
	return spans
}

func (s span) digest() (digest dialect.Digest) {
	for _, item := range s.items {
		digest.Hi, digest.Lo = mix(digest.Hi, item.Digest.Hi), mix(digest.Lo, item.Digest.Lo)
	}
	return digest
}

func (f *Finder) read(spans []span) []*step {
	steps := make([]*step, len(spans))
	var unseen []int
	for i, s := range spans {
		if steps[i], _ = f.steps.GetIfPresent(s.digest()); steps[i] == nil {
			unseen = append(unseen, i)
		}
	}
	dialect.ForEach(len(unseen), func(n int) {
		i := unseen[n]
		steps[i] = readStep(spans[i])
		f.steps.Set(spans[i].digest(), steps[i])
	})
	return steps
}
