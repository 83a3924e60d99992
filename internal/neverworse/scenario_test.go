package neverworse

import (
	"fmt"
	"time"

	"loopproxy/internal/mock"
)

// scenario is all that stays the same during a turn.
type scenario struct {
	seed uint64

	client                           client
	dialect                          string
	stream, chinese, thinking, tools bool
	output                           output
	past                             past

	host     mock.Host
	habit    habit
	provider string
	ladder   []string

	// A delta has deltaChars and takes pace. The proxy reads burst events at a time, in pieces of at most readBytes.
	deltaChars, burst, readBytes int
	pace                         time.Duration
}

// output is what the client does with the text. All but prose is data.
type output string

const (
	prose       output = "prose"
	jsonFormat  output = "JSON"
	guided      output = "guided JSON"
	compaction  output = "compaction"
	prefill     output = "prefill"
	endsInError output = "prose under ending: error"
)

// past is the steps that the agent has taken in this turn.
type past struct {
	steps int
	// stuck is set if they are all the same, but for a counter.
	stuck bool
}

const stopAfterRounds = 50

var providers = map[mock.Host]string{
	mock.DeepSeek: "deepseek", mock.VLLM: "vllm", mock.SGLang: "sglang", mock.Ollama: "ollama", mock.LlamaServer: "llamacpp",
	mock.LlamaCpp: "llamacpp", mock.OpenRouter: "openrouter", mock.SiliconFlow: "siliconflow", mock.Gateway: "generic",
}

func newScenario(seed uint64) *scenario {
	d := newDice(seed, 0)
	s := &scenario{seed: seed, client: pick(d, dsh, opencode, claudeCode, codex, sdk, sdk), chinese: d.oneIn(4), thinking: !d.oneIn(5), output: prose}
	s.dialect, s.stream = pick(d, s.client.dialects...), s.client.name != sdk.name || d.oneIn(2)
	if d.oneIn(5) {
		s.output = pick(d, jsonFormat, guided, compaction, prefill, endsInError)
	}
	if s.output == prefill && s.dialect == mock.Responses {
		s.output = jsonFormat
	}
	if s.tools = s.output != prefill && !d.oneIn(6); s.tools && d.oneIn(3) {
		s.past = pick(d, past{1, false}, past{2, false}, past{3, false}, past{12, false}, past{10, true}, past{stopAfterRounds + d.IntN(5), true})
	}
	s.chooseHost(d)
	s.chooseWire(d)
	return s
}

func (s *scenario) chooseHost(d dice) {
	s.host = pick(d, mock.DeepSeek, mock.DeepSeek, mock.DeepSeek, mock.DeepSeek, mock.LlamaServer, mock.Ollama)
	if s.dialect == mock.Chat && d.oneIn(2) {
		s.host = pick(d, mock.VLLM, mock.SGLang, mock.LlamaCpp, mock.OpenRouter, mock.SiliconFlow, mock.Gateway)
	}
	if s.provider = providers[s.host]; d.oneIn(6) {
		s.provider = "generic"
	}
	if d.oneIn(8) {
		s.ladder = pick(d, []string{"continue", "nudge", "clean"}, []string{"resample", "damp", "nudge"})
	}
	if h := pick(d, habits...); h.suits(s) {
		s.habit = h
	}
}

func (s *scenario) chooseWire(d dice) {
	s.deltaChars, s.burst, s.readBytes = pick(d, 1, 3, 4, 7, 12, 12, 25, 25, 60, 400), pick(d, 1, 1, 2, 8), pick(d, 23, 190, 1<<20, 1<<20, 1<<20)
	perChar := pick(d, 0, time.Millisecond, 20*time.Millisecond, 300*time.Millisecond)
	if s.host == mock.Ollama { // its calls come whole, and a retry has only two minutes to begin
		perChar = min(perChar, 20*time.Millisecond)
	}
	if s.pace = min(perChar*time.Duration(s.deltaChars), 2*time.Second); s.habit == compresses {
		s.burst = 1
	}
}

func (s *scenario) isData() bool { return s.output != prose }

// seesStalls reports whether a silence of this host is known to mean trouble.
func (s *scenario) seesStalls() bool { return s.provider == "deepseek" && s.habit != finishesEarly }

// hidesEndings reports whether the host calls every response completed.
func (s *scenario) hidesEndings() bool { return s.dialect == mock.Responses && s.host != mock.DeepSeek }

func (s *scenario) String() string {
	return fmt.Sprintf("%s speaks %s and wants %s: stream %t, thinking %t, tools %t, past %+v\n"+
		"host %q as provider %s, habit %q, ladder %v: %d characters each %v, %d events a read, in %d bytes",
		s.client.name, s.dialect, s.output, s.stream, s.thinking, s.tools, s.past,
		s.host, s.provider, s.habit, s.ladder, s.deltaChars, s.pace, s.burst, s.readBytes)
}
