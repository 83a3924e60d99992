package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"loopproxy/bench/target"
	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

const (
	deltaChars = 4
	// warmEvents carry 2,000 characters, after the few events that open a stream.
	warmEvents = 2000/deltaChars + 4
)

// stream is a request and its rendered answer.
type stream struct {
	request, answer []byte
	// starts holds the offset of each event, and then the answer's length.
	starts []int
	// requests, if set, gives each of many calls a request of its own.
	requests func(i int) []byte
}

func newStream(c traffic.Case, requestBytes int, steps ...mock.Step) stream {
	s := stream{request: c.Request(true, c.ProseBytes(0, requestBytes)), starts: []int{0}}
	s.answer = c.Render(s.request, mock.Reply{Steps: steps, DeltaChars: deltaChars})
	end := 0
	for line := range bytes.Lines(s.answer) {
		if end += len(line); len(line) == 1 {
			s.starts = append(s.starts, end)
		}
	}
	return s
}

func (s stream) events() int              { return len(s.starts) - 1 }
func (s stream) span(from, to int) []byte { return s.answer[s.starts[from]:s.starts[to]] }

// play relays the whole stream.
func (s stream) play(r route) error {
	c, err := r.openUnchanged(s.request)
	if err != nil {
		return err
	}
	return c.finish(s.answer)
}

// openMany opens n calls and relays the first events of each.
func (s stream) openMany(r route, n int, events func(i int) int) ([]*call, error) {
	calls := make([]*call, n)
	return calls, each(n, 4, func(i int) (err error) {
		request := s.request
		if s.requests != nil {
			request = s.requests(i)
		}
		if calls[i], err = r.openUnchanged(request); err != nil {
			return err
		}
		return calls[i].relay(s.span(0, events(i)))
	})
}

// finishMany relays what follows the events that each call has had.
func (s stream) finishMany(calls []*call, events func(i int) int) error {
	return each(len(calls), 4, func(i int) error { return calls[i].finish(s.span(events(i), s.events())) })
}

func each(n, atOnce int, f func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range n {
		group.Go(func() error { return f(i) })
	}
	return group.Wait()
}

func paced(c traffic.Case, window time.Duration) sampler {
	const streams, interval = 200, 20 * time.Millisecond
	timed := int(window / interval)
	// Each stream is at another place in the text, so that work which a proxy
	// does every so many characters is counted at its true rate.
	before := func(i int) int { return warmEvents + i }
	s := newStream(c, kibibyte, mock.Think(c.Prose(1, (before(streams)+timed)*deltaChars)), mock.Say("Done."))
	return func(r route) ([]float64, error) {
		calls, err := s.openMany(r, streams, before)
		if err != nil {
			return nil, err
		}
		time.Sleep(interval) // for the target to finish collecting after that burst
		delays, start := make([]float64, streams*timed), time.Now()
		cpu, err := cpuDuring(r, func() error {
			return each(streams, streams, func(i int) error {
				for n := range timed {
					time.Sleep(time.Until(start.Add(interval * time.Duration(n*streams+i) / streams)))
					sent := time.Now()
					if err := calls[i].relay(s.span(before(i)+n, before(i)+n+1)); err != nil {
						return err
					}
					delays[i*timed+n] = float64(time.Since(sent))
				}
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
		slices.Sort(delays)
		values := []float64{cpu / float64(len(delays)) / 1e3, median(delays) / 1e3, delays[len(delays)*99/100] / 1e3}
		return values, s.finishMany(calls, func(i int) int { return before(i) + timed })
	}
}

// cpuDuring returns the nanoseconds of CPU that the target uses while f runs.
func cpuDuring(r route, f func() error) (float64, error) {
	before, beforeErr := r.target.Usage()
	err := f()
	after, afterErr := r.target.Usage()
	return after.CPU - before.CPU, errors.Join(beforeErr, err, afterErr)
}

func longAnswer(c traffic.Case) []mock.Step {
	return []mock.Step{mock.Think(c.Prose(1, 50_000)), mock.Say(c.Prose(2, 50_000))}
}

func longCall(c traffic.Case) []mock.Step {
	return []mock.Step{mock.Think(c.Prose(1, 400)), traffic.WriteFile(c.Prose(2, 50_000))}
}

func unpaced(script func(traffic.Case) []mock.Step) func(traffic.Case, time.Duration) sampler {
	return func(c traffic.Case, window time.Duration) sampler {
		s := newStream(c, kibibyte, script(c)...)
		return func(r route) ([]float64, error) {
			if err := s.play(r); err != nil {
				return nil, err
			}
			var events float64
			var took time.Duration
			cpu, err := cpuDuring(r, func() error {
				for start := time.Now(); took < window/4; took = time.Since(start) {
					if err := s.play(r); err != nil {
						return err
					}
					events += float64(s.events())
				}
				return nil
			})
			return []float64{events / took.Seconds() / 1e6, cpu / events}, err
		}
	}
}

func openStreams(streams, historyBytes int) func(traffic.Case, time.Duration) sampler {
	return func(c traffic.Case, _ time.Duration) sampler {
		s := newStream(c, kibibyte, mock.Think(c.Prose(1, warmEvents*deltaChars)), mock.Say("Done."))
		if historyBytes > 0 {
			s.requests = c.Histories(historyBytes)
		}
		carried := func(int) int { return warmEvents }
		return func(r route) ([]float64, error) {
			// One stream first, so that the program's own pages are not charged to the others.
			if err := s.play(r); err != nil || r.target.Name == target.Direct {
				return []float64{math.NaN()}, err
			}
			before, beforeErr := r.target.Usage()
			calls, err := s.openMany(r, streams, carried)
			after, afterErr := r.target.Usage()
			if err := errors.Join(beforeErr, err, afterErr); err != nil {
				return nil, err
			}
			return []float64{(after.Resident - before.Resident) / float64(streams) / kibibyte}, s.finishMany(calls, carried)
		}
	}
}

// manyStreams is 10,000, or as many as the limit on open files allows at two a stream.
var manyStreams = func() int {
	const wanted, spareFiles = 10_000, 200
	self, _ := procfs.Self()
	limits, err := self.Limits()
	if err != nil {
		return wanted
	}
	return int(min(wanted, (limits.OpenFiles-spareFiles)/2))
}()

func manyStreamsTitle() string {
	return fmt.Sprintf("%s open streams, 1 KiB requests", humanize.Comma(int64(manyStreams)))
}
