package proxy

import (
	"strconv"
	"time"
	"unicode/utf8"

	"loopproxy/internal/detect"
	"loopproxy/internal/guard"
	"loopproxy/internal/observe"
)

// Reporter is told what the proxy does. See observe.Observer.
type Reporter interface {
	StreamOpened()
	StreamClosed()
	Request(observe.Request)
	Unguarded(reason string)
	Trip(observe.Trip) observe.TripID
	Recovery(id observe.TripID, level, outcome, cause string)
	Scrubs(kind string, n int)
	StepLoop(action string, repeats int, conversation string)
	Hold(outcome string, length time.Duration)
	UpstreamError(kind string, err error)
	Refused(reason string)
	FirstEvent(wait time.Duration)
	Fault(where string, recovered any)
}

// safeReporter keeps a panic in what is secondary from touching the request.
type safeReporter struct{ reporter Reporter }

func (s safeReporter) do(report func(Reporter)) {
	if s.reporter != nil {
		s.survives("report", func() { report(s.reporter) })
	}
}

// survives reports whether work ran to its end.
func (s safeReporter) survives(where string, work func()) (ok bool) {
	defer func() {
		if fault := recover(); fault != nil {
			defer func() { _ = recover() }() // the reporter itself may be what is broken
			s.reporter.Fault(where, fault)
		}
	}()
	work()
	return true
}

func (c *call) countUnguarded(reason string) {
	c.proxy.report.do(func(r Reporter) { r.Unguarded(reason) })
}

func (c *call) countUpstreamError(kind string, err error) {
	c.proxy.report.do(func(r Reporter) { r.UpstreamError(kind, err) })
}

// reportRecovery says how the current attempt went, if it is a retry.
func (x *exchange) reportRecovery(outcome, cause string) {
	if x.number > 0 {
		x.proxy.report.do(func(r Reporter) { r.Recovery(x.cutID, strconv.Itoa(int(x.level)), outcome, cause) })
	}
}

// Cut is an attempt that tripped, for capture_dir.
type Cut struct {
	Model, Dialect, Fuse, Rule, Channel string
	// Onset counts code points.
	Onset int
	// Texts are by channel name.
	Texts map[string]string
}

const (
	// DeepSeek's cap on a thinking answer where the request sets none.
	defaultMaxTokens = 64 << 10
	excerptBefore    = 240
	excerptRepeating = 900
)

func (x *exchange) reportTrip(trip *guard.Trip, action string) (id observe.TripID) {
	text := trip.Text()
	onset := utf8.RuneCount(text[:trip.Onset])
	x.proxy.report.do(func(r Reporter) {
		spent, _ := x.guard.Tokens()
		wouldSpend := x.maxTokens
		if wouldSpend == 0 {
			wouldSpend = defaultMaxTokens
		}
		if trip.Fuse != guard.FuseLoop {
			wouldSpend = spent // only a loop is known to run on
		}
		id = r.Trip(observe.Trip{
			Fuse: trip.Fuse, Rule: trip.Rule, Channel: trip.ChannelName(), Action: action,
			Model: x.model, Conversation: x.conversation(), Dialect: x.dialect.Name(),
			Attempt: x.number + 1, Position: utf8.RuneCount(text), Onset: onset, Dropped: trip.Dropped(),
			SpentTokens: spent, SavedTokens: max(0, wouldSpend-spent),
			Before: excerpt(text, trip.Onset-excerptBefore, trip.Onset), Repeating: excerpt(text, trip.Onset, trip.Onset+excerptRepeating),
		})
	})
	if capture := x.proxy.options.Capture; capture != nil && x.settings.CaptureDir != "" {
		cut := Cut{Model: x.model, Dialect: x.dialect.Name(), Fuse: trip.Fuse, Rule: trip.Rule, Channel: trip.ChannelName(),
			Onset: onset, Texts: map[string]string{}}
		for channel, text := range trip.Texts {
			if len(text) > 0 {
				cut.Texts[detect.Channel(channel).String()] = string(text)
			}
		}
		x.proxy.captures.Go(func() { x.proxy.report.survives("capture", func() { capture(x.settings.Config, cut) }) })
	}
	return id
}

// excerpt returns the whole characters between two byte offsets.
func excerpt(text []byte, from, to int) string {
	align := func(at int) int {
		for at = min(max(at, 0), len(text)); at > 0 && at < len(text) && !utf8.RuneStart(text[at]); {
			at--
		}
		return at
	}
	return string(text[align(from):align(to)])
}
