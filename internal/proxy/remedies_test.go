package proxy_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

// retryOf returns the first retry that a request gets after a loop.
func (s style) retryOf(t *testing.T, body string, loop mock.Reply, changes ...func(*config.Config)) mock.Request {
	t.Helper()
	r := s.start(t, loop, goodAnswer).configure(changes...)
	r.upstream.Lenient = true // other hosts take what DeepSeek does not
	contains(t, "text", r.ask(body).text, goodText)
	return r.sent(2)
}

func TestResampleSendsTheSameBody(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, thinkingLoop, goodCall).configure(ladder("resample"))
		r.ask(s.request()).ranGoodCall(t)
		equal(t, "retries", []string{string(r.sent(2).Body), string(r.sent(3).Body)}, slices.Repeat([]string{string(r.sent(1).Body)}, 2))
		r.reported("remedy", "resample", "resample")
	})
}

func TestContinueGivesTheSoundTextAsAPrefill(t *testing.T) {
	t.Parallel()
	s, loop := chatStream, fast(mock.Say(earlyText), mock.ThinkForever(unit))
	for provider, flag := range map[string]string{"vllm": "continue_final_message", "sglang": "continue_final_message", "dashscope": "messages.1.partial"} {
		retry := s.retryOf(t, s.request(), loop, hostedBy(provider), ladder("continue"))
		equal(t, provider, []string{field(retry, "messages.#"), field(retry, "messages.1.role"), field(retry, "messages.1.content"), field(retry, flag)},
			[]string{"2", "assistant", earlyText, "true"})
	}
	r := s.start(t, loop, fast(mock.Say(goodText))).configure(hostedBy("vllm"), ladder("continue"))
	r.upstream.Lenient = true
	equal(t, "words", strings.Fields(r.ask(s.request()).text), strings.Fields(earlyText+goodText))
}

func TestDampAddsTheHostsPenaltiesAndKeepsThem(t *testing.T) {
	t.Parallel()
	for _, s := range []style{chatStream, chatBody} {
		r := s.start(t, thinkingLoop, thinkingLoop, goodCall).configure(hostedBy("vllm"), ladder("damp", "nudge"))
		r.ask(s.request()).ranGoodCall(t)
		equal(t, "penalties", []string{field(r.sent(1), "frequency_penalty"), field(r.sent(2), "frequency_penalty"), field(r.sent(3), "frequency_penalty")}, []string{"", "0.5", "0.5"})
		r.reported("remedy", "damp", "nudge")
	}
}

func TestARemedyThatCannotApplyIsSkipped(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct {
			provider, remedy, effort string
			loop                     mock.Reply
		}{
			"no text to continue":       {"llamacpp", "continue", "high", thinkingLoop},
			"no prefill at this host":   {"ollama", "continue", "high", textLoop},
			"penalties that do nothing": {"deepseek", "damp", "high", thinkingLoop},
			"the lowest effort":         {"deepseek", "lower-effort", "low", thinkingLoop},
			"thinking that is off":      {"deepseek", "lower-effort", "none", thinkingLoop},
			"a model that never thinks": {"ollama", "lower-effort", "high", fast(mock.Say(earlyText), mock.SayForever(unit))},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, c.loop, goodAnswer).configure(hostedBy(c.provider), ladder(c.remedy, "resample"), func(c *config.Config) { c.Recovery.MaxRetries = 1 })
				contains(t, "text", r.ask(set(s.request(), s.effortKey, quote(c.effort))).text, goodText)
				r.reported("remedy", "resample")
			})
		}
	})
}

func TestLowerEffortNeverRaisesIt(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for _, c := range [][3]string{{"deepseek", "max", "high"}, {"deepseek", "medium", "low"}, {"llamacpp", "high", "medium"}, {"ark", "xhigh", "medium"}} {
			retry := s.retryOf(t, set(s.request(), s.effortKey, quote(c[1])), thinkingLoop, hostedBy(c[0]), ladder("lower-effort"))
			equal(t, c[0]+" from "+c[1], field(retry, s.effortKey), c[2])
		}
	})
}

func TestCleanStopsThinkingInTheHostsWords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ provider, sent, want string }{
		{"deepseek", `{}`, `{"thinking":{"type":"disabled"}}`},
		{"vllm", `{}`, `{"reasoning_effort":"none"}`},
		{"ollama", `{"reasoning_effort":"high"}`, `{"reasoning_effort":"none"}`},
		{"openrouter", `{"reasoning":{"max_tokens":900}}`, `{"reasoning":{"enabled":false}}`},
		{"siliconflow", `{"enable_thinking":true,"thinking_budget":900}`, `{"enable_thinking":false}`},
		{"generic", `{"think":true}`, `{"think":false}`},
		{"generic", `{"chat_template_kwargs":{"thinking":true,"x":1}}`, `{"chat_template_kwargs":{"thinking":false,"x":1}}`},
		// The model thinks though the client has said not to.
		{"generic", `{"reasoning_effort":"none"}`, `{"reasoning_effort":"none","thinking":{"type":"disabled"}}`},
		{"ollama", `{"thinking":{"type":"disabled"}}`, `{"reasoning_effort":"none","thinking":{"type":"disabled"}}`},
	} {
		body := set(set(set(c.sent, "model", `"m"`), "stream", "true"), "messages", "["+user("Hi.")+"]")
		fields := string(chatStream.retryOf(t, body, thinkingLoop, hostedBy(c.provider), ladder("clean")).Body)
		for _, key := range []string{"model", "stream", "messages"} {
			fields = must(sjson.Delete(fields, key))
		}
		equalJSON(t, c.provider+" with "+c.sent, fields, c.want)
	}
}

func TestCleanTurnsAHostsSwitchInEveryDialect(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		const path = "chat_template_kwargs.enable_thinking"
		equal(t, path, field(s.retryOf(t, set(s.request(), path, "true"), thinkingLoop, hostedBy("vllm"), ladder("clean")), path), "false")
	})
}

func TestARetryKeepsAmountsThatAreStricterThanOurs(t *testing.T) {
	t.Parallel()
	for _, c := range [][4]string{
		{"openrouter", "lower-effort", "reasoning.max_tokens", "200"}, {"sglang", "lower-effort", "reasoning_effort", "0.1"},
		{"ollama", "damp", "frequency_penalty", "1.5"},
	} {
		retry := chatStream.retryOf(t, set(chatStream.request(), c[2], c[3]), thinkingLoop, hostedBy(c[0]), ladder(c[1], "resample"))
		equal(t, c[2], field(retry, c[2]), c[3])
	}
}

func TestCleanTriesTheHostsNextSpelling(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, thinkingLoop, mock.Failure(http.StatusBadRequest, "unknown effort"), goodCall).configure(hostedBy("vllm"), ladder("clean"))
	r.ask(chatStream.request()).ranGoodCall(t)
	equal(t, "switches", []string{field(r.sent(3), "reasoning_effort"), field(r.sent(3), "chat_template_kwargs.thinking")}, []string{"", "false"})
}
