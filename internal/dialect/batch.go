package dialect

import (
	"bytes"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"loopproxy/internal/rawjson"
)

// A batch ends once it has this many items or bytes. What follows the last one is read at every turn.
const batchItems, batchBytes = 32, 64 << 10

// batch is what is remembered of some items in a row. Looking up each item would cost more than hashing it.
type batch struct {
	// spans count from the start of the first item.
	spans     []rawjson.Span
	summaries []Summary
	// nextSize is that of the batch which last followed this one. Only this guess ever changes.
	nextSize atomic.Int64
}

func (b *batch) weight() uint32 {
	const entryBytes, summaryBytes, partBytes = 240, 144, 48
	weight := entryBytes
	for _, s := range b.summaries {
		weight += summaryBytes + partBytes*(cap(s.Parts)+cap(s.Calls)+cap(s.Results))
	}
	return uint32(weight)
}

// historyReader splits one history into batches.
type historyReader struct {
	*Parser
	text  rawjson.Value
	seed  uint64
	items []Item
	// open has the spans of the items since the last batch, from the offset start of the text on.
	open     []rawjson.Span
	start    int
	previous *batch
	unseen   []unseenBatch
}

type unseenBatch struct {
	*batch
	text   rawjson.Value
	digest Digest
}

// readItems returns the history with which text begins, or nil if it cannot be split into items. A fault
// inside one is left for the upstream to find: looking for it would cost more than all the rest.
func (p *Parser) readItems(d *Dialect, text []byte) (rawjson.Value, []Item) {
	h := &historyReader{Parser: p, text: text, seed: p.seed ^ xxh3.HashString(d.Name), previous: &batch{}}
	array := rawjson.Split(text, h.take)
	if array == nil || len(h.items)+len(h.open) > maxItems {
		return nil, nil
	}
	whole := len(h.unseen)
	if len(h.open) > 0 {
		h.addUnseen(Digest{})
	}
	ForEach(len(h.unseen), func(n int) {
		b := h.unseen[n]
		for i, span := range b.spans {
			raw := b.text.At(span)
			b.summaries[i].Digest = xxh3.Hash128Seed(raw, h.seed)
			d.History.Summarize(raw, &Summarizer{raw, &b.summaries[i]})
		}
		if n < whole {
			p.batches.Set(b.digest, b.batch)
		}
	})
	return array, h.items
}

// take returns the next item, or a whole batch of them.
func (h *historyReader) take(_ rawjson.Value, rest []byte) rawjson.Value {
	if len(h.items) > maxItems {
		return nil
	}
	if len(h.open) == 0 {
		h.start = len(h.text) - len(rest)
		// Hashing is several times as fast as finding where items end, so the size that came here before is tried first.
		guess := rest[:min(len(rest), int(h.previous.nextSize.Load()))]
		if bytes.HasSuffix(guess, []byte("}")) && h.addSeen(xxh3.Hash128Seed(guess, h.seed)) {
			return guess
		}
	}
	item := rawjson.Leading(rest)
	at := len(h.text) - len(rest) - h.start
	h.open = append(h.open, rawjson.Span{Start: at, End: at + len(item)})
	if size := at + len(item); len(h.open) == batchItems || size >= batchBytes {
		h.previous.nextSize.Store(int64(size))
		if digest := xxh3.Hash128Seed(h.text[h.start:][:size], h.seed); !h.addSeen(digest) {
			h.addUnseen(digest)
		}
	}
	return item
}

func (h *historyReader) addSeen(digest Digest) bool {
	b, seen := h.batches.GetIfPresent(digest)
	if seen {
		h.add(b)
	}
	return seen
}

// addUnseen makes a batch of the open items, whose summaries are yet to be filled in.
func (h *historyReader) addUnseen(digest Digest) {
	b := &batch{spans: h.open, summaries: make([]Summary, len(h.open))}
	h.unseen = append(h.unseen, unseenBatch{b, h.text[h.start:], digest})
	h.add(b)
}

func (h *historyReader) add(b *batch) {
	for i, span := range b.spans {
		h.items = append(h.items, Item{h.text[h.start:].At(span), &b.summaries[i]})
	}
	h.previous, h.open = b, nil
}
