package attempt

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/receipt"
	"loopproxy/internal/upstream"
)

// readBody takes an answer that does not stream, and judges it once it is whole.
func (r *run) readBody(response *Response, source io.Reader) {
	const leastRoom = 4 << 10
	var body []byte
	for goOn := true; goOn; {
		body = slices.Grow(body, leastRoom)
		n, err := source.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		goOn = r.step(func(now time.Time) {
			switch r.clock.quietSince, r.result.FirstOutput = now, max(1, now.Sub(r.clock.began)); {
			case errors.Is(err, io.EOF):
				r.judge(response, body, now)
			case err != nil:
				r.fail(receipt.FailureReset, upstream.Cause(err))
			case len(body) > r.spec.EventBytes:
				r.passBody(receipt.LargeEvent, response, body, source)
			case !r.share.Resize(cap(body)):
				r.passBody(receipt.Memory, response, body, source)
			}
		})
	}
}

func (r *run) passBody(reason receipt.Unguarded, response *Response, read []byte, unread io.Reader) {
	r.noteUnread(reason)
	r.handOver(Unguarded, response, io.MultiReader(bytes.NewReader(read), unread))
}

func (r *run) judge(response *Response, body []byte, now time.Time) {
	whole := rawjson.Trim(body)
	if !whole.Valid() && r.spec.Form == Assembled { // perhaps the stream that we asked for, under another name
		r.doubt(receipt.NotStream)
		return
	}
	var event dialect.Event
	var isAnswer, cut bool
	if whole.Valid() && !receipt.Survive(&r.result.Faults, "body", func() {
		if event, r.result.Facts, isAnswer = r.spec.Dialect.ReadBody(whole); isAnswer {
			cut = r.guardBody(&event, now)
		}
	}) {
		r.passBody(receipt.Faulted, response, body, bytes.NewReader(nil))
		return
	}
	r.result.Body, r.result.FirstEvent = body, r.result.FirstOutput
	if !isAnswer {
		r.noteUnread(receipt.NotStream)
	}
	if cut {
		r.end(Cut)
	}
	r.end(Answered)
}

// guardBody spares what only a stream is cut for: the tokens are spent, and reasoning that led to an answer did no harm.
func (r *run) guardBody(event *dialect.Event, now time.Time) (cut bool) {
	settings := r.spec.Guard
	settings.HardCap, settings.MaxThinkingChars, settings.MaxThinkingTokens = guard.Ignore, 0, 0
	r.guard = guard.New(settings, guard.Discard{})
	if r.correctStop(event, r.result.Facts); event.Stop == dialect.Refusal {
		event.Deltas = nil // it is passed on, whatever it says
	}
	if event.Has(dialect.Text) || event.Has(dialect.ToolArgs) {
		event.Deltas = slices.DeleteFunc(event.Deltas, func(d dialect.Delta) bool { return d.Channel == dialect.Reasoning })
	}
	return r.guard.Feed(event, now)
}
