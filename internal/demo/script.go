package demo

import (
	"time"

	"loopproxy/internal/mock"
)

const (
	healthyQuestion = "Why does my Go test pass alone but fail with the others?"
	healthyThought  = "Passing alone and failing in company points to shared state or to order. " +
		"The usual suspects are package variables, the environment and a fixed port."
	healthyAnswer = "Another test probably leaves something behind. Run `go test -shuffle=on` until it fails, " +
		"keep the seed, and see which test ran just before yours."

	loopQuestion = "Find that test and fix it."
	loopThought  = "With seed 42, TestReload runs first. It calls os.Setenv and never restores the value. " +
		"t.Setenv would undo that by itself, so the fix is one line. "
	loopUnit     = "OK, I will make the edit now. Let me do it. "
	retryThought = "The cause is known, so all that is left is to say it."
	retryAnswer  = "TestReload leaks APP_MODE. Replace its os.Setenv with t.Setenv, and the tests pass in any order."

	lastQuestion = "Thanks. Anything else?"
	lastAnswer   = "Add -shuffle=on to CI, so that the next leak shows at once."
)

// Figures behind the estimate of an uncut loop.
const (
	// clientTokenLimit is the max_tokens that DSH sends.
	clientTokenLimit = 256_000
	// tokensPerSecond and dollarsPerMillionTokens are those published for deepseek-flash in late 2026.
	tokensPerSecond         = 227
	dollarsPerMillionTokens = 1.20
)

// The requests that the upstream gets, by number. The third is the proxy's retry.
const (
	healthyRequest = 1
	loopRequest    = 2
	lastRequest    = 4
)

// script plays the model. The loop runs at the real model's speed, and the rest slowly enough to read.
func script(speed float64) func(mock.Request) mock.Reply {
	reply := func(deltasPerSecond float64, steps ...mock.Step) mock.Reply {
		return mock.Reply{Steps: steps, Pace: time.Duration(float64(time.Second) / deltasPerSecond / speed)}
	}
	const readable = 16
	return mock.Sequence(
		reply(readable, mock.Think(healthyThought), mock.Say(healthyAnswer)),
		reply(tokensPerSecond, mock.Think(loopThought), mock.ThinkForever(loopUnit)),
		reply(readable, mock.Think(retryThought), mock.Say(retryAnswer)),
		reply(readable, mock.Say(lastAnswer)),
	)
}
