package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"loopproxy/bench/target"
	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

const (
	stepBytes  = traffic.StepBytes
	laterTurns = 4
	// stamp begins each text. A serial number in its place makes a history that no cache has seen.
	stamp = "#0000000 "
)

// history times the first event of requests that carry a long conversation.
type history struct {
	megabytes, conversations int
	// loops ends every tenth step's reasoning in a loop, which loopproxy must scrub.
	loops bool
	// peak adds the target's peak memory to the figures.
	peak bool
}

// conversation is a prepared history.
type conversation struct {
	history
	// turns are its requests, each a step longer than the one before.
	turns [][]byte
	// stamps holds the offsets of the stamps in the longest turn.
	stamps   []int
	serial   int
	answer   stream
	loop     []byte
	received *bytes.Buffer
}

func (h history) prepare(c traffic.Case, _ time.Duration) sampler { return h.conversation(c).sample }

func (h history) conversation(c traffic.Case) *conversation {
	steps := make([][]byte, h.megabytes*1e6/stepBytes+laterTurns)
	for n := range steps {
		text := func(part, size int) string { return stamp + c.ProseBytes(uint64(3*n+part), size) }
		reasoning := text(0, stepBytes*3/8)
		if h.loops && n%10 == 0 {
			reasoning = text(0, stepBytes/8) + strings.Repeat(c.LoopUnit(), 200)
		}
		steps[n] = c.Step(n, reasoning, text(1, stepBytes/8), stamp+traffic.ToolResult(n))
	}
	v := &conversation{history: h, answer: newStream(c, 0, mock.Say("Done.")), loop: bytes.Repeat([]byte(c.LoopUnit()), 20)}
	for later := range laterTurns + 1 {
		v.turns = append(v.turns, c.Request(true, stamp+c.Prose(0, 200), steps[:len(steps)-laterTurns+later]...))
	}
	longest := v.turns[laterTurns]
	for at := range longest {
		if bytes.HasPrefix(longest[at:], []byte(stamp)) {
			v.stamps = append(v.stamps, at)
		}
	}
	v.received = bytes.NewBuffer(bytes.Repeat(longest, 2))
	return v
}

func (v *conversation) sample(r route) ([]float64, error) {
	// One request first, so that "first seen" is said of the history and not of the process.
	v.renew()
	if _, err := v.firstEvent(r, v.turns[0]); err != nil {
		return nil, err
	}
	var first, later []float64
	for range v.conversations {
		v.renew()
		times := make([]float64, len(v.turns))
		for i, request := range v.turns {
			var err error
			if times[i], err = v.firstEvent(r, request); err != nil {
				return nil, err
			}
		}
		first, later = append(first, times[0]), append(later, times[1:]...)
	}
	values := []float64{median(later), median(first)}
	if !v.peak {
		return values, nil
	}
	usage, err := r.target.Usage()
	return append(values, usage.Peak/mebibyte), err
}

// renew changes every text of the history.
func (v *conversation) renew() {
	v.serial++
	serial := fmt.Sprintf("#%07d", v.serial)
	for _, request := range v.turns {
		for _, at := range v.stamps {
			if at < len(request) {
				copy(request[at:], serial)
			}
		}
	}
}

// firstEvent returns the milliseconds from sending a request to reading its first event.
func (v *conversation) firstEvent(r route, request []byte) (float64, error) {
	start := time.Now()
	c, err := r.open(request, v.received)
	if err != nil {
		return 0, err
	}
	if err := c.relay(v.answer.span(0, 1)); err != nil {
		return 0, err
	}
	took := time.Since(start)
	return took.Seconds() * 1e3, errors.Join(c.finish(v.answer.span(1, v.answer.events())), v.checkReceived(r, request))
}

func (v *conversation) checkReceived(r route, sent []byte) error {
	got := v.received.Bytes()
	switch scrubs := v.loops && r.target.Name == target.Loopproxy; {
	case !scrubs && !bytes.Equal(got, sent):
		return errRequestAltered
	case scrubs && bytes.Contains(got, v.loop):
		return errors.New("a loop in the history reached the upstream")
	case scrubs && bytes.Count(got, []byte("#")) != bytes.Count(sent, []byte("#")):
		return errors.New("the scrub removed healthy text")
	}
	return nil
}
