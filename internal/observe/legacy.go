package observe

import (
	"fmt"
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
func (o *Observer) StreamOpened() { o.open.Add(1) }

// StreamClosed undoes [Observer.StreamOpened].
func (o *Observer) StreamClosed() { o.open.Add(-1) }

// Request records a request once, at its end.
func (o *Observer) Request(r Request) {
	model := modelLabel(r.Model)
	o.tally.add(func(t *Totals) { t.Requests++; t.Guarded++ })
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

// Unguarded records traffic that was relayed unread, for one of [UnguardedReasons].
func (o *Observer) Unguarded(reason string) {
	o.metrics.unguarded.WithLabelValues(reason).Inc()
	o.log.Debug("relayed unguarded", zap.String("reason", reason))
}

// Scrubs records n removals from a request's history. The kind is loop, marker,
// token or copy.
func (o *Observer) Scrubs(kind string, n int) {
	if n <= 0 {
		return
	}
	o.tally.add(func(t *Totals) { t.Scrubs += n })
	o.metrics.scrubs.WithLabelValues(kind).Add(float64(n))
	o.log.Debug("history scrubbed", zap.String("kind", kind), zap.Int("count", n))
}

// StepLoop records a turn whose steps repeat. The action is nudged, stopped or
// observed.
func (o *Observer) StepLoop(action string, repeats int, conversation string) {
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

// TripID numbers the trips of one process, from 1.
type TripID uint64

// Trip is a fuse that blew. Positions and lengths are in code points.
type Trip struct {
	Fuse string
	// Rule is empty unless the fuse is degenerate-loop.
	Rule    string
	Channel string
	// Model and Conversation are as the client sent them.
	Model        string
	Conversation string
	// Action is retried, ended or observed.
	Action  string
	Dialect string

	// Attempt counts from 1.
	Attempt  int
	Position int
	Onset    int
	Dropped  int
	// SpentTokens and SavedTokens are estimates. They are not counted for a trip
	// that was only observed, since nothing was cut.
	SpentTokens int
	SavedTokens int

	// Before and Repeating are the text on either side of the onset. They are
	// shown to the holder of the status link and never logged.
	Before    string
	Repeating string
}

// Trip records a trip, and returns the id by which [Observer.Recovery] refers to it.
func (o *Observer) Trip(t Trip) TripID {
	o.tally.add(func(t *Totals) { t.Trips++ })
	o.metrics.trips.WithLabelValues(t.Fuse, t.Rule, t.Channel, modelLabel(t.Model), t.Action).Inc()
	if t.Action != "observed" {
		o.metrics.spentTokens.Add(amount(t.SpentTokens))
		o.metrics.dropped.Add(amount(t.Dropped))
	}
	// Without the proxy there would have been no retry, so cutting one saves nothing.
	if t.Action != "observed" && t.Attempt <= 1 {
		o.metrics.savedTokens.Add(amount(t.SavedTokens))
	}

	t.Model, t.Conversation = modelName(t.Model), conversationName(t.Conversation)
	id := TripID(1)
	o.log.Warn("trip",
		zap.Uint64("id", uint64(id)), zap.String("action", t.Action),
		zap.String("fuse", t.Fuse), zap.String("rule", t.Rule), zap.String("channel", t.Channel),
		zap.Int("position", t.Position), zap.Int("onset", t.Onset), zap.Int("dropped", t.Dropped),
		zap.Int("attempt", t.Attempt), zap.String("dialect", t.Dialect),
		zap.String("model", t.Model), zap.String("conversation", t.Conversation))
	return id
}

// Recovery records how the retry after a trip went. The level is "1", "2" or "3",
// or "0" for a request repeated unchanged. The outcome is recovered, looped or
// failed. The cause of a failure is published, so it must be in our own words.
func (o *Observer) Recovery(id TripID, level, outcome, cause string) {
	if outcome == retryRecovered {
		o.tally.add(func(t *Totals) { t.Recovered++ })
	}
	o.metrics.recoveries.WithLabelValues(level, outcome).Inc()

	fields := []zap.Field{zap.Uint64("id", uint64(id)), zap.String("retry_level", level)}
	switch outcome {
	case retryRecovered:
		o.log.Info("retry recovered", fields...)
	case retryFailed:
		o.log.Warn("retry failed", append(fields, zap.String("cause", cause))...)
	default:
		// The next trip's own line says the same.
		o.log.Debug("retry looped", fields...)
	}
}

func (t *tally) add(change func(*Totals)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.Totals)
}
