package observe

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"go.uber.org/zap"
)

// Reasons for which a request or an event is relayed without being guarded.
const (
	UnguardedNotJSON      = "not_json"
	UnguardedChoices      = "several_choices"
	UnguardedNonStreaming = "non_streaming"
	UnguardedUnknownEvent = "unknown_event"
	UnguardedLargeEvent   = "large_event"
	UnguardedEncoding     = "encoding"
	UnguardedNotStream    = "not_stream"
	UnguardedFault        = "fault"
)

// UnguardedReasons lists what [Observer.Unguarded] takes.
var UnguardedReasons = []string{
	UnguardedNotJSON, UnguardedChoices, UnguardedNonStreaming, UnguardedUnknownEvent,
	UnguardedLargeEvent, UnguardedEncoding, UnguardedNotStream, UnguardedFault,
}

// statusClientLeft is nginx's code for a client that did not wait for its answer.
const statusClientLeft = 499

// Request is a finished client request, however many attempts it took.
type Request struct {
	// Dialect is chat, messages, responses or other.
	Dialect string
	// Model is as the client sent it.
	Model string
	// Status is zero if the client left before there was one.
	Status       int
	Duration     time.Duration
	InputTokens  int
	OutputTokens int
}

// StreamOpened counts a stream as open until the matching [Observer.StreamClosed].
func (o *Observer) StreamOpened() { o.tally.open.Add(1) }

// StreamClosed undoes [Observer.StreamOpened].
func (o *Observer) StreamClosed() { o.tally.open.Add(-1) }

// Request records a request once, at its end.
func (o *Observer) Request(r Request) {
	model := modelLabel(r.Model)
	o.tally.requests.Add(1)
	o.metrics.requests.WithLabelValues(r.Dialect, model, codeLabel(r.Status)).Inc()
	o.metrics.duration.WithLabelValues(r.Dialect).Observe(r.Duration.Seconds())
	o.metrics.tokens.WithLabelValues("input", model).Add(amount(r.InputTokens))
	o.metrics.tokens.WithLabelValues("output", model).Add(amount(r.OutputTokens))

	if line := o.log.Check(zap.DebugLevel, "request"); line != nil {
		line.Write(
			zap.String("dialect", r.Dialect), zap.String("model", modelName(r.Model)),
			zap.Int("status", r.Status), zap.Duration("duration", r.Duration),
			zap.Int("input_tokens", r.InputTokens), zap.Int("output_tokens", r.OutputTokens))
	}
}

func codeLabel(status int) string {
	switch {
	case status == 0, status == statusClientLeft:
		return strconv.Itoa(statusClientLeft)
	case http.StatusText(status) == "":
		return other
	default:
		return strconv.Itoa(status)
	}
}

// amount makes a figure from the upstream safe for a counter, which panics when
// it is asked to fall.
func amount(n int) float64 { return float64(max(n, 0)) }

// Unguarded records traffic that was relayed unread, for one of [UnguardedReasons].
func (o *Observer) Unguarded(reason string) {
	o.tally.unguarded.Add(1)
	o.metrics.unguarded.WithLabelValues(reason).Inc()
	o.log.Debug("relayed unguarded", zap.String("reason", reason))
}

// Scrubs records n removals from a request's history. The kind is loop, marker,
// token or copy.
func (o *Observer) Scrubs(kind string, n int) {
	if n <= 0 {
		return
	}
	o.tally.scrubs.Add(int64(n))
	o.metrics.scrubs.WithLabelValues(kind).Add(float64(n))
	o.log.Debug("history scrubbed", zap.String("kind", kind), zap.Int("count", n))
}

// StepLoop records a turn whose steps repeat. The action is nudged, stopped or
// observed.
func (o *Observer) StepLoop(action string, repeats int, conversation string) {
	o.tally.stepLoops.Add(1)
	o.metrics.stepLoops.WithLabelValues(action).Inc()
	o.log.Warn("steps repeat", zap.String("action", action), zap.Int("repeats", repeats),
		zap.String("conversation", conversationName(conversation)))
}

// Hold records how long events were kept from the client. The outcome is
// released, expired or dropped.
func (o *Observer) Hold(outcome string, d time.Duration) {
	o.metrics.holds.WithLabelValues(outcome).Observe(d.Seconds())
}

// UpstreamError records a failure of the upstream. The kind is connect, status,
// reset, stall or in_band. err may be nil; it is logged, so it must hold no URL
// and nothing that the upstream or the client wrote.
func (o *Observer) UpstreamError(kind string, err error) {
	o.tally.upstreamErrors.Add(1)
	o.metrics.upstreamErrors.WithLabelValues(kind).Inc()
	o.log.Warn("upstream failed", zap.String("kind", kind), zap.Error(err))
}

// Refused records a request that the proxy itself turned away or gave up on. The
// reason is too_large, memory, slow_client or bad_request.
func (o *Observer) Refused(reason string) {
	o.metrics.refused.WithLabelValues(reason).Inc()
	o.log.Warn("request refused", zap.String("reason", reason))
}

// FirstEvent records how long a stream's first event took.
func (o *Observer) FirstEvent(d time.Duration) {
	o.metrics.firstEvent.Observe(d.Seconds())
}

// Fault records a recovered panic. Its value may quote a conversation, so only
// its type is logged.
func (o *Observer) Fault(where string, recovered any) {
	o.metrics.faults.Inc()
	o.log.Error("internal fault", zap.String("where", where),
		zap.String("type", fmt.Sprintf("%T", recovered)), zap.StackSkip("stack", 1))
}
