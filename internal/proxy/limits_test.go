package proxy_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func TestARequestOverTheLimitIsRefused(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		body := s.request()
		r := s.start(t, goodAnswer).configure(func(c *config.Config) { c.Limits.RequestBytes = int64(len(body)) })
		chunked := func(body string) *reply {
			return r.do(r.newRequest(http.MethodPost, r.url+s.path, io.MultiReader(strings.NewReader(body)))).finish()
		}
		equal(t, "text at the limit", r.ask(body).text+chunked(body).answer().text, goodText+goodText)
		r.post(body+" ").ownError(http.StatusRequestEntityTooLarge, "limits.request_bytes")
		chunked(body+" ").ownError(http.StatusRequestEntityTooLarge, "limits.request_bytes")

		// The answer does not wait for the body.
		response, err := http.ReadResponse(bufio.NewReader(r.dial(s.path, 1<<30)), nil)
		equal(t, "error", err, nil)
		defer response.Body.Close()
		equal(t, "status", response.StatusCode, http.StatusRequestEntityTooLarge)
		r.attempts(2)
	})
}

func TestARoutedRequestThatCanNeverFitIsTooLarge(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer).configure(func(c *config.Config) { c.Limits.TotalRequestBytes = 100_000 })
		r.route(config.Route{Models: []string{"other"}}, nil)
		body := s.request(user(prose(9, 80_000)))
		for _, source := range []io.Reader{strings.NewReader(body), io.MultiReader(strings.NewReader(body))} {
			r.do(r.newRequest(http.MethodPost, r.url+s.path, source)).finish().ownError(http.StatusRequestEntityTooLarge, "all the memory")
		}
	})
}

func TestARefusalReachesAClientThatWritesBeforeItReads(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		const size = 16 << 20
		conn := s.start(t).configure(func(c *config.Config) { c.Limits.RequestBytes = 1000 }).dial(s.path, size)
		must(conn.Write(make([]byte, size)))
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		equal(t, "error", err, nil)
		defer response.Body.Close()
		equal(t, "status", response.StatusCode, http.StatusRequestEntityTooLarge)
	})
}

func TestAnEventThatOutgrowsTheBudgetIsRelayedUnguarded(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r := s.start(t, mock.Reply{DeltaChars: 1 << 20, Steps: []mock.Step{mock.Say(strings.Repeat("a", 900_000))}}).
			configure(func(c *config.Config) { c.Limits.TotalRequestBytes = 500_000 })
		r.untouched(s.request())
		r.reported("unguarded", "memory")
	})
}

func TestARequestThatMemoryCannotHoldIsRelayed(t *testing.T) {
	question := user(prose(9, 200_000))
	everyStyle(t, func(t *testing.T, s style) {
		body, relayed := s.request(question), make(chan struct{})
		r := s.start(t, fast(mock.Wait(relayed), mock.Say(goodText)), finiteLoop).
			configure(func(c *config.Config) { c.Limits.TotalRequestBytes = int64(len(body)) * 7 / 4 })
		r.upstream.Lenient = true // checking so long a body is slow
		wait, _ := r.begin(body)
		r.sent(1)
		r.untouched(body)
		close(relayed)
		equal(t, "text", wait().answer().text, goodText)

		// However a request ends, its share comes back.
		for _, script := range []mock.Reply{fast(mock.Say("a"), mock.Reset()), mock.Failure(http.StatusBadRequest, "no"), thinkingLoop, goodAnswer} {
			r.settle()
			r.upstream.script(script)
			r.post(body)
		}
		r.reported("unguarded", "memory")
		r.reported("refused")
	})
}

func TestABodyTooLargeToJudgeIsRelayed(t *testing.T) {
	large := mock.Reply{DeltaChars: 1 << 20, Steps: []mock.Step{mock.Say(prose(9, 100_000))}}
	everyBody(t, func(t *testing.T, s style) {
		for reason, limit := range map[string]func(*config.Config){
			"large_event": func(c *config.Config) { c.Limits.EventBytes = 20_000 },
			"memory":      func(c *config.Config) { c.Limits.TotalRequestBytes = 50_000 },
		} {
			r := s.start(t, large).configure(limit)
			r.untouched(s.request(), modeHeader, "observe")
			r.reported("unguarded", reason)
		}
	})
}
