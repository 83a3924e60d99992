package proxy_test

import (
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/guard"
	"loopproxy/internal/mock"
	"loopproxy/internal/route"
)

const (
	unit        = "好的，执行。"
	goodArgs    = `{"command":"echo GOOD"}`
	openArgs    = `{"command":"`
	markerStart = "[loopproxy: "
	noticeStart = "[loopproxy] "
)

var (
	// What a cut attempt says before it loops, and what a good one says.
	earlyThought = prose(1, 400)
	earlyText    = prose(2, 200)
	goodThought  = prose(3, 60)
	goodText     = prose(4, 80)

	// longLoop ends, but only long after any guard would have cut it.
	longLoop = strings.Repeat(unit, 500)
	// After enoughLoop a reply pauses, or the mock would run far ahead of the cut.
	enoughLoop = strings.Repeat(unit, 100)

	goodAnswer = fast(mock.Think(goodThought), mock.Say(goodText))
	goodCall   = fast(mock.Think(goodThought), mock.Call("run", goodArgs))

	thinkingLoop = fast(mock.Think(earlyThought+enoughLoop), mock.Pause(soon), mock.ThinkForever(unit))
	textLoop     = fast(mock.Think(goodThought), mock.Say(earlyText+enoughLoop), mock.Pause(soon), mock.SayForever(unit))
	callLoop     = mock.Reply{DeltaChars: 256, Steps: []mock.Step{mock.Think(goodThought), mock.CallForever("run", openArgs, unit)}}
	finiteLoop   = mock.Reply{DeltaChars: 256, Steps: []mock.Step{mock.Think(longLoop), mock.Say(goodText)}}

	// loops has an endless reply for each channel.
	loops = map[string]mock.Reply{"reasoning": thinkingLoop, "text": textLoop, "tool_args": callLoop}
)

// prose is healthy text that ends a sentence.
func prose(seed uint64, chars int) string {
	return strings.TrimSpace(mock.Prose(mock.English, seed, chars)) + ".\n"
}

// surely is the part of healthy text that no estimate of a loop's onset reaches into.
func surely(text string) string { return text[:len(text)*2/3] }

// fast is a reply in few events: the SDKs read them slowly under the race detector.
func fast(steps ...mock.Step) mock.Reply { return mock.Reply{DeltaChars: 32, Steps: steps} }

func replay(channel detect.Channel, text string) guard.Outcome {
	return guard.Replay(must(route.GuardSettings(config.Default())), channel, []byte(text))
}

// suspect returns reasoning that, in deltas of four characters, ends while it is held and not yet cut.
func suspect(t testing.TB) string {
	text := []rune(prose(5, 40) + longLoop)
	whole := replay(detect.Reasoning, string(text))
	held := string(text[:whole.Trip-whole.Held/8*4])
	outcome := replay(detect.Reasoning, held)
	require(t, outcome.Trip < 0 && outcome.Held > 0, "a plain loop is not held ahead of its cut: %+v", outcome)
	return held
}

// isStub fails if text has more of the loop than may go out ahead of a hold.
func isStub(t testing.TB, what, text string) {
	t.Helper()
	require(t, strings.Count(text, unit) <= 50, "%s has the loop %d times", what, strings.Count(text, unit))
}

func noRetries(c *config.Config)   { c.Recovery.MaxRetries = 0 }
func errorEnding(c *config.Config) { c.Ending = config.EndingError }
func noHold(c *config.Config)      { c.Hold.Max = 0 }

func hostedBy(provider string) func(*config.Config) {
	return func(c *config.Config) { c.Provider = provider }
}

func ladder(remedies ...string) func(*config.Config) {
	return func(c *config.Config) { c.Recovery.Ladder = remedies }
}
