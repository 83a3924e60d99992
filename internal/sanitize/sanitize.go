// Package sanitize keeps loops from reaching the model again. It takes them out of a request's
// history, puts no words in their place, and leaves every other item as it is. The same history up
// to a message gives that message the same bytes, or the upstream's prefix cache would miss.
package sanitize

import (
	"github.com/maypok86/otter/v2"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/receipt"
)

// Markers are counted in this many of the latest assistant messages.
const recentReplies = 10

// Review is what a history holds.
type Review struct {
	// Replace has the scrubbed items, by index. Nil removes the item.
	Replace map[int]rawjson.Value
	receipt.Scrubs
	// RecentMarkers counts the cuts in the last ten assistant messages.
	RecentMarkers int
	// Off is set if the user said "loopproxy: off" in this turn.
	Off bool
}

// Options choose what a review does.
type Options struct {
	Scrub, HonourOff bool
	// Signed is set if the host verifies the signatures on reasoning.
	Signed bool
	// Detect has the guard's settings by channel, without a Prompt.
	Detect [3]detect.Options
}

// Sanitizer reviews histories, and remembers what it has found in them.
type Sanitizer struct {
	findings *otter.Cache[key, *finding]
}

// New returns a sanitizer that remembers at most cacheBytes.
func New(cacheBytes int64) *Sanitizer {
	return &Sanitizer{findings: otter.Must(&otter.Options[key, *finding]{
		MaximumWeight: uint64(max(1, cacheBytes)),
		Weigher:       func(_ key, f *finding) uint32 { return f.weight() },
	})}
}

// Review reads a request's history.
func (s *Sanitizer) Review(request *dialect.Request, options Options) Review {
	h := s.newHistory(request, options)
	passages, off := h.passages()
	h.examine(passages)
	h.examineCopies(passages)

	review := Review{Replace: map[int]rawjson.Value{}, Off: off}
	for _, p := range passages {
		if p.recent {
			review.RecentMarkers += p.finding.cuts
		}
		addScrubs(&review.Scrubs, p.finding.scrubs)
		for _, change := range p.finding.changes {
			i := p.first + change.item
			// Some hosts demand that the user's messages alternate with the assistant's.
			if review.Replace[i] = change.with; change.isEmpty && i > 0 && request.Items[i-1].Role >= dialect.Assistant {
				review.Replace[i] = nil
			}
		}
	}
	return review
}

func addScrubs(sum *receipt.Scrubs, more receipt.Scrubs) {
	sum.Loops += more.Loops
	sum.Markers += more.Markers
	sum.Tokens += more.Tokens
	sum.Copies += more.Copies
}
