package reply

import (
	"net/http"
	"time"

	"loopproxy/internal/attempt"
	"loopproxy/internal/deadline"
	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/plan"
	"loopproxy/internal/rawjson"
)

// body answers a call that does not stream, from its last attempt.
//
// The status line waits, so that an error can have its own. If it has waited too long it says
// 200, and blank lines keep the client waiting, as DeepSeek's do.
type body struct {
	client    *Client
	plan      *plan.Plan
	header    http.Header // the upstream's; nil until one has said 200
	lastBlank time.Time

	assembler dialect.Assembler
	size      int
	doubt     error
	// reasoning is given to an answer that has none, and withheld is the body that the last cut kept back.
	reasoning string
	withheld  []byte
}

func (b *body) Form() attempt.Form { return attempt.Assembled }

func (b *body) Begin(response *attempt.Response) {
	if b.header = response.Header.Clone(); response.IsStream() {
		b.header.Del("X-Accel-Buffering")
		b.header.Set("Content-Type", "application/json")
	}
}

func (b *body) Forward(event *dialect.Event) {
	if event.Kind == dialect.Idle || b.doubt != nil {
		return
	}
	if b.assembler.Add(event) != nil {
		b.doubt = attempt.ErrDoubt
	}
	for _, delta := range event.Deltas {
		b.size += 2 * len(delta.Text) // with the room that a growing buffer has to spare
	}
	if len(event.Deltas) == 0 && event.Kind == dialect.End || event.Step > dialect.BlockDelta {
		b.size += len(event.Raw)
	}
}

func (b *body) Bytes() int { return b.size + len(b.withheld) }

func (b *body) HeartbeatAt(time.Time) time.Time {
	switch {
	case b.header == nil:
		return time.Time{}
	case !b.client.committed():
		return deadline.After(b.client.receipt.Began, b.plan.Route.Hold.Headers)
	}
	return deadline.After(b.lastBlank, b.plan.Route.Hold.Heartbeat)
}

func (b *body) Flush(now, _ time.Time) error {
	if b.doubt != nil || !deadline.Due(b.HeartbeatAt(now), now) {
		return b.doubt
	}
	if b.lastBlank = now; !b.client.committed() {
		b.client.commit(http.StatusOK, b.header)
	}
	_, _ = b.client.Write([]byte("\n")) // FlushError returns its error
	return b.client.FlushError()
}

func (b *body) whole(result *attempt.Result) []byte {
	body := result.Body
	if body == nil {
		body = b.assembler.Body()
	}
	if b.reasoning == "" || result.Stop == 0 {
		return body
	}
	return b.plan.Dialect.EnsureReasoning(rawjson.Trim(body), b.reasoning)
}

func (b *body) Interrupt(cut *attempt.Result) Shown {
	if cut.Trip.IsFinished() {
		b.withheld = b.whole(cut)
	}
	return Shown{}
}

func (b *body) Mark(marker.Cut) {}

func (b *body) Resume() { b.assembler, b.size, b.doubt = b.plan.Dialect.NewAssembler(), 0, nil }

func (b *body) EnsureReasoning(cut marker.Cut) { b.reasoning = cut.After(nil, 0, "") }

func (b *body) Deliver(result *attempt.Result) {
	b.client.respond(http.StatusOK, b.header, b.whole(result))
}

func (b *body) Restore(dialect.Usage) { b.client.respond(http.StatusOK, b.header, b.withheld) }

func (b *body) PassOn(result *attempt.Result) {
	switch response := result.Response; {
	case result.Error != nil:
		status, text := dialect.FailureResponse(result.Error)
		b.client.respond(status, b.header, text)
	case response == nil:
		b.client.FailAs(b.plan.Dialect, result.Host, result.Failure)
	case b.client.committed() && (response.Status != http.StatusOK || response.IsStream() || response.Header.Get("Content-Encoding") != ""):
		b.client.Break()
	default:
		b.client.relay(response)
	}
}

func (b *body) GiveUp(explanation string, _ dialect.Usage) {
	b.client.Fail(b.plan.Dialect, http.StatusUnprocessableEntity, dialect.ErrorCode, explanation)
}
