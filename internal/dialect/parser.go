package dialect

import (
	"errors"
	"math/rand/v2"

	"github.com/maypok86/otter/v2"
	"github.com/sourcegraph/conc/iter"
	"github.com/zeebo/xxh3"

	"loopproxy/internal/rawjson"
)

// What is read of a request. A full context holds far less, and the index of
// tiny values is many times their size.
const (
	maxFields = 1_000
	maxItems  = 50_000
)

// ErrNotJSON reports a body that is not a JSON object within the limits.
var ErrNotJSON = errors.New("the request is not a JSON object")

// Parser reads requests. An agent sends its whole history at every step, so the
// parser remembers the items that it has seen, without their text.
type Parser struct {
	seed      uint64
	summaries *otter.Cache[Digest, *Summary]
}

// The memory that a summary takes, with its cache entry.
const summaryBytes, partBytes = 320, 40

// NewParser returns a parser that remembers at most cacheBytes.
func NewParser(cacheBytes int64) *Parser {
	return &Parser{seed: rand.Uint64(), summaries: otter.Must(&otter.Options[Digest, *Summary]{
		MaximumWeight: uint64(max(1, cacheBytes)),
		Weigher: func(_ Digest, s *Summary) uint32 {
			return uint32(summaryBytes + partBytes*(cap(s.Parts)+cap(s.Calls)+cap(s.Results)))
		},
	})}
}

// Parse reads a request. The body must not change while the request is in use.
func (p *Parser) Parse(dialect *Dialect, body []byte) (*Request, error) {
	r, historyKey := &Request{Dialect: dialect, body: body}, dialect.History.Key()
	object := rawjson.Trim(body)
	takeField := func(key rawjson.Value, rest []byte) (value rawjson.Value) {
		name := key.Text()
		// Parsers disagree on which of two equal keys counts.
		if name == historyKey && r.Get(name) != nil || len(r.members) == maxFields || !key.Valid() {
			return nil
		}
		if name == historyKey && rawjson.Value(rest).IsArray() {
			value = p.readItems(r, rest)
		} else if value = rawjson.Leading(rest); !value.Valid() {
			return nil
		}
		r.members = append(r.members, field{name, rawjson.Span{Start: r.body.SpanOf(key).Start, End: r.body.SpanOf(value).End}, value})
		return value
	}
	if !object.IsObject() || len(rawjson.Split(object, takeField)) != len(object) {
		return nil, ErrNotJSON
	}
	if prompt := r.Get(historyKey); prompt.IsString() {
		s := Summarizer{prompt, &Summary{Role: User, Digest: xxh3.Hash128Seed(prompt, p.seed)}}
		s.AddText(prompt)
		r.Items = []Item{{prompt, s.Summary}}
	}
	r.describe()
	return r, nil
}

// readItems returns the history with which text begins, or nil if it cannot be split into items. A fault
// inside one is left for the upstream to find: looking for it would cost more than all the rest.
func (p *Parser) readItems(r *Request, text []byte) rawjson.Value {
	seed := p.seed ^ xxh3.HashString(r.Dialect.Name)
	var unseen []int
	previous := &Summary{}
	array := rawjson.Split(text, func(_ rawjson.Value, rest []byte) rawjson.Value {
		if len(r.Items) == maxItems {
			return nil
		}
		// Hashing is several times as fast as finding an item's end, so the size that came here before is tried first.
		item, seen := Item{Raw: rest[:min(len(rest), int(previous.nextSize.Load()))]}, false
		if item.Raw.IsObject() {
			item, seen = p.recall(item.Raw, seed)
		}
		if !seen {
			item, seen = p.recall(rawjson.Leading(rest), seed)
			previous.nextSize.Store(int64(len(item.Raw)))
		}
		if !seen {
			unseen = append(unseen, len(r.Items))
		}
		r.Items, previous = append(r.Items, item), item.Summary
		return item.Raw
	})
	if array == nil {
		return nil
	}
	ForEach(len(unseen), func(i int) {
		item := r.Items[unseen[i]]
		r.Dialect.History.Summarize(item.Raw, &Summarizer{item.Raw, item.Summary})
		p.summaries.Set(item.Digest, item.Summary)
	})
	return array
}

// recall returns an item with its summary, which is yet to be filled in unless it has been seen.
func (p *Parser) recall(raw rawjson.Value, seed uint64) (_ Item, seen bool) {
	digest := xxh3.Hash128Seed(raw, seed)
	summary, seen := p.summaries.GetIfPresent(digest)
	if !seen {
		summary = &Summary{Digest: digest}
	}
	return Item{raw, summary}, seen
}

// ForEach does the work for n unseen items: on all cores if there are many, as
// when a long conversation first comes to this replica.
func ForEach(n int, work func(i int)) {
	if n >= 16 {
		iter.ForEachIdx(make([]struct{}, n), func(i int, _ *struct{}) { work(i) })
		return
	}
	for i := range n {
		work(i)
	}
}
