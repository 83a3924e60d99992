package recovery

import (
	"net/http"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/zeebo/xxh3"

	"loopproxy/internal/agent"
	"loopproxy/internal/dialect"
)

const (
	maxComebacks = 10_000
	// Agents back off for less than this.
	comebackWithin = 2 * time.Minute
)

// Comebacks knows a request again whose connection we broke. It is only a cache: to a replica
// without it, such a request is a new one.
type Comebacks struct {
	expected *otter.Cache[xxh3.Uint128, Comeback]
}

// Comeback is a request that is expected back.
type Comeback struct {
	// ID is that of its receipt.
	ID       string
	Position Position
	until    time.Time
}

// NewComebacks returns an empty cache.
func NewComebacks() *Comebacks {
	return &Comebacks{otter.Must(&otter.Options[xxh3.Uint128, Comeback]{MaximumSize: maxComebacks})}
}

// Expect notes a request that the agent is about to make again.
func (c *Comebacks) Expect(header http.Header, request *dialect.Request, comeback Comeback) {
	comeback.until = time.Now().Add(comebackWithin)
	c.expected.Set(identify(header, request), comeback)
}

// Take returns what was noted of a request, once.
func (c *Comebacks) Take(header http.Header, request *dialect.Request) (Comeback, bool) {
	comeback, found := c.expected.Invalidate(identify(header, request))
	return comeback, found && time.Now().Before(comeback.until)
}

// identify leaves out the assistant's items at the end: Codex adds those that it had closed.
func identify(header http.Header, request *dialect.Request) xxh3.Uint128 {
	items := request.Items
	for len(items) > 0 && items[len(items)-1].Role == dialect.Assistant {
		items = items[:len(items)-1]
	}
	sum := xxh3.HashString128(request.Model + "\n" + header.Get("Authorization") + "\n" + header.Get("X-Api-Key") +
		"\n" + agent.Conversation(header) + "\n" + request.Get("previous_response_id").Text())
	for _, item := range items {
		digest := item.Digest.Bytes()
		sum = xxh3.Uint128{Hi: xxh3.HashSeed(digest[:], sum.Hi), Lo: xxh3.HashSeed(digest[:], sum.Lo)}
	}
	return sum
}
