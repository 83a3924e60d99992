package guard

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"loopproxy/internal/dialect"
)

// queue keeps events. A delta of four characters comes in 250 bytes that are much like those before,
// so only the difference is kept.
type queue struct {
	data   []byte
	shapes []dialect.Event // events without their bytes
	last   []byte          // the latest frame
}

func (q *queue) isEmpty() bool { return len(q.data) == 0 }

func (q *queue) bytes() int {
	const shapeBytes = 192
	return len(q.data) + len(q.last) + len(q.shapes)*shapeBytes
}

func (q *queue) add(event *dialect.Event) {
	raw, head, tail := event.Raw, 0, 0
	most := min(len(raw), len(q.last))
	for _, step := range [...]int{32, 8, 1} {
		for head+tail+step <= most && bytes.Equal(raw[head:][:step], q.last[head:][:step]) {
			head += step
		}
		for head+tail+step <= most && bytes.Equal(raw[len(raw)-tail-step:][:step], q.last[len(q.last)-tail-step:][:step]) {
			tail += step
		}
	}
	for _, n := range [...]int{q.shapeOf(event), event.Sequence, head, tail} {
		q.data = binary.AppendUvarint(q.data, uint64(n))
	}
	q.addBytes(raw[head : len(raw)-tail])
	for i := range event.Deltas {
		q.addBytes(event.Deltas[i].Text)
	}
	q.last = append(q.last[:0], raw...)
}

func (q *queue) addBytes(b []byte) {
	q.data = append(binary.AppendUvarint(q.data, uint64(len(b))), b...)
}

func (q *queue) shapeOf(event *dialect.Event) int {
	const recent = 4 // enough for interleaved calls
	for i := len(q.shapes) - 1; i >= max(0, len(q.shapes)-recent); i-- {
		if q.shapes[i].IsLike(event) {
			return i
		}
	}
	shape := *event
	shape.Raw, shape.Varied, shape.Deltas = nil, nil, slices.Clone(event.Deltas)
	for i := range shape.Deltas {
		shape.Deltas[i].Text = nil
	}
	q.shapes = append(q.shapes, shape)
	return len(q.shapes) - 1
}

// events yields each event, which is valid until the next.
func (q *queue) events() iter.Seq[*dialect.Event] {
	return func(yield func(*dialect.Event) bool) {
		var frame, previous []byte
		for r := packed(q.data); len(r) > 0; {
			event := &q.shapes[r.number()]
			event.Sequence = r.number()
			head, tail := r.number(), r.number()
			frame = append(append(append(frame[:0], previous[:head]...), r.bytes()...), previous[len(previous)-tail:]...)
			event.Raw, frame, previous = frame, previous, frame
			for i := range event.Deltas {
				event.Deltas[i].Text = r.bytes()
			}
			if !yield(event) {
				return
			}
		}
	}
}

// packed is what is left to read of a queue's data.
type packed []byte

func (p *packed) number() int {
	n, size := binary.Uvarint(*p)
	*p = (*p)[size:]
	return int(n)
}

func (p *packed) bytes() []byte {
	n := p.number()
	b := (*p)[:n:n]
	*p = (*p)[n:]
	return b
}
