package main

import (
	"fmt"
	"reflect"
	"slices"

	"loopproxy/internal/detect"
)

// What each outcome costs. A false cut outweighs any gain in speed.
const (
	costOfFalseCut = 1000 // also of a false stall, or of a cut later than a sample allows
	costOfNearMiss = 20   // a false cut at the high sensitivity, which keeps a margin
	costOfMiss     = 20
	leakPerCost    = 500 // characters, up to shortestLoop
	cutPerCost     = 4000
	heldPerCost    = 10_000
	leastGain      = 10 // a number stays as it is for less
)

// promised are the allowances that users are told of, which no corpus may change.
var promised = []string{"Records", "Asked"}

// A trial is the default tuning with one number changed.
type trial struct {
	name  string
	value int
	// gains is what it saves on each repository. Samples that name none are under "".
	gains map[string]float64
}

func (t trial) String() string { return fmt.Sprintf("%s=%d", t.name, t.value) }

func with(trials ...trial) *detect.Tuning {
	tuning := detect.DefaultTuning()
	for _, t := range trials {
		reflect.ValueOf(&tuning).Elem().FieldByName(t.name).SetInt(int64(t.value))
	}
	return &tuning
}

// tryNeighbours tries each number at two thirds and at three halves.
func tryNeighbours(samples []*sample) []trial {
	samples = slices.DeleteFunc(slices.Clone(samples), isPlainlyHealthy)
	var trials []trial
	base := costs(samples, with())
	for field, value := range reflect.ValueOf(detect.DefaultTuning()).Fields() {
		if slices.Contains(promised, field.Name) {
			continue
		}
		for _, next := range []int{int(value.Int()) * 2 / 3, (int(value.Int())*3 + 1) / 2} {
			t := trial{name: field.Name, value: next, gains: map[string]float64{}}
			for repository, cost := range costs(samples, with(t)) {
				t.gains[repository] = base[repository] - cost
			}
			trials = append(trials, t)
		}
	}
	return trials
}

// isPlainlyHealthy spares the trials most of a corpus: the text that is not even held at the lowest holds tried.
func isPlainlyHealthy(s *sample) bool {
	t := with()
	for _, hold := range []*int{&t.HoldEcho, &t.HoldCycle, &t.HoldPool, &t.HoldDriftPercent} {
		*hold = *hold * 2 / 3
	}
	return !s.isLoop() && replay(s, detect.Options{Tuning: t}).held == 0
}

// costs returns what a tuning costs on each repository.
func costs(samples []*sample, tuning *detect.Tuning) map[string]float64 {
	sums := map[string]float64{}
	for _, s := range samples {
		o := replay(s, detect.Options{Tuning: tuning})
		sums[s.repository()] += o.cost()
		if !s.isLoop() && o.held > 0 && replay(s, detect.Options{Tuning: tuning, Sensitivity: detect.High}).trip >= 0 {
			sums[s.repository()] += costOfNearMiss
		}
	}
	return sums
}

func (o *outcome) cost() float64 {
	switch {
	case o.isLoop() && o.trip < 0 && o.By == 0:
		return costOfMiss
	case o.fault() != "":
		return costOfFalseCut
	case o.isLoop():
		return float64(min(o.leak(), shortestLoop)+o.lost())/leakPerCost + float64(o.cut())/cutPerCost
	}
	return float64(o.held) / heldPerCost
}

// choose returns, for each number, the trial that gains most on the repositories that count.
func choose(trials []trial, counts func(repository string) bool) []trial {
	var chosen []trial
	best := map[string]float64{}
	for _, t := range trials {
		gain := 0.0
		for repository, g := range t.gains {
			if counts(repository) {
				gain += g
			}
		}
		if gain > max(leastGain, best[t.name]) {
			best[t.name] = gain
			chosen = append(slices.DeleteFunc(chosen, func(c trial) bool { return c.name == t.name }), t)
		}
	}
	return chosen
}
