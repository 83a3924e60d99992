package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"loopproxy/bench/target"
	"loopproxy/bench/traffic"
)

// plan is a benchmark run as the flags describe it.
type plan struct {
	workloads, dialects, languages, targets choice

	rounds   int
	window   time.Duration
	launcher *target.Launcher
}

// samples holds a case's values by target, round and figure.
type samples map[string][][]float64

func (p *plan) run(ctx context.Context, out io.Writer) error {
	began := time.Now()
	fmt.Fprintln(out, machine())
	for _, w := range workloads {
		if !slices.Contains(p.workloads.or(p.workloads.known), w.name) {
			continue
		}
		w.rounds = cmp.Or(p.rounds, w.rounds, defaultRounds)
		results := report{workload: w, targets: p.targetsOf(w)}
		for _, c := range p.casesOf(w) {
			measured, err := p.measure(ctx, w, c)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", w.name, c, err)
			}
			results.rows = append(results.rows, row{c.String(), measured})
		}
		results.write(out)
	}
	fmt.Fprintf(out, "\nTook %s.\n", time.Since(began).Round(time.Second))
	return nil
}

func (p *plan) targetsOf(w workload) []string {
	if w.alone {
		return []string{target.Loopproxy}
	}
	if w.peers {
		return p.targets.or(p.targets.known)
	}
	return p.targets.or([]string{target.Direct, target.ReverseProxy, target.Loopproxy})
}

func (p *plan) casesOf(w workload) (cases []traffic.Case) {
	dialects, languages := p.dialects.known, p.languages.known
	if w.oneCase {
		dialects, languages = dialects[:1], languages[:1]
	}
	for _, dialect := range p.dialects.or(dialects) {
		for _, language := range p.languages.or(languages) {
			cases = append(cases, traffic.Case{Dialect: dialect, Language: language})
		}
	}
	return cases
}

// measure samples each target once a round. Each round begins with another
// target, so that a change in the machine's load falls on all alike.
func (p *plan) measure(ctx context.Context, w workload, c traffic.Case) (samples, error) {
	sample, names, measured := w.prepare(c, p.window), p.targetsOf(w), samples{}
	l := newLoad(w.plain)
	defer l.close()
	running := map[string]*target.Target{}
	defer func() {
		for _, t := range running {
			t.Stop()
		}
	}()
	for turn := range w.rounds * len(names) {
		name := names[(turn+turn/len(names))%len(names)]
		if running[name] == nil {
			t, err := p.launcher.Start(ctx, name, l.upstream)
			if err != nil {
				return nil, err
			}
			running[name] = t
		}
		values, err := takeSample(ctx, w, sample, route{load: l, launcher: p.launcher, target: running[name], path: c.Path()})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		measured[name] = append(measured[name], values)
		if w.fresh {
			running[name].Stop()
			delete(running, name)
		}
	}
	return measured, nil
}

func takeSample(ctx context.Context, w workload, sample sampler, r route) ([]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	defer r.client.CloseIdleConnections()
	r.ctx = ctx
	runtime.GC() // so that the load side does not collect while it measures
	values, err := sample(r)
	if err != nil || r.target.Name != target.Loopproxy || w.alone {
		return values, err
	}
	// Traffic that loopproxy did not read would flatter it.
	counts, err := r.target.Metrics(ctx, "loopproxy_trips_total", "loopproxy_unguarded_total")
	if err == nil && slices.Max(counts) > 0 {
		err = fmt.Errorf("healthy traffic had %v trips and went unguarded %v times", counts[0], counts[1])
	}
	return values, err
}
