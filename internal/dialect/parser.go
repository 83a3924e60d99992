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
	wellFormed := object.IsObject() && object.Walk(func(key, value rawjson.Value) bool {
		name := key.Text()
		// Parsers disagree on which of two equal keys counts.
		if name == historyKey && r.Get(name) != nil || len(r.members) == maxFields {
			return false
		}
		r.members = append(r.members, field{name, rawjson.Span{Start: r.body.SpanOf(key).Start, End: r.body.SpanOf(value).End}, value})
		if name == historyKey && value.IsArray() {
			return p.readItems(r, value)
		}
		return key.Valid() && value.Valid()
	})
	if !wellFormed {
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

// readItems reports whether the history can be split into items. A fault inside one is left for the
// upstream to find: looking for it would cost more than all the rest.
func (p *Parser) readItems(r *Request, array rawjson.Value) bool {
	seed := p.seed ^ xxh3.HashString(r.Dialect.Name)
	var unseen []int
	wellFormed := array.Walk(func(_, raw rawjson.Value) bool {
		digest := xxh3.Hash128Seed(raw, seed)
		summary, seen := p.summaries.GetIfPresent(digest)
		if !seen {
			summary, unseen = &Summary{Digest: digest}, append(unseen, len(r.Items))
		}
		r.Items = append(r.Items, Item{raw, summary})
		return len(r.Items) <= maxItems
	})
	if !wellFormed {
		return false
	}
	ForEach(len(unseen), func(i int) {
		item := r.Items[unseen[i]]
		r.Dialect.History.Summarize(item.Raw, &Summarizer{item.Raw, item.Summary})
		p.summaries.Set(item.Digest, item.Summary)
	})
	return true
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
