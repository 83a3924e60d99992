package proxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/observe"
	"loopproxy/internal/recovery"
)

// bodyOutput answers a non-streaming call from the stream of its last attempt.
//
// The status line waits, so that an error can have its own. If it has waited
// too long it says 200, and blank lines keep the client waiting, as DeepSeek's do.
type bodyOutput struct {
	outbox
	x             *exchange
	header        http.Header // the upstream's
	assembler     dialect.Assembler
	failure       []byte // an error that came in the stream
	failureStatus int
	// reasoning is given to an answer that we had made without thinking.
	reasoning string
	lastBlank time.Duration
}

func (o *bodyOutput) begin(response *http.Response) { o.header = response.Header }

func (o *bodyOutput) beginWhole(response *http.Response) {
	if o.x.client.status == 0 {
		copyHeaders(o.x.client.Header(), response.Header)
		o.x.client.WriteHeader(response.StatusCode)
	}
}

// lateBody returns what may follow our own headers and blank lines: plain JSON.
func (x *exchange) lateBody(response *http.Response) io.Reader {
	const maxErrorBytes = 64 << 10
	body := decoded(response)
	if body != nil && response.StatusCode == http.StatusOK {
		return body
	}
	if body != nil {
		x.mu.Unlock()
		defer x.mu.Lock()
		if text, err := io.ReadAll(io.LimitReader(body, maxErrorBytes)); err == nil && json.Valid(text) {
			return bytes.NewReader(text)
		}
	}
	return bytes.NewReader(x.errorBody(http.StatusBadGateway, "upstream_failed",
		fmt.Sprintf("the upstream answered HTTP %d with no readable JSON", response.StatusCode)))
}

// commit sends the status line of a JSON body, if none has gone out.
func (o *bodyOutput) commit(status int) {
	header := o.header.Clone()
	if header == nil {
		header = http.Header{}
	}
	header.Del("Content-Length")
	header.Del("X-Accel-Buffering")
	header.Set("Content-Type", "application/json")
	o.beginWhole(&http.Response{StatusCode: status, Header: header})
}

func (o *bodyOutput) forward(event *dialect.Event) {
	switch {
	case event.Kind == dialect.Idle || o.x.stopped:
	case event.Kind == dialect.Failure:
		o.failureStatus, o.failure = dialect.FailureResponse(event)
	case event.Kind == dialect.Unknown || o.assembler.Add(event) != nil:
		o.x.halt(ending{unassemblable: observe.UnguardedUnknownEvent, failure: "the upstream sent an unknown event"})
	}
}

func (o *bodyOutput) takesRun() bool { return o.assembler.TakesRun() }

func (o *bodyOutput) flush() error { return o.sendTo(o.x.client) }

func (o *bodyOutput) heartbeatAt() time.Duration {
	if o.x.client.status == 0 {
		return after(0, o.x.settings.Hold.Headers)
	}
	return after(o.lastBlank, o.x.settings.Hold.Heartbeat)
}

func (o *bodyOutput) heartbeat(now time.Duration) {
	o.commit(http.StatusOK)
	o.write([]byte("\n"))
	o.lastBlank = now
}

func (o *bodyOutput) callOut() bool { return false }

func (o *bodyOutput) shown(*guard.Trip) (recovery.Shown, bool) { return recovery.Shown{}, false }

func (o *bodyOutput) mark(_ *guard.Trip, next recovery.Try) {
	if next.Changes.CleanContext && o.x.thinking {
		o.reasoning = marker.Placeholder
	}
}

func (o *bodyOutput) splice(recovery.Shown) {
	o.x.stream, o.assembler = o.x.dialect.NewStream(o.x.model, o.x.request.Header), o.x.dialect.NewAssembler()
}

func (o *bodyOutput) finish(end ending) {
	switch {
	case o.failure != nil:
		o.respond(o.failureStatus, o.failure)
	case o.x.guard.Finished() && (!end.broken || o.x.stream.Usage().Input > 0): // some hosts send usage last
		o.respond(http.StatusOK, o.assembler.Body(o.reasoning))
	default:
		o.fail(http.StatusBadGateway, "upstream_failed", end.failure)
	}
}

func (o *bodyOutput) giveUp(explanation string) {
	o.fail(http.StatusUnprocessableEntity, dialect.ErrorCode, explanation)
}

func (o *bodyOutput) fail(status int, code, message string) {
	o.respond(status, o.x.errorBody(status, code, message))
}

func (o *bodyOutput) respond(status int, body []byte) {
	o.commit(status)
	_, _ = o.x.client.Write(body) // a client that has left needs no answer
}

func (o *bodyOutput) abort() {
	if o.x.client.status != 0 {
		panic(http.ErrAbortHandler)
	}
	o.fail(o.x.unreachable(errAborted))
}
