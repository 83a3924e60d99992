package proxy_test

import (
	"net/http"
	"testing"

	"loopproxy/internal/mock"
)

var onlyThought = fast(mock.Think(earlyThought))

func TestAnEmptyAnswerIsRetriedOnce(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, empty := range map[string]mock.Reply{"reasoning only": onlyThought, "white space": fast(mock.Think(goodThought), mock.Say(" \n"))} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, empty, goodCall)
				a := r.ask(s.request())
				a.ranGoodCall(t)
				lacks(t, "answer", a.text, "loopproxy")
				contains(t, "nudge", words(s.history(r.sent(2))...), "no answer")
				r.reported("trip", "empty-answer reasoning retried")
			})
		}
		for name, second := range map[string]mock.Reply{"empty again": onlyThought, "a failure": mock.Failure(http.StatusInternalServerError, "down")} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, onlyThought, second)
				a := r.ask(s.request())
				equal(t, "finish and text", a.finish+a.text, "stop")
				contains(t, "reasoning", a.reasoning, earlyThought)
				r.attempts(2)
			})
		}
	})
}

func TestWhatOnlyLooksEmptyGoesThrough(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, mock.Reply{Finish: "length", Steps: onlyThought.Steps}, onlyThought)
		r.untouched(s.request())
		r.untouched(set(s.request(), "stop", `["\n"]`))
		if s.name != mock.Chat {
			r.upstream.script(fast(mock.Opaque(`{"type":"image_generation_call","id":"ig"}`)))
			r.untouched(s.request())
		}
		r.reported("trip")
	})
}

// llama.cpp and Ollama call it a normal end.
func TestRunningOutOfTokensIsKnownByTheUsage(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for tokens, attempts := range map[int]int{699: 2, 700: 1} {
			spent := onlyThought
			spent.Usage = mock.Usage{Input: 10, Output: tokens}
			r := s.start(t, spent, goodAnswer)
			r.ask(set(s.request(), s.capKey, "700"))
			r.attempts(attempts)
		}
	})
}
