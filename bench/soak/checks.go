package soak

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

// unless is nil if the condition holds, and otherwise the problem.
func unless(condition bool, problem string) error {
	if condition {
		return nil
	}
	return errors.New(problem)
}

// askedOnce holds for every healthy request.
func (s *scenario) askedOnce(x exchange) error {
	loop := []byte(strings.Repeat(s.LoopUnit(), 20))
	return cmp.Or(
		x.err,
		unless(len(x.attempts) == 1, "a healthy request was repeated"),
		unless(!bytes.Contains(x.attempts[0].Body, loop), "a loop in the history reached the upstream"),
	)
}

func (s *scenario) untouched(x exchange) error {
	return cmp.Or(
		s.askedOnce(x),
		unless(s.scrubbed || bytes.Equal(x.attempts[0].Body, s.request), "a healthy request was altered"),
		unless(x.status == http.StatusOK && bytes.Equal(x.body, x.outcomes[0].Written), "a healthy stream was altered"),
	)
}

func (s *scenario) assembled(x exchange) error {
	// The mock counts the tokens of the history that it got, which may be scrubbed.
	asked := bytes.Replace(x.attempts[0].Body, []byte(`"stream":true`), []byte(`"stream":false`), 1)
	asked = bytes.Replace(asked, []byte(`"stream_options"`), []byte(`"ignored"`), 1)
	return cmp.Or(
		s.askedOnce(x),
		unless(x.status == http.StatusOK && traffic.SameJSON(x.body, s.Render(asked, s.replies[0])), "a healthy body was altered"),
	)
}

// cut checks a request whose first attempts looped.
func (s *scenario) cut(x exchange, loops int) error {
	text, err := s.visible(x)
	if err != nil {
		return err
	}
	if want := min(loops+1, maxAttempts); len(x.attempts) != want {
		return fmt.Errorf("want %d attempts", want)
	}
	if loops < maxAttempts {
		return cmp.Or(cancelled(x.outcomes[:loops]), unless(strings.Contains(text, lastWords), "the retry's answer did not arrive"))
	}
	return cmp.Or(cancelled(x.outcomes), unless(strings.Contains(text, "loopproxy"), "the proxy gave up without a notice"))
}

func cancelled(outcomes []mock.Outcome) error {
	for i, outcome := range outcomes {
		if !outcome.ClosedEarly {
			return fmt.Errorf("attempt %d was not cancelled", i+1)
		}
	}
	return nil
}

// directOrValid accepts what a direct connection would have given, or a valid ending.
func (s *scenario) directOrValid(x exchange, resets bool) error {
	written := x.outcomes[0].Written
	// A reset may overtake the last bytes on a direct connection too.
	if resets && x.err != nil && bytes.HasPrefix(written, x.body) || !resets && x.err == nil && bytes.Equal(written, x.body) {
		return nil
	}
	if len(x.attempts) > 1 && x.err != nil {
		return nil // the fault made a loop of the text, and then spoilt the retry, as the client can see
	}
	if _, err := s.visible(x); err != nil {
		return fmt.Errorf("neither what the upstream sent nor a valid ending: %w", err)
	}
	return nil
}

func (s *scenario) failed(x exchange) error {
	if reply := s.replies[0]; reply.Status != 0 {
		return unless(x.status == reply.Status && string(x.body) == reply.Body, "an upstream error was altered")
	}
	message := gjson.GetBytes(x.body, "error.message").String()
	return unless(x.status == http.StatusBadGateway && strings.Contains(message, "loopproxy"), "want a 502 that names loopproxy")
}

// visible returns the text of a stream that must be valid from start to end.
func (s *scenario) visible(x exchange) (string, error) {
	if err := cmp.Or(x.err, unless(x.status == http.StatusOK, "want status 200")); err != nil {
		return "", err
	}
	return validate(s.Dialect, x.body)
}
