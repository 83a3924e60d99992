package proxy

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/observe"
	"loopproxy/internal/recovery"
	"loopproxy/internal/sanitize"
)

// exchange is a guarded model call: its attempts, and the one response that the
// client gets.
//
// The handler's goroutine does the work, so that an event crosses no channel.
// It holds mu except while it waits for the upstream; only then can the timer act.
type exchange struct {
	*call
	parsed       *dialect.Request // nil once no retry can need it
	base         dialect.Changes
	ladder       *recovery.Ladder
	limits       guard.Settings
	language     marker.Language // set when parsed is let go
	promptTokens int
	maxTokens    int
	streaming    bool
	thinking     bool
	wantsData    bool
	observing    bool
	stoppedAfter int // rounds of a step loop, if that ends the call

	stream dialect.Stream
	output output

	mu sync.Mutex
	clock
	*attempt
	// cut is the latest trip, and cutID names it in reports.
	cut   *guard.Trip
	cutID observe.TripID
}

func newExchange(c *call, request *dialect.Request) *exchange {
	x := &exchange{call: c, parsed: request, limits: c.settings.guard, stream: c.dialect.NewStream(request.Model, c.request.Header),
		promptTokens: request.PromptTokens(), maxTokens: request.MaxTokens,
		streaming: request.Stream, thinking: request.Thinking, wantsData: request.WantsData}
	if x.streaming {
		x.output = &streamOutput{x: x}
	} else {
		x.output = &bodyOutput{x: x, assembler: c.dialect.NewAssembler()}
	}
	return x
}

func (x *exchange) run() {
	x.mu.Lock()
	defer x.mu.Unlock()
	defer x.close()
	if x.stoppedAfter > 0 {
		x.output.giveUp(recovery.LanguageOf(x.parsed).ExplainSteps(x.stoppedAfter, x.settings.AllowOverride))
		return
	}
	x.proxy.report.do(Reporter.StreamOpened)
	defer x.proxy.report.do(Reporter.StreamClosed)
	for x.conclude(x.try(x.ladder.Last())) {
	}
}

// conclude acts on how an attempt ended, and reports whether another follows.
func (x *exchange) conclude(end ending) (again bool) {
	if usage := x.stream.Usage(); usage.Input > 0 { // a retry may fail before it reports any
		x.usage = usage
	}
	switch cause := context.Cause(x.ctx); {
	case end.relayed:
	case end.tripped:
		x.reportRecovery("looped", "")
		return x.afterTrip()
	case x.guard.Finished() && end.unassemblable == "":
		x.reportRecovery("recovered", "")
		x.output.finish(end)
	case errors.Is(cause, errAborted):
		x.reportRecovery("failed", cause.Error())
		x.output.abort()
	case cause != nil:
		x.reportRecovery("failed", errClientGone.Error())
		panic(http.ErrAbortHandler)
	case x.number > 0:
		x.afterFailedRetry(end)
	case end.unassemblable != "":
		x.countUnguarded(end.unassemblable)
		x.askWithoutStream()
	default:
		x.guard.Release()
		x.output.finish(end)
	}
	return false
}

// afterTrip runs once the upstream has been cancelled.
func (x *exchange) afterTrip() (again bool) {
	x.cut = x.guard.Cut()
	x.stream.Recall(x.guard.Sent)
	if !x.streaming {
		x.cut.Sent = [3]int{} // the client has none of it
	}
	if x.output.callOut() {
		x.reportTrip(x.cut, "ended")
		x.giveUp("")
		return false
	}
	shown, textOut := x.output.shown(x.cut)
	var next recovery.Try
	if x.parsed != nil && x.ctx.Err() == nil {
		x.proxy.report.survives("recovery", func() {
			next, again = x.ladder.Next(x.parsed, x.stream, recovery.Cut{
				Volume: x.cut.Fuse == guard.FuseVolume || x.cut.Fuse == guard.FuseHardCap, Silent: x.cut.Silent,
				Reasoning: string(x.cut.Healthy(dialect.Reasoning)), Shown: sanitize.WithoutTokens(shown.Text), TextOut: textOut,
				Looped: len(x.cut.Healthy(dialect.Reasoning)) < len(x.cut.Texts[dialect.Reasoning]),
			})
		})
	}
	x.output.mark(x.cut, next)
	if again {
		x.cutID = x.reportTrip(x.cut, "retried")
		x.output.splice(shown)
	} else {
		x.reportTrip(x.cut, "ended")
		x.giveUp("")
	}
	return again
}

func (x *exchange) afterFailedRetry(end ending) {
	x.reportRecovery("failed", end.failure)
	if x.output.callOut() {
		x.output.finish(end) // after a call we add nothing
		return
	}
	x.guard.ReleaseText()
	x.giveUp(end.failure)
}

func (x *exchange) giveUp(retryFailure string) {
	text := marker.PlainStop
	x.proxy.report.survives("wording", func() {
		if x.parsed != nil {
			x.language = recovery.LanguageOf(x.parsed)
		}
		text = x.proxy.explain(marker.Stop{Language: x.language, Fuse: x.cut.Fuse, Rule: x.cut.Rule, Dropped: x.cut.Dropped(),
			Retries: x.number, RetryFailure: retryFailure, CanSwitchOff: x.settings.AllowOverride})
	})
	x.output.giveUp(text)
}

// endsInError is true where a notice would be taken for the result.
func (x *exchange) endsInError() bool { return x.wantsData || x.settings.Ending == config.EndingError }

// estimate is the usage of an attempt that we end. It errs low, because clients
// compact their history by it.
func (x *exchange) estimate() dialect.Usage {
	usage := dialect.Usage{Input: x.promptTokens * 2 / 3}
	if x.usage.Input > 0 {
		usage.Input, usage.Cached = x.usage.Input, x.usage.Cached
	}
	if x.attempt != nil {
		output, reasoning := x.guard.Tokens()
		usage.Output, usage.Reasoning = output*2/3, reasoning*2/3
	}
	return usage
}

// HoldEnded is one half of guard.Sink.
func (x *exchange) HoldEnded(outcome string, length time.Duration) {
	x.proxy.report.do(func(r Reporter) { r.Hold(outcome, length) })
}

// Forward is the other.
func (x *exchange) Forward(event *dialect.Event) { x.output.forward(event) }
