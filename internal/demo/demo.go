// Package demo shows the real proxy cutting a loop, against a scripted model.
package demo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
	"loopproxy/internal/terminal"
)

// Options fit the demo to where it is shown.
type Options struct {
	// Width is the number of columns at which text wraps.
	Width  int
	Colour bool
	// Speed multiplies the model's pace. At 1 the demo takes about ten seconds.
	Speed float64
}

// markerStart begins the line by which the proxy shows a cut in the stream.
const markerStart = "[loopproxy"

type show struct {
	*stage
	screen *screen
	client client

	// What the loop cost.
	generated, delivered int
	ran                  time.Duration
}

// Run plays the demo. It fails if the proxy does not do what the demo says of it.
func Run(ctx context.Context, out io.Writer, options Options) error {
	stage, err := newStage(options.Speed)
	if err != nil {
		return err
	}
	defer stage.close()
	s := &show{stage: stage, screen: &screen{out: out, width: options.Width, coloured: options.Colour}, client: client{url: stage.url}}
	defer s.screen.endParagraph()

	s.screen.heading("loopproxy demo")
	s.screen.say("setup", dim, "A client, the real proxy with its default settings, and a scripted DeepSeek, all on this machine.")
	for _, scene := range []func(context.Context) error{s.healthy, s.loop, s.nextTurn} {
		if err := scene(ctx); err != nil {
			return err
		}
	}
	s.summary()
	return nil
}

func (s *show) healthy(ctx context.Context) error {
	s.screen.heading("1. A healthy answer passes untouched")
	_, received, err := s.ask(ctx, healthyQuestion, s.print)
	if err != nil {
		return err
	}
	sent, err := s.outcome(ctx, healthyRequest)
	if err != nil {
		return err
	}
	if !bytes.Equal(received, sent.Written) {
		return errors.New("the healthy answer was altered")
	}
	s.screen.say("checked", green, "The client got the same %s that the model sent.", terminal.Count(len(received), "byte"))
	return nil
}

func (s *show) loop(ctx context.Context) error {
	s.screen.heading("2. The model falls into a loop that would never end")
	start := time.Now()
	answer, _, err := s.ask(ctx, loopQuestion, func(delta message) {
		if !strings.Contains(delta.Reasoning, markerStart) {
			s.print(delta)
			return
		}
		s.ran = time.Since(start)
		s.screen.say("marker", yellow, "%s", delta.Reasoning)
		s.explainCut(ctx)
	})
	if err != nil {
		return err
	}
	cut, err := s.outcome(ctx, loopRequest)
	if err != nil {
		return err
	}
	beforeMarker, _, marked := strings.Cut(answer.Reasoning, markerStart)
	if !marked || !cut.ClosedEarly || answer.Content != retryAnswer {
		return errors.New("the loop was not cut and retried")
	}
	s.generated, s.delivered = cut.Chars, len(strings.TrimSpace(beforeMarker))
	s.screen.say("checked", green, "The model saw its connection close. The client saw one ordinary answer.")
	return nil
}

func (s *show) explainCut(ctx context.Context) {
	select {
	case trip := <-s.trips:
		s.screen.say("cut", yellow, "%s (%s) tripped at character %d. The proxy dropped the %s that it was holding back, "+
			"cancelled the request and asked again.", trip.Fuse, trip.Rule, utf8.RuneCountInString(trip.Texts[trip.Channel]), terminal.Count(trip.Withheld, "character"))
	case <-ctx.Done():
	}
}

func (s *show) nextTurn(ctx context.Context) error {
	s.screen.heading("3. The loop does not reach the model again")
	if _, _, err := s.ask(ctx, lastQuestion, s.print); err != nil {
		return err
	}
	request, err := s.upstream.Await(ctx, lastRequest)
	if err != nil {
		return err
	}
	replayed := gjson.GetBytes(request.Body, "messages.3.reasoning_content").String()
	if strings.Contains(replayed, markerStart) || !strings.HasSuffix(replayed, retryThought) {
		return errors.New("the history was not scrubbed")
	}
	s.screen.say("checked", green, "The client replayed its history, and the model got this in place of the looping thought:")
	s.screen.say("", dim, "%s", replayed)
	return nil
}

func (s *show) summary() {
	s.screen.heading("What the cut saved")
	s.screen.say("measured", plain, "The looping attempt was stopped after %.1f s and %s, of which %d reached the client.",
		s.ran.Seconds(), terminal.Count(s.generated, "character"), s.delivered)
	s.screen.say("estimate", plain, "Uncut, it could have run to DSH's limit of %s: about %.0f minutes and $%.2f, "+
		"at %d tokens a second and $%.2f a million.", terminal.Count(clientTokenLimit, "token"),
		float64(clientTokenLimit)/tokensPerSecond/60, clientTokenLimit*dollarsPerMillionTokens/1e6, tokensPerSecond, dollarsPerMillionTokens)
	s.screen.heading("Guard your own agent")
	s.screen.say("run", cyan, "loopproxy run -- dsh web")
}

func (s *show) ask(ctx context.Context, question string, show func(message)) (message, []byte, error) {
	s.screen.say("you", cyan, "%s", question)
	return s.client.ask(ctx, question, show)
}

func (s *show) print(delta message) {
	s.screen.stream("thinking", dim, delta.Reasoning)
	s.screen.stream("answer", plain, delta.Content)
}

func (s *show) outcome(ctx context.Context, n int) (mock.Outcome, error) {
	request, err := s.upstream.Await(ctx, n)
	if err != nil {
		return mock.Outcome{}, err
	}
	return request.Wait(ctx)
}
