package proxy

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// budget counts the bytes of requests, and of large events, in memory.
type budget struct{ used atomic.Int64 }

// charge makes one of the call's shares of the budget n bytes, if there is room.
func (c *call) charge(share *int64, n int64) bool {
	more := n - *share
	if used := c.proxy.memory.used.Add(more); more > 0 && used > c.settings.Limits.TotalRequestBytes {
		c.proxy.memory.used.Add(-more)
		return false
	}
	*share = n
	return true
}

// reserve sets the share that is the request's.
func (c *call) reserve(n int64) bool { return c.charge(&c.reserved, n) }

// An agent's next request is about as large as its last, and fresh pages cost
// more than reading into them, so large buffers are kept for reuse. There are
// sixteen sizes to each doubling, to waste little.
const (
	minPooledBytes = 64 << 10
	sizeBits       = 4
)

var bodyBuffers [64 << sizeBits]sync.Pool

// sizeClass returns the pool for a size, and the size of its buffers.
func sizeClass(size int) (pool *sync.Pool, rounded int) {
	shift := bits.Len(uint(size-1)) - 1 - sizeBits
	steps := (size-1)>>shift + 1
	return &bodyBuffers[(shift-1)<<sizeBits+steps-1], steps << shift
}

// growBuffer moves a body into a buffer with room for exactly size bytes.
func (c *call) growBuffer(body []byte, size int) []byte {
	defer recycle(c.buffer)
	if c.buffer = nil; size < minPooledBytes {
		return append(make([]byte, 0, size), body...)
	}
	pool, rounded := sizeClass(size)
	if c.buffer, _ = pool.Get().(*[]byte); c.buffer == nil {
		c.buffer = new(make([]byte, rounded))
	}
	return append((*c.buffer)[:0:size], body...)
}

func recycle(buffer *[]byte) {
	if buffer != nil {
		pool, _ := sizeClass(len(*buffer))
		pool.Put(buffer)
	}
}

// keepOnly lets go of the client's body, of which n bytes live on in a copy. The
// buffer is left to the collector: the transport may still be reading from it.
func (c *call) keepOnly(n int) {
	c.buffer = nil
	c.reserve(int64(n))
}

// releaseBody runs when the call is over.
func (c *call) releaseBody() {
	for _, p := range c.payloads {
		p.revoke()
	}
	recycle(c.buffer)
	c.keepOnly(0)
}
