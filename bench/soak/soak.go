// Package soak sends mixed traffic through the real binary, checks every
// stream, and looks for leaks.
package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"loopproxy/bench/target"
)

// checkpoints is how often the load pauses for the proxy to be examined.
const checkpoints = 20

// Options size a soak.
type Options struct {
	Streams, Concurrency int
	Seed                 uint64
}

// Run soaks loopproxy, writes its progress to out, and returns the first thing wrong.
func Run(ctx context.Context, out io.Writer, launcher *target.Launcher, options Options) error {
	if options.Streams < checkpoints || options.Concurrency < 1 {
		return fmt.Errorf("need at least %d streams and a concurrency of 1", checkpoints)
	}
	r := newRig()
	defer r.close()
	proxy, err := launcher.Start(ctx, target.Loopproxy, r.upstream)
	if err != nil {
		return err
	}
	defer proxy.Stop()
	atStart, err := read(ctx, proxy)
	if err != nil {
		return err
	}

	began, readings := time.Now(), []reading{}
	fmt.Fprintf(out, "%8s %6s %s\n", "streams", "time", readingHeader)
	for i := range checkpoints {
		from, to := options.Streams*i/checkpoints, options.Streams*(i+1)/checkpoints
		if err := r.runBatch(ctx, proxy.URL, options, from, to); err != nil {
			return err
		}
		now, err := r.settle(ctx, proxy, atStart)
		if err != nil {
			return fmt.Errorf("after %d streams: %w", to, err)
		}
		readings = append(readings, now)
		fmt.Fprintf(out, "%8d %6s %s\n", to, time.Since(began).Round(time.Second), now)
	}
	if err := flat(readings); err != nil {
		return err
	}
	fmt.Fprintln(out, "No healthy stream was altered, every ending was valid, nothing leaked and memory was flat.")
	return nil
}

func (r *rig) runBatch(ctx context.Context, url string, options Options, from, to int) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(options.Concurrency)
	for n := from; n < to && groupCtx.Err() == nil; n++ {
		group.Go(func() error {
			s := newScenario(options.Seed, n)
			if err := r.run(groupCtx, url, s); err != nil {
				return fmt.Errorf("stream %d of seed %d (%s, %s): %w", n, options.Seed, s.Case, s.name, err)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), ctx.Err())
}
