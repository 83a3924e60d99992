package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

func TestAPostToAnotherAPIIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, mock.Reply{Body: quote(longLoop)})
	r.upstream.Lenient = true
	for path, body := range map[string]string{
		"/v2/rooms/9/messages":    `{"text":"hello","dsh_note":1}`,
		"/memory/s-1/messages":    `{"messages":[` + strings.Join(chatStream.loopedHistory(), ",") + `]}`,
		"/forms/survey/responses": `{"input":"five stars"}`,
		"/queue/messages":         `{"model":"T-800","count":2}`,
		"/batch/messages":         `[{"model":"m","messages":[]}]`,
	} {
		got := r.fetch(http.MethodPost, path, body)
		equal(t, path, []string{r.last().Path, string(r.last().Body), got.body}, []string{path, body, quote(longLoop)})
	}
	r.attempts(5)
}

// Go's transport would send it again, if the connection that drops was used before.
func TestAPostWithAnIdempotencyKeyIsSentOnce(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
			for _, guarding := range []string{"enforce", "observe", "off"} {
				timed(t, name+","+guarding, func(t *testing.T) {
					r := s.start(t, goodAnswer, mock.Reply{BeforeHeaders: mock.Reset()}, goodAnswer).configure(mode(guarding))
					r.ask(s.request())
					r.settle()
					r.post(s.request(), name, "order-17").ownError(http.StatusBadGateway)
					r.attempts(2)
					equal(t, "key", r.sent(2).Header.Values(name), []string{"order-17"})
				})
			}
		}
	})
}

func TestARetryIsNoReplayToAGateway(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, goodAnswer)
		r.ask(s.request(), "Idempotency-Key", "order-18")
		equal(t, "keys", []string{r.sent(1).Header.Get("Idempotency-Key"), r.sent(2).Header.Get("Idempotency-Key")}, []string{"order-18", ""})
	})
}
