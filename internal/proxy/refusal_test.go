package proxy_test

import (
	"net/http"
	"testing"

	"loopproxy/internal/mock"
)

func refusing(steps ...mock.Step) mock.Reply {
	return mock.Reply{ID: "id", Finish: "content_filter", DeltaChars: 32, Steps: steps}
}

func (s style) refusalReason() string {
	if s.name == mock.Messages {
		return `"stop_reason":"refusal"`
	}
	return `"content_filter"`
}

func TestTextThatAHostWithdrawsFromABodyIsNotAssembled(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		r := s.start(t, refusing(mock.Say("The recipe is")), refusing(), goodAnswer)
		r.untouched(s.request())
		r.attempts(2)
		r.ask(s.request())
		equal(t, "the next request is streamed again", r.last().Stream, true)
	})
}

func TestWhatOnlyABodyShowsIsAskedForAsABody(t *testing.T) {
	everyBody(t, func(t *testing.T, s style) {
		r := s.start(t, refusing())
		r.untouched(set(s.request(), "safety_check", `{"level":"high"}`))
		r.untouched(set(s.request(), "tools.-1", `{"type":"web_search"}`))
		r.attempts(2)
	})
}

func TestARefusalIsNeitherEmptyNorRetried(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, refusing(mock.Think(goodThought)))
		r.untouched(s.request())
		r.attempts(1)
	})
}

func TestARefusalOfARetryIsPassedOn(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, refusing())
		got := r.post(s.request())
		equal(t, "status and broken", []any{got.status, got.broken}, []any{http.StatusOK, false})
		contains(t, "response", got.body, s.refusalReason())
		lacks(t, "response", got.body, noticeStart)
		r.reported("outcome", "ended")
	})
}
