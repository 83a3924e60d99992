package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

// chunks is a Chat stream with a chunk for each choice.
func chunks(choices ...string) mock.Reply {
	var body strings.Builder
	for _, choice := range choices {
		fmt.Fprintf(&body, `data: {"id":"c","choices":[{"index":0,%s}],"usage":{"prompt_tokens":9,"completion_tokens":9}}`+"\n\n", choice)
	}
	return mock.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: body.String() + "data: [DONE]\n\n"}
}

func textChoice(text string) string { return `"delta":{"content":` + quote(text) + `}` }

func callChoice(id, name, arguments string) string {
	return fmt.Sprintf(`"delta":{"tool_calls":[{"index":0,"id":%q,"function":{"name":%q,"arguments":%s}}]}`, id, name, quote(arguments))
}

const stopChoice = `"delta":{},"finish_reason":"stop"`

func TestAStreamThatReadsInTwoWaysMakesNoBody(t *testing.T) {
	t.Parallel()
	for name, odd := range map[string]mock.Reply{
		"a message in place of deltas": chunks(`"message":{"content":"Done."},` + stopChoice),
		"all the text again":           chunks(textChoice("It is "), textChoice("done."), textChoice("It is done."), stopChoice),
		"a name in pieces":             chunks(callChoice("a", "r", ""), callChoice("", "un", goodArgs), stopChoice),
		"the whole call again":         chunks(callChoice("a", "run", ""), callChoice("", "", goodArgs), callChoice("a", "run", goodArgs), stopChoice),
		"a refusal in Chinese":         mock.Failure(http.StatusBadRequest, "该模型不支持流式输出"),
		"a refusal of the usage":       mock.Failure(http.StatusBadRequest, "unknown field include_usage"),
	} {
		t.Run(name, func(t *testing.T) {
			r, request := chatStream.start(t, odd, goodCall), set(chatStream.request(), "stream", "false")
			r.untouched(request)
			r.attempts(2)
		})
	}
}

func TestANameThatComesWithEachFragmentIsOneName(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, chunks(callChoice("a", "run", goodArgs[:5]), callChoice("a", "run", goodArgs[5:]), stopChoice))
	got := r.post(set(chatStream.request(), "stream", "false"))
	equalJSON(t, "calls", gjson.Get(got.body, "choices.0.message.tool_calls.#.function").Raw, `[{"name":"run","arguments":`+quote(goodArgs)+`}]`)
	r.attempts(1)
}

func TestALooseWishToStreamIsLeftToTheHost(t *testing.T) {
	t.Parallel()
	for _, wish := range []string{`"true"`, "1"} {
		r := chatStream.start(t, chunks(textChoice("Done."), stopChoice))
		r.upstream.Lenient = true
		r.untouched(set(chatStream.request(), "stream", wish))
	}
}

func TestARetrysCallIsNotFollowedByAReset(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, thinkingLoop, chunks(callChoice("a", "run", goodArgs)))
	got := r.post(chatStream.request())
	contains(t, "stream", got.body, quote(goodArgs), "data: [DONE]")
	equal(t, "broken", got.broken, false)
}

func TestATemplatesErrorIsARefusal(t *testing.T) {
	refusal := mock.Failure(http.StatusInternalServerError, "Jinja Exception: Conversation roles must alternate user/assistant")
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, refusal, goodCall)
		r.ask(s.request()).ranGoodCall(t)

		stuck := s.request(s.turn(5, sameStep)...)
		r = s.start(t, refusal, goodCall)
		r.ask(stuck).ranGoodCall(t)
		contains(t, "first request", string(r.sent(1).Body), "repeated the same steps")
		lacks(t, "second request", string(r.sent(2).Body), "repeated the same steps")

		r = s.start(t, refusal, goodCall)
		got := r.post(s.request())
		equal(t, "status of a request that we left alone", got.status, http.StatusInternalServerError)
		contains(t, "error", got.body, "must alternate")
	})
}

func TestNoSignatureIsMadeUpForClaudeBehindAGateway(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		if s.name != mock.Messages {
			return
		}
		for model, signatures := range map[string]int{"deepseek-flash": 2, "anthropic/claude-opus": 1, "us.anthropic.claude-opus": 1} {
			r := s.start(t, thinkingLoop, goodAnswer)
			r.upstream.Lenient = true
			equal(t, "signatures for "+model, strings.Count(r.post(set(s.request(), "model", quote(model))).body, "signature_delta"), signatures)
		}
	})
}
