package main

import (
	"bytes"
	"time"

	"github.com/tidwall/gjson"

	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

// wholeAnswer is one answer in both forms: loopproxy asks the upstream for the
// stream and must assemble the body, which the other targets only copy.
type wholeAnswer struct{ request, stream, body []byte }

func nonStreaming(c traffic.Case, _ time.Duration) sampler {
	var answers []wholeAnswer
	question := c.ProseBytes(0, kibibyte)
	for _, chars := range []int{20_000, 200_000} {
		reply := mock.Reply{Steps: []mock.Step{mock.Think(c.Prose(1, chars/2)), mock.Say(c.Prose(2, chars/2))}, DeltaChars: deltaChars}
		request := c.Request(false, question)
		answers = append(answers, wholeAnswer{request, c.Render(c.Request(true, question), reply), c.Render(request, reply)})
	}
	return func(r route) (values []float64, err error) {
		for _, answer := range answers {
			times := make([]float64, 5)
			for i := range times {
				if times[i], err = answer.time(r); err != nil {
					return nil, err
				}
			}
			values = append(values, median(times))
		}
		return values, nil
	}
}

// time returns the milliseconds that the whole call takes.
func (a wholeAnswer) time(r route) (float64, error) {
	start := time.Now()
	var received bytes.Buffer
	c, err := r.open(a.request, &received)
	if err != nil {
		return 0, err
	}
	answer := a.stream
	if !gjson.GetBytes(received.Bytes(), "stream").Bool() {
		answer = a.body
		c.upstream.Header().Set("Content-Type", "application/json")
	}
	go c.sendLast(answer)
	got, err := c.readAll()
	took := time.Since(start)
	if err == nil && !traffic.SameJSON(got, a.body) {
		err = errAnswerAltered
	}
	return took.Seconds() * 1e3, err
}
