package neverworse

import (
	"net/http"
	"time"
)

// script is how one attempt is meant to go, whatever its request says.
type script struct {
	trouble trouble
	place   place
	manner  manner
	// status and retryAfter are those of a rejection.
	status     int
	retryAfter string
	// queue is the wait for the first event, and pause a silence in the middle.
	queue, pause time.Duration
}

type trouble string

const (
	answers      trouble = "answers"
	runsOut      trouble = "runs out of tokens"
	refuses      trouble = "refuses"
	loops        trouble = "loops"
	repeatsCalls trouble = "repeats a call"
	stalls       trouble = "stalls"
	saysNothing  trouble = "says nothing"
	leaksCall    trouble = "leaks a call"
	rejects      trouble = "is rejected"
	unreachable  trouble = "cannot connect"
	resets       trouble = "resets"
	hangsUp      trouble = "hangs up"
	reportsError trouble = "reports an error"
)

func (t trouble) isLoop() bool { return t == loops || t == repeatsCalls }

// isFinished reports whether the response ends well, and yet takes the turn nowhere.
func (t trouble) isFinished() bool { return t == saysNothing || t == leaksCall }

// isModelsWord reports whether the response is the model's own end of the matter.
func (t trouble) isModelsWord() bool { return t == answers || t == runsOut || t == refuses }

type place string

const (
	inReasoning place = "reasoning"
	inText      place = "text"
	inCall      place = "a call"
)

// manner is how a retry takes up the text.
type manner string

const (
	restarts  manner = "restarts"
	continues manner = "continues"
	reopens   manner = "continues in a new fence"
	differs   manner = "differs"
)

// From this attempt on the model answers, so that every turn ends.
const calmFrom = 9

// script returns that of the turn's nth attempt, counted from 1.
func (s *scenario) script(d dice, n int) script {
	sc := script{trouble: answers, place: pick(d, inReasoning, inText, inText, inCall), manner: pick(d, restarts, continues, continues, reopens, differs)}
	// A model that is stubborn uses up the retries.
	stubborn := newDice(s.seed, -1).oneIn(8)
	switch roll := d.IntN(10); {
	case n >= calmFrom || s.habit.spoilsStreams():
	case n == 1 && roll < 7 || roll < 2 || stubborn && roll < 9:
		sc.trouble = pick(d, loops, loops, loops, loops, loops, repeatsCalls, stalls, stalls, saysNothing, leaksCall)
	case n == 1 && roll < 8 || n > 1 && roll < 5:
		sc.trouble = pick(d, runsOut, refuses, rejects, rejects, rejects, rejects, unreachable, resets, resets, hangsUp, reportsError)
	}
	if !s.allows(sc.trouble) {
		sc.trouble = loops
	}
	if sc.trouble == rejects {
		if sc.status = pick(d, 400, 400, 401, 404, 429, 429, 500, 503, 503); sc.status >= http.StatusTooManyRequests {
			sc.retryAfter = pick(d, "", "", "0", "3", "120")
		}
	}
	if d.oneIn(6) {
		sc.queue = pick(d, 5*time.Second, 100*time.Second)
	}
	if d.oneIn(6) {
		if sc.pause = pick(d, 3*time.Second, 25*time.Second); s.provider != "deepseek" && sc.queue == 0 && d.oneIn(2) {
			sc.pause = 70 * time.Second
		}
	}
	return sc
}

// allows leaves out what nobody could tell from an answer.
func (s *scenario) allows(t trouble) bool {
	switch t {
	case repeatsCalls, leaksCall:
		return s.tools
	case saysNothing:
		return s.output != prefill
	case runsOut, refuses:
		return !s.hidesEndings()
	case hangsUp:
		return s.habit != finishesEarly
	}
	return true
}
