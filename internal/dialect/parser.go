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
	seed    uint64
	batches *otter.Cache[Digest, *batch]
}

// NewParser returns a parser that remembers at most cacheBytes.
func NewParser(cacheBytes int64) *Parser {
	return &Parser{seed: rand.Uint64(), batches: otter.Must(&otter.Options[Digest, *batch]{
		MaximumWeight: uint64(max(1, cacheBytes)),
		Weigher:       func(_ Digest, b *batch) uint32 { return b.weight() },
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
			value, r.Items = p.readItems(dialect, rest)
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

// ForEach does the work for n unseen parts of a history: on all cores if there are many, as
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
