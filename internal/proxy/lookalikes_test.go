package proxy_test

import (
	"fmt"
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

// Some frameworks force a call at every step, and end a turn by a tool.
func TestStepsThatForceACallAreNudgedAndStopped(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		choice := `"required"`
		if s.name == mock.Messages {
			choice = `{"type":"any"}`
		}
		r := s.start(t, goodCall)
		r.upstream.Lenient = true
		r.post(set(s.request(s.turn(5, sameStep)...), "tool_choice", choice))
		contains(t, "request", string(r.last().Body), "repeated the same steps")
		got := r.post(set(s.request(s.turn(50, sameStep)...), "tool_choice", choice))
		contains(t, "error", got.body, "loop_detected", "step-loop")
		lacks(t, "error", got.body, noticeStart)
		r.attempts(1)
	})
}

func TestTagsThatASentenceNamesAreNoCall(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for _, text := range []string{
			"The tag that names the tool is <｜DSML｜invoke>",
			`A call opens with <｜DSML｜invoke name="x"> <｜DSML｜parameter name="y"> and then has the value. ` + goodText,
		} {
			r := s.start(t, fast(mock.Think(goodThought), mock.Say(text)), goodCall)
			r.untouched(set(s.request(), "tools", `[{"type":"function","name":"run","function":{"name":"run"}}]`))
			r.attempts(1)
		}
	})
}

func TestProgressThatLooksLikeAClockIsNotStopped(t *testing.T) {
	t.Parallel()
	for _, result := range []string{"Distance to the goal: %d m", "%dm\tout", "%d seconds remaining", "web 0/1 ContainerCreating 0 %ds"} {
		r := chatStream.start(t, goodCall)
		history := chatStream.turn(60, func(i int) step { return step{"status", fmt.Sprintf(result, 900-i)} })
		r.ask(chatStream.request(history...)).ranGoodCall(t)
	}
}
