package recovery

import (
	"math/bits"

	"loopproxy/internal/dialect"
)

const (
	firstNudgeAt = 5
	longestCycle = 4
	// Shorter text, such as "Checking again.", is repeated in honest work.
	longTextBytes = 200
)

// StepLoop is how the end of the current turn repeats itself.
type StepLoop struct {
	// Repeats counts the rounds of the same steps, the first included.
	Repeats int
	// Nudge is set when the count has just reached 5, 10, 20, 40 and so on.
	Nudge bool
}

// step is one message of the assistant and the results that it got.
type step struct {
	action uint64 // calls and results
	said   uint64 // long text, or 0
}

// FindStepLoop looks at the steps since the last answer without a tool call.
func FindStepLoop(request *dialect.Request) StepLoop {
	steps := currentTurn(request)
	var loop StepLoop
	consider := func(period int, same func(a, b step) bool) {
		run := min(period, len(steps))
		for run < len(steps) && same(steps[run], steps[run-period]) {
			run++
		}
		if repeats := run / period; repeats > loop.Repeats {
			loop = StepLoop{repeats, run%(period*firstNudgeAt) == 0 && bits.OnesCount(uint(repeats/firstNudgeAt)) == 1}
		}
	}
	for period := 1; period <= longestCycle; period++ {
		consider(period, func(a, b step) bool { return a.action == b.action })
	}
	consider(1, func(a, b step) bool { return a.said != 0 && a.said == b.said })
	return loop
}

// currentTurn returns the turn's steps, latest first.
func currentTurn(request *dialect.Request) []step {
	const mix = 0x9E3779B97F4A7C15
	var steps []step
	replies, end := request.Replies(), len(request.Items)
	for n := len(replies) - 1; n >= 0 && replies[n].HasCall; n-- {
		var s step
		saidBytes := 0
		for _, item := range request.Items[replies[n].First:end] {
			// A sum, because parallel calls may finish in any order.
			s.action += item.Calls*mix + item.Results
			s.said, saidBytes = s.said+item.Said, saidBytes+item.SaidBytes
		}
		if saidBytes < longTextBytes {
			s.said = 0
		}
		steps, end = append(steps, s), replies[n].First
	}
	return steps
}
