// Package sanitize keeps loops from reaching the model again. It replaces them
// in a request's history and leaves every other byte alone. The same message
// always gives the same bytes, or the upstream's prefix cache would miss.
package sanitize

import (
	"github.com/maypok86/otter/v2"
	"github.com/zeebo/xxh3"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
)

const (
	// Reasoning this short may be the same by chance.
	minCopiedBytes = 200
	// Markers are counted in this many of the latest assistant messages.
	recentReplies = 10
)

// Counts says how much of each kind was removed.
type Counts struct{ Loops, Markers, Tokens, Copies int }

func (c *Counts) add(more Counts) {
	c.Loops += more.Loops
	c.Markers += more.Markers
	c.Tokens += more.Tokens
	c.Copies += more.Copies
}

// Review is what a history holds.
type Review struct {
	// Replace has the scrubbed items, by index.
	Replace map[int]rawjson.Value
	Counts
	// RecentMarkers counts the cuts in the last ten assistant messages.
	RecentMarkers int
	// Off is set if the user said "loopproxy: off" in this turn.
	Off bool
}

// Options choose what a review does.
type Options struct{ Scrub, HonourOff bool }

// Sanitizer reviews histories, and remembers the items that it has seen.
type Sanitizer struct {
	findings *otter.Cache[key, *finding]
}

type key struct {
	item  dialect.Digest
	scrub bool
}

// finding is what one item holds, whatever its neighbours.
type finding struct {
	scrubbed rawjson.Value // nil if nothing changes
	counts   Counts
	cuts     int
	saysOff  bool
	// reasoning is a hash of the scrubbed reasoning, if that is long.
	reasoning    uint64
	hasReasoning bool
}

// New returns a sanitizer that remembers at most cacheBytes.
func New(cacheBytes int64) *Sanitizer {
	const entryBytes = 320
	return &Sanitizer{findings: otter.Must(&otter.Options[key, *finding]{
		MaximumWeight: uint64(max(1, cacheBytes)),
		Weigher:       func(_ key, f *finding) uint32 { return uint32(entryBytes + cap(f.scrubbed)) },
	})}
}

// Review reads a request's history.
func (s *Sanitizer) Review(request *dialect.Request, options Options) Review {
	findings := s.examineAll(request.Items, options.Scrub)
	review := Review{Replace: map[int]rawjson.Value{}}
	replies, next := request.Replies(), 0
	readUserUpTo := func(end int) {
		for ; next < end; next++ {
			review.Off = review.Off || options.HonourOff && findings[next].saysOff
		}
	}
	var previous uint64 // the reasoning ahead of the item at hand
	for n, reply := range replies {
		readUserUpTo(reply.First)
		hasReasoning := false
		for i := reply.First; i < reply.End; i++ {
			f := findings[i]
			if n >= len(replies)-recentReplies {
				review.RecentMarkers += f.cuts
			}
			if options.Scrub && !review.Off {
				review.apply(i, request.Items[i], f, f.reasoning != 0 && f.reasoning == previous)
			}
			if f.hasReasoning {
				previous, hasReasoning = f.reasoning, true
			}
		}
		if !hasReasoning {
			previous = 0
		}
		review.Off = review.Off && reply.HasCall // an answer without a call ends the turn
	}
	readUserUpTo(len(findings))
	return review
}

func (r *Review) apply(index int, item dialect.Item, f *finding, isCopy bool) {
	if isCopy {
		f = examineAssistant(item, true, true)
	}
	if f.scrubbed != nil {
		r.Replace[index] = f.scrubbed
		r.add(f.counts)
	}
}

var nothing = &finding{}

func (s *Sanitizer) examineAll(items []dialect.Item, scrub bool) []*finding {
	findings := make([]*finding, len(items))
	var unseen []int
	for i, item := range items {
		if len(item.Parts) == 0 {
			findings[i] = nothing
		} else if findings[i], _ = s.findings.GetIfPresent(key{item.Digest, scrub}); findings[i] == nil {
			unseen = append(unseen, i)
		}
	}
	dialect.ForEach(len(unseen), func(n int) {
		i := unseen[n]
		if items[i].Role == dialect.Assistant {
			findings[i] = examineAssistant(items[i], scrub, false)
		} else {
			findings[i] = examineUser(items[i])
		}
		s.findings.Set(key{items[i].Digest, scrub}, findings[i])
	})
	return findings
}

func examineUser(item dialect.Item) *finding {
	scratch := borrow()
	defer scratch.giveBack()
	for _, part := range item.Parts {
		const lineBytes = 1 << 10
		if scratch.text = item.Raw.At(part.Span).AppendEnds(scratch.text[:0], lineBytes); marker.SaysOff(scratch.text) {
			return &finding{saysOff: true}
		}
	}
	return nothing
}

// examineAssistant scrubs an item. If its reasoning is a copy, all of that goes.
func examineAssistant(item dialect.Item, scrub, isCopy bool) *finding {
	scratch := borrow()
	defer scratch.giveBack()
	f := &finding{}
	var edits []rawjson.Edit
	reasoningBytes := 0
	for _, part := range item.Parts {
		old := item.Raw.At(part.Span)
		var result scrubbed
		switch {
		case isCopy && part.Channel == dialect.Reasoning:
			result.value, f.counts.Copies = rawjson.Quote(marker.Placeholder), 1
		case scrub:
			result = scratch.scrub(old, part.Channel)
		default:
			result.cuts = countCuts(marker.Find(scratch.decode(old)))
		}
		if result.value != nil {
			edits = append(edits, rawjson.Edit{Span: part.Span, With: result.value})
		}
		if part.Echo {
			continue
		}
		f.counts.add(result.counts)
		if f.cuts += result.cuts; part.Channel == dialect.Reasoning {
			f.hasReasoning, f.reasoning = true, xxh3.HashSeed(result.text, f.reasoning)
			reasoningBytes += len(result.text)
		}
	}
	if reasoningBytes < minCopiedBytes {
		f.reasoning = 0
	}
	if len(edits) > 0 {
		f.scrubbed = item.Raw.Apply(edits)
	}
	return f
}
