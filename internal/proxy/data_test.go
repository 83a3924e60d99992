package proxy_test

import (
	"fmt"
	"testing"

	"loopproxy/internal/mock"
)

type dataRequest struct {
	body   string
	header []string
}

// dataRequests has the ways to say that a program will read the answer.
func (s style) dataRequests() map[string]dataRequest {
	all := map[string]dataRequest{
		"JSON output":          {body: set(s.request(), s.formatKey, `{"type":"json_object"}`)},
		"a schema":             {body: set(s.request(), s.formatKey, `{"type":"json_schema","schema":{"type":"array"}}`)},
		"compaction by header": {s.request(), []string{"X-Deepseek-Harness-Compact", "1"}},
		"Claude Code compacts": {s.request(), []string{"X-Claude-Code-Compaction", "manual"}},
		"opencode compacts":    {body: s.request(user("Here is the conversation so far:\n\n<conversation>\n[User]: hello"))},
		"compaction by prompt": {body: s.request(user("You are performing a CONTEXT CHECKPOINT COMPACTION. Sum up."))},
		"a title":              {body: s.request(`{"role":"system","content":"Create a concise title for an AI coding-assistant session."}`, user("Fix it."))},
	}
	if s.name != mock.Responses {
		all["a prefill"] = dataRequest{body: s.request(append([]string{user("List them.")}, s.said("", "1.")...)...)}
	}
	if s.name == mock.Chat {
		all["a grammar"] = dataRequest{body: set(s.request(), "grammar", `"root ::= [a-z ]+"`)}
		all["a regular expression"] = dataRequest{body: set(s.request(), "structured_outputs.regex", `"[a-z ]+"`)}
		all["log probabilities"] = dataRequest{body: set(s.request(), "logprobs", "true")}
	}
	return all
}

func TestNothingOfOursEntersData(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		// They end, since some of these requests are never streamed.
		inThought, inText := fast(mock.Think(earlyThought+longLoop)), mock.Reply{DeltaChars: 64, Steps: []mock.Step{mock.Say(earlyText + longLoop)}}
		for name, c := range s.dataRequests() {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, inThought, goodAnswer, inText, goodAnswer)
				r.upstream.Lenient = true // DeepSeek takes no prefill here
				equal(t, "text after a loop in reasoning", r.ask(c.body, c.header...).text, goodText)
				lacks(t, "nudge", words(s.history(r.sent(2))...), "tool call")

				a := r.ask(c.body, c.header...)
				if lacks(t, "text", a.text, "loopproxy"); s.stream {
					equal(t, "finish, with text out", a.finish, "error")
					r.attempts(3)
				} else {
					equal(t, "text after a loop in text", a.text, goodText)
				}
			})
		}
	})
}

func TestWhatOnlyLooksLikeCompactionGetsANotice(t *testing.T) {
	t.Parallel()
	s := chatStream
	r := s.start(t, thinkingLoop).configure(noRetries)
	for _, c := range []dataRequest{
		{s.request(), []string{"X-Deepseek-Harness-Compact", "0"}},
		{s.request(), []string{"X-Claude-Code-Context-Compacted", "auto"}},
		{s.request(), []string{"X-Codex-Turn-Metadata", `{"request_kind":"turn","agent_name":"compaction"}`, "X-Codex-Beta-Features", "remote_compaction_v2"}},
		{body: s.request(user("Summarise the conversation so far."))},
		{body: s.request(user("Here is the conversation so far:\n\nA: hello\nB: hi"))},
	} {
		equal(t, fmt.Sprint("finish of ", c), r.ask(c.body, c.header...).finish, "stop")
	}
}

func TestDataThatCannotBeHadIsAnError(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		a := s.start(t, thinkingLoop).ask(set(s.request(), s.formatKey, `{"type":"json_object"}`))
		equal(t, "finish and text", a.finish+a.text, "error")
	})
}

func TestAPrefillStaysLastInARetry(t *testing.T) {
	t.Parallel()
	for _, s := range []style{chatStream, messagesStream} {
		r, prefill := s.start(t, thinkingLoop, goodAnswer), s.said("", "1.")
		r.upstream.Lenient = true
		r.ask(s.request(append([]string{user("List them.")}, prefill...)...))
		sent := s.history(r.sent(2))
		equal(t, "last message", sent[len(sent)-1:], prefill)
	}
}

func TestTheErrorEndingJoinsNoRetryToTextThatIsOut(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, textLoop, goodAnswer).configure(errorEnding)
		a := r.ask(s.request())
		contains(t, "error", a.failure, "degenerate-loop")
		lacks(t, "text", a.text, "loopproxy", goodText)
		r.attempts(2)
	})
}
