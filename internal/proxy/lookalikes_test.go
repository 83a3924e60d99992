package proxy_test

import (
	"testing"

	"loopproxy/internal/mock"
)

func TestDataIsKnownInRarerSpellings(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{
		"nvext.guided_json": `{"type":"object"}`, "extra_body.guided_regex": `"a+"`, "response_format": `"json"`,
		"regex_pattern": `"a+"`, "grammar_string": `"root"`, "return_token_ids": "true",
	} {
		t.Run(key, func(t *testing.T) {
			r := chatStream.start(t, textLoop, goodAnswer)
			r.upstream.Lenient = true
			got := r.post(set(chatStream.request(), key, value))
			contains(t, "stream", got.body, `"finish_reason":"loop_detected"`)
			lacks(t, "text", got.answer().text, "loopproxy")
		})
	}
}

func TestAnAnswerMayOpenWithAThinkTag(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		const text = "<think> opens the reasoning."
		r := s.start(t, fast(mock.Think(goodThought), mock.Say(text)))
		equal(t, "answer", r.ask(s.request()).text, text)
		r.attempts(1)
	})
}
