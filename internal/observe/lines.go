package observe

import (
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"loopproxy/internal/receipt"
)

// requestLog writes the lines about one request, each of which starts with its ids.
type requestLog struct {
	log *zap.Logger
	*receipt.Receipt
}

func (l requestLog) write(level zapcore.Level, message string, fields ...zap.Field) {
	if line := l.log.Check(level, message); line != nil {
		ids := []zap.Field{zap.String("id", l.ID), optional("client_id", clientIDName(l.ClientID)), optional("resumes", l.Resumes)}
		line.Write(append(ids, fields...)...)
	}
}

func optional(key, value string) zap.Field {
	if value == "" {
		return zap.Skip()
	}
	return zap.String(key, value)
}

func (l requestLog) begun() {
	for _, scrub := range scrubCounts(l.Scrubs) {
		if scrub.n > 0 {
			l.write(zap.DebugLevel, "history scrubbed", zap.String("kind", scrub.kind), zap.Int("count", scrub.n))
		}
	}
	if l.Steps.Action != "" {
		l.write(zap.WarnLevel, "steps repeat", zap.String("action", l.Steps.Action), zap.Int("repeats", l.Steps.Rounds),
			zap.String("conversation", conversationName(l.Conversation)))
	}
}

func (l requestLog) attemptEnded() {
	a, number := lastAttempt(l.Receipt), zap.Int("attempt", len(l.Attempts))
	for _, t := range a.Trips {
		l.write(zap.WarnLevel, "trip", zap.String("action", t.Action),
			zap.String("fuse", t.Fuse), zap.String("rule", t.Rule), zap.Stringer("channel", t.Channel),
			zap.Int("position", position(t)), zap.Int("onset", t.Onset), zap.Int("dropped", t.Withheld),
			number, zap.String("dialect", l.Dialect),
			zap.String("model", modelName(l.Model)), zap.String("conversation", conversationName(l.Conversation)))
	}
	l.failure(a.Failure, number, zap.String("upstream", a.Upstream))
	if a.Remedy != "" {
		l.retry(a, number, zap.String("remedy", string(a.Remedy)), zap.String("retry_level", levelOf(a.Remedy)))
	}
}

func (l requestLog) retry(a receipt.Attempt, fields ...zap.Field) {
	switch retryOutcome(a) {
	case retryRecovered:
		l.write(zap.InfoLevel, "retry recovered", fields...)
	case retryLooped:
		// The trip's own line says the same.
		l.write(zap.DebugLevel, "retry looped", fields...)
	default:
		cause := "the request ended first"
		if a.Failure != nil {
			cause = a.Failure.Cause
		}
		l.write(zap.WarnLevel, "retry failed", append(fields, zap.String("cause", cause))...)
	}
}

func (l requestLog) failure(f *receipt.Failure, fields ...zap.Field) {
	if f == nil {
		return
	}
	if f.Status != 0 {
		fields = append(fields, zap.Int("status", f.Status))
	}
	l.write(zap.WarnLevel, "upstream failed", append(fields, zap.String("kind", f.Kind), zap.String("error", f.Cause))...)
}

func (l requestLog) done() {
	for _, reason := range l.Unguarded {
		l.write(zap.DebugLevel, "relayed unguarded", zap.String("reason", string(reason)))
	}
	if l.Refused != "" {
		l.write(zap.WarnLevel, "request refused", zap.String("reason", l.Refused))
	}
	l.failure(relayFailure(l.Receipt))
	for _, fault := range l.Faults {
		l.write(zap.ErrorLevel, "internal fault",
			zap.String("where", fault.Where), zap.String("type", fault.Type), zap.ByteString("stack", fault.Stack))
	}

	// A client that sends an id of its own means to look the request up.
	level := zap.DebugLevel
	if l.ClientID != "" || isNotable(l.Receipt) {
		level = zap.InfoLevel
	}
	if l.log.Core().Enabled(level) {
		l.write(level, "request", zap.String("outcome", string(ending(l.Receipt))), zap.Int("attempts", len(l.Attempts)),
			zap.String("dialect", dialectLabel(l.Receipt)), zap.String("model", modelName(l.Model)),
			optional("agent", l.Agent), zap.Int("route", l.Route), optional("opt_out", l.OptOut),
			zap.Int("status", l.Status), zap.Duration("duration", l.Duration),
			zap.Int("input_tokens", l.InputTokens), zap.Int("output_tokens", l.OutputTokens))
	}
}
