package soak

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

const (
	// maxAttempts is the first attempt and the default number of retries.
	maxAttempts = 4
	// histories is few enough for the proxy to have cached them all early in a run,
	// so that a cache on its way to its limit is not taken for a leak.
	histories = 50
)

// scenario is one client request, what the upstream does with it, and how to judge the result.
type scenario struct {
	traffic.Case
	id, name string
	random   *rand.Rand
	request  []byte
	// scrubbed says that the request's history has a loop in it.
	scrubbed bool
	// replies are by attempt; the last repeats.
	replies []mock.Reply
	// readLimit is where the client leaves. By default only an uncut loop gets there.
	readLimit int64
	check     func(exchange) error
}

// newScenario makes the n-th scenario of a seed: of every ten, one loops and one is faulty.
func newScenario(seed uint64, n int) *scenario {
	s := &scenario{id: fmt.Sprintf("soak-%d", n), random: rand.New(rand.NewPCG(seed, uint64(n))), readLimit: mebibyte}
	s.Case = traffic.Case{Dialect: pick(s, traffic.Dialects...), Language: pick(s, traffic.Languages...)}
	s.ask(n%10 != 2)
	switch n % 10 {
	case 0:
		s.looping()
	case 1:
		pick(s, s.brokenStream, s.brokenStream, s.failedRequest, s.failedRetry, s.clientLeaves)()
	case 2:
		s.name, s.replies, s.check = "healthy, not streamed", []mock.Reply{s.answer()}, s.assembled
	default:
		reply := s.answer()
		reply.Host, reply.Gzip = pick(s, mock.Hosts()...), s.random.IntN(50) == 0
		s.name, s.replies, s.check = "healthy "+string(reply.Host), []mock.Reply{reply}, s.untouched
	}
	return s
}

func pick[T any](s *scenario, options ...T) T { return options[s.random.IntN(len(options))] }

func (s *scenario) prose(atLeast, atMost int) string {
	return s.Prose(s.random.Uint64(), atLeast+s.random.IntN(atMost-atLeast))
}

func (s *scenario) ask(stream bool) {
	history := uint64(s.random.IntN(histories))
	s.scrubbed = history%12 == 1
	var steps [][]byte
	for n := range history % 4 {
		seed := 100*history + 3*n
		reasoning := s.Prose(seed, 1200)
		if s.scrubbed {
			reasoning += strings.Repeat(s.LoopUnit(), 300)
		}
		steps = append(steps, s.Step(int(n), reasoning, s.Prose(seed+1, 100), s.Prose(seed+2, 500)))
	}
	s.request = s.Request(stream, s.Prose(100*history+99, 100), steps...)
}

// lastWords is in the visible text of every healthy answer.
const lastWords = "That is all."

func (s *scenario) answer() mock.Reply {
	steps := []mock.Step{mock.KeepAlive(), mock.Think(s.prose(50, 1500)), mock.Say(s.prose(20, 500) + lastWords)}
	for range pick(s, 0, 0, 1, 2) {
		steps = append(steps, traffic.WriteFile(s.prose(10, 300)))
	}
	return mock.Reply{Steps: steps[s.random.IntN(2):], DeltaChars: pick(s, 4, 16, 64, 64), ID: s.id + "-answer"}
}

func (s *scenario) loop() mock.Reply {
	loop := pick(s, mock.ThinkForever(s.LoopUnit()), mock.ThinkForever(s.prose(100, 300)), mock.SayForever(s.LoopUnit()),
		mock.CallForever("write", `{"content":"`, s.LoopUnit()))
	// Unpaced, the mock runs megabytes ahead of the cut, so most loops are paced.
	const pace = 200 * time.Microsecond
	steps := []mock.Step{mock.Think(s.prose(50, 1000)), loop}
	return mock.Reply{Steps: steps, DeltaChars: pick(s, 16, 64, 256), Pace: pick(s, 0, pace, pace, pace, pace)}
}

func (s *scenario) looping() {
	loops := pick(s, 1, 1, 1, 2, 3, maxAttempts)
	for range loops {
		s.replies = append(s.replies, s.loop())
	}
	s.name, s.replies = fmt.Sprintf("loops %d times", loops), append(s.replies, s.answer())
	s.check = func(x exchange) error { return s.cut(x, loops) }
}

// breakAnywhere makes a healthy answer with a fault before its end.
func (s *scenario) breakAnywhere(steps ...mock.Step) mock.Reply {
	reply := s.answer()
	length := len(s.Render(s.request, reply))
	reply.Fault = pick(s, mock.AfterByte(s.random.IntN(length), steps...), mock.AfterEvent(s.random.IntN(5), steps...))
	return reply
}

func (s *scenario) brokenStream() {
	type fault struct {
		name   string
		step   mock.Step
		resets bool
	}
	f := pick(s,
		fault{"reset", mock.Reset(), true},
		fault{"early end", mock.Hangup(), false},
		fault{"error frame", mock.ErrorFrame("900-second timeout limit"), false},
		fault{"garbage", mock.Raw("<html>Bad Gateway</html>\n\n"), false},
		fault{"invalid UTF-8", mock.Raw("\xff\xc3"), false},
		fault{"long line", mock.Raw(strings.Repeat("x", 200_000)), false},
	)
	s.name, s.replies = f.name, []mock.Reply{s.breakAnywhere(f.step)}
	s.check = func(x exchange) error { return s.directOrValid(x, f.resets) }
}

func (s *scenario) failure() mock.Reply {
	status := pick(s, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable)
	return pick(s, mock.Failure(status, "try later"), mock.Reply{BeforeHeaders: mock.Reset()})
}

func (s *scenario) failedRequest() {
	s.name, s.replies, s.check = "failed request", []mock.Reply{s.failure()}, s.failed
}

func (s *scenario) failedRetry() {
	broken := s.breakAnywhere(pick(s, mock.Reset(), mock.Hangup(), mock.ErrorEvent("overloaded")))
	s.name, s.replies = "failed retry", []mock.Reply{s.loop(), pick(s, s.failure(), broken, broken)}
	s.check = func(x exchange) error {
		if x.err != nil || bytes.Contains(x.body, []byte("overloaded")) {
			return nil // a failure that the client can see
		}
		text, err := s.visible(x)
		return cmp.Or(err, unless(strings.Contains(text, lastWords), "a failed retry looked like success"))
	}
}

func (s *scenario) clientLeaves() {
	stalled := mock.Script(mock.Think(s.prose(100, 200)), mock.Stall())
	s.name, s.replies, s.readLimit = "client leaves", []mock.Reply{pick(s, stalled, s.loop()), stalled}, 1+s.random.Int64N(500)
	s.check = func(x exchange) error { return cancelled(x.outcomes) }
}
