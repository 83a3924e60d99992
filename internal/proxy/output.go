package proxy

import (
	"bytes"
	"cmp"
	"net/http"
	"sync"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/recovery"
)

// output is the response that the client asked for: a stream, or one body.
type output interface {
	// begin takes the headers of an attempt that is a stream.
	begin(*http.Response)
	// beginWhole takes those of a response that is passed on by write.
	beginWhole(*http.Response)
	forward(*dialect.Event)
	// takesRun reports whether the next event may be several deltas in one.
	takesRun() bool
	write([]byte)
	flush() error

	heartbeatAt() time.Duration
	heartbeat(now time.Duration)

	// callOut reports whether the client has a part of a tool call. From then on
	// we add no text, error or retry.
	callOut() bool
	// shown returns the healthy text that the client has, and whether it has any text at all.
	shown(*guard.Trip) (recovery.Shown, bool)
	// mark records a cut and the retry that follows it, if any.
	mark(*guard.Trip, recovery.Try)
	// splice prepares for a retry, which goes on from the text shown.
	splice(recovery.Shown)

	// The endings. One of them is called, unless a response was passed on whole.

	// finish ends as the upstream ended.
	finish(ending)
	// giveUp ends a response that was cut.
	giveUp(explanation string)
	// fail reports that there was no response at all.
	fail(status int, code, message string)
	// abort makes the client ask again.
	abort()
}

const maxOutboxBytes = 192 << 10

var outBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// outbox gathers bytes between flushes, and holds a buffer only meanwhile.
type outbox struct {
	buffer *bytes.Buffer
}

func (o *outbox) out() *bytes.Buffer {
	if o.buffer == nil {
		o.buffer = outBuffers.Get().(*bytes.Buffer)
	}
	return o.buffer
}

func (o *outbox) write(b []byte) { o.out().Write(b) }

func (o *outbox) sendTo(c *client) error {
	if o.buffer == nil {
		return nil
	}
	err := c.send(o.buffer.Bytes())
	if o.buffer.Reset(); o.buffer.Cap() <= 4*maxOutboxBytes {
		outBuffers.Put(o.buffer)
	}
	o.buffer = nil
	return err
}

// markerFor describes the marker of a trip.
func markerFor(trip *guard.Trip, next recovery.Try) marker.Cut {
	return marker.Cut{Cause: cmp.Or(trip.Rule, trip.Fuse), Retry: next.Retry}
}
