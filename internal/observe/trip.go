package observe

import (
	"time"

	"go.uber.org/zap"
)

const (
	actionRetried  = "retried"
	actionEnded    = "ended"
	actionObserved = "observed"

	outcomeRecovered = "recovered"
	outcomeLooped    = "looped"
	outcomeFailed    = "failed"
)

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
	o.tally.trips.Add(1)
	o.metrics.trips.WithLabelValues(t.Fuse, t.Rule, t.Channel, modelLabel(t.Model), t.Action).Inc()
	if t.Action != actionObserved {
		o.metrics.spentTokens.Add(amount(t.SpentTokens))
		o.metrics.dropped.Add(amount(t.Dropped))
	}
	// Without the proxy there would have been no retry, so cutting one saves nothing.
	if t.Action != actionObserved && t.Attempt <= 1 {
		o.tally.savedTokens.Add(int64(max(t.SavedTokens, 0)))
		o.metrics.savedTokens.Add(amount(t.SavedTokens))
	}

	t.Model, t.Conversation = modelName(t.Model), conversationName(t.Conversation)
	id := o.journal.add(t, time.Now())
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
	if outcome == outcomeRecovered {
		o.tally.recovered.Add(1)
	}
	o.metrics.recoveries.WithLabelValues(level, outcome).Inc()
	o.journal.resolve(id, retry{Level: level, Outcome: outcome, Cause: cause})

	fields := []zap.Field{zap.Uint64("id", uint64(id)), zap.String("retry_level", level)}
	switch outcome {
	case outcomeRecovered:
		o.log.Info("retry recovered", fields...)
	case outcomeFailed:
		o.log.Warn("retry failed", append(fields, zap.String("cause", cause))...)
	default:
		// The next trip's own line says the same.
		o.log.Debug("retry looped", fields...)
	}
}
