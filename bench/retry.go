package main

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

// recovered is in the receipt of a stream whose loop was cured.
const recovered = `"outcome":"recovered"`

// retries times a cut and its retry, while other streams are open and so the request has been put away.
func retries(c traffic.Case, _ time.Duration) sampler {
	const others, samples = 10, 3
	loop := newStream(c, kibibyte, mock.Think(strings.Repeat(c.LoopUnit(), 300)))
	good := newStream(c, kibibyte, mock.Say("Done."))
	good.requests = c.Histories(1e6)
	sizes := []func(int) []byte{good.requests, c.Histories(10e6)}
	first := func(int) int { return 1 }
	return func(r route) (values []float64, err error) {
		open, err := good.openMany(r, others, first)
		for _, history := range sizes {
			times := make([]float64, samples)
			for i := 0; i < samples && err == nil; i++ {
				times[i], err = timeRetry(r, history(others+i), loop, good)
			}
			values = append(values, median(times))
		}
		if err != nil {
			return nil, err
		}
		return values, good.finishMany(open, first)
	}
}

func timeRetry(r route, request []byte, loop, good stream) (milliseconds float64, err error) {
	const untilPutAway = 200 * time.Millisecond
	c, err := r.openUnchanged(request)
	if err != nil {
		return 0, err
	}
	defer c.end()
	if err := c.relay(loop.span(0, 1)); err != nil {
		return 0, err
	}
	retry := r.expect(c.id, bytes.NewBuffer(bytes.Repeat(request, 2)))
	time.Sleep(untilPutAway)
	start := time.Now()
	go c.send(loop.span(1, loop.events()))
	select {
	case <-retry.arrived:
	case <-r.ctx.Done():
		return 0, errors.New("no retry came")
	}
	took := time.Since(start)
	retry.sendLast(good.answer)
	answer, err := c.readAll()
	if err == nil && !bytes.Contains(answer, []byte(recovered)) {
		err = errors.New("the loop was not cured")
	}
	return took.Seconds() * 1e3, err
}
