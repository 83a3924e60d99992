package observe

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
)

const testConversation = "session-3f2b8c1e-7a44-4d0b-9c55-1e6f0a9d2b73"

var (
	healthyPart = "测试已经通过，接下来只需要运行迁移脚本，再确认表结构没有问题。"
	loopedPart  = strings.Repeat("好的，执行。", 60)
)

// cut is an attempt that looped in its reasoning.
func cut(remedy provider.Remedy, action string) receipt.Attempt {
	trip := receipt.Trip{
		Fuse: receipt.FuseLoop, Rule: "tight-period-loop", Action: action,
		Texts: [3]string{healthyPart + loopedPart}, Onset: 31, Withheld: 316, UnspentTokens: 64000,
	}
	if action == receipt.ActionObserved {
		trip.Withheld = 0
	}
	return receipt.Attempt{Remedy: remedy, Upstream: "api.deepseek.com", Trips: []receipt.Trip{trip}, OutputTokens: 240, FirstEvent: time.Second / 2}
}

func answer(remedy provider.Remedy) receipt.Attempt {
	return receipt.Attempt{Remedy: remedy, Answered: true, OutputTokens: 9, FirstEvent: time.Second}
}

func rejection(remedy provider.Remedy, status int) receipt.Attempt {
	return receipt.Attempt{Remedy: remedy, Failure: &receipt.Failure{Kind: receipt.FailureStatus, Status: status, Cause: "an error status"}}
}

func call(outcome receipt.Outcome, attempts ...receipt.Attempt) receipt.Receipt {
	return receipt.Receipt{
		ID: strings.ToLower(rand.Text()[:16]), Conversation: testConversation, Dialect: "chat", Model: "deepseek-v4-flash", Began: time.Now(),
		Guarded: len(attempts) > 0, Attempts: attempts, Outcome: outcome, Status: 200, Duration: 3 * time.Second,
	}
}

func healthy() receipt.Receipt { return call(receipt.Clean, answer("")) }

func recovered() receipt.Receipt {
	return call(receipt.Recovered, cut("", receipt.ActionRetried), answer(provider.Nudge))
}

func hopeless() receipt.Receipt {
	return call(receipt.Ended, cut("", receipt.ActionRetried), cut(provider.Nudge, receipt.ActionRetried),
		cut(provider.LowerEffort, receipt.ActionRetried), cut(provider.Clean, receipt.ActionEnded))
}

// twice is a fuse that is retried once, and whose second trip goes through as it is.
func twice(fuse string) receipt.Receipt {
	again := answer(provider.Nudge)
	again.Trips = []receipt.Trip{{Fuse: fuse, Action: receipt.ActionObserved}}
	return call(receipt.Ended, receipt.Attempt{Trips: []receipt.Trip{{Fuse: fuse, Action: receipt.ActionRetried}}}, again)
}

func rejected(status int) receipt.Receipt {
	r := call(receipt.Failed, rejection("", status))
	r.Status = status
	return r
}

func observed() receipt.Receipt {
	a := cut("", receipt.ActionObserved)
	a.Answered = true
	return call(receipt.Observed, a)
}

func stuckStep(action string, rounds int) receipt.Receipt {
	r := healthy()
	if action == stepsStopped {
		r = call(receipt.Ended)
	}
	r.Steps = receipt.Steps{Action: action, Rounds: rounds}
	return r
}

func handedBackAndResumed() (first, second receipt.Receipt) {
	first, second = call(receipt.HandedBack, cut("", receipt.ActionRetried)), call(receipt.Clean, answer(provider.Damp))
	second.Resumes = first.ID
	return first, second
}

// start tells the observer of all but the end of a request, as the proxy would.
func (o *Observer) start(r receipt.Receipt) {
	attempts := r.Attempts
	r.Outcome, r.Attempts = "", nil
	o.Begun(&r)
	for i := range attempts {
		r.Attempts = attempts[:i+1]
		o.AttemptEnded(&r)
	}
}

func (o *Observer) play(requests ...receipt.Receipt) {
	for _, r := range requests {
		o.start(r)
		o.Done(&r)
	}
}

func playEverything(f *fixture) {
	busy := recovered()
	busy.Model, busy.Agent, busy.OptOut, busy.InputTokens, busy.OutputTokens = "deepseek-v4-pro", "dsh", "header", 70, 9
	busy.Scrubs, busy.Unguarded = receipt.Scrubs{Loops: 3}, []receipt.Unguarded{receipt.Memory}
	busy.Attempts[0].Holds = []receipt.Hold{{Outcome: receipt.HoldDropped, Length: 2 * time.Second}}
	receipt.Survive(&busy.Faults, "wording", panicWithText)

	refused, left, relayed := call(receipt.Failed), call(receipt.Abandoned, receipt.Attempt{}), call(receipt.Relayed)
	refused.Refused, refused.Status, left.Status, left.InputTokens = "too_large", 413, 0, -5
	relayed.Failure, relayed.Status = rejection("", 404).Failure, 404
	first, second := handedBackAndResumed()

	f.play(busy, refused, left, relayed, first, second, hopeless(), observed(), rejected(401), stuckStep(stepsStopped, 50),
		call(receipt.Ended, cut("", receipt.ActionRetried), rejection(provider.Resample, 429)),
		receipt.Receipt{ID: "icon", Outcome: receipt.Relayed, Status: 777, Failure: relayed.Failure})
	f.start(healthy())
	f.Reloaded("observe", nil)
	f.ReloadFailed(errors.New("unknown key"))
}

func panicWithText() { panic("words of a user") }
