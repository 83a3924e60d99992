package guard

import (
	"slices"
	"sync"

	"loopproxy/internal/dialect"
)

// queue has copies of events, which otherwise point into a buffer that is reused.
type queue struct {
	events []dialect.Event
	deltas []dialect.Delta
	space  []byte
	bytes  int
}

// Every tool call is queued, so the memory is kept for the next one.
var queues = sync.Pool{New: func() any { return new(queue) }}

func newQueue() *queue { return queues.Get().(*queue) }

func (q *queue) recycle() {
	*q = queue{events: q.events[:0], deltas: q.deltas[:0], space: q.space[:0]}
	queues.Put(q)
}

func (q *queue) add(event *dialect.Event) {
	const bookkeeping = 128 // so that empty events count too
	q.events, q.bytes = append(q.events, *event), q.bytes+bookkeeping
	kept := &q.events[len(q.events)-1]
	kept.Raw, kept.Deltas = store(&q.space, event.Raw), store(&q.deltas, event.Deltas)
	q.bytes += len(kept.Raw)
	for i := range kept.Deltas {
		kept.Deltas[i].Text = store(&q.space, kept.Deltas[i].Text)
	}
}

// store copies values to the end of a block. A full block stays where it is,
// for those who point into it, and a larger one is begun.
func store[T any](block *[]T, values []T) []T {
	if len(values) > cap(*block)-len(*block) {
		*block = make([]T, 0, 2*cap(*block)+len(values))
	}
	*block = append(*block, values...)
	return slices.Clip((*block)[len(*block)-len(values):])
}
