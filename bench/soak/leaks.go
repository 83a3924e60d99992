package soak

import (
	"context"
	"fmt"
	"slices"
	"time"

	"loopproxy/bench/target"
)

const mebibyte = 1 << 20

// reading is the proxy's state between two batches.
type reading struct {
	trips, goroutines, files, streams, panics float64
	// heapGoal follows the live heap at the last collection, and so ignores garbage.
	heapGoal, resident float64
}

const readingHeader = "  trips goroutines files heap goal  resident"

func (r reading) String() string {
	return fmt.Sprintf("%7.0f %10.0f %5.0f %5.1f MiB %5.1f MiB", r.trips, r.goroutines, r.files, r.heapGoal/mebibyte, r.resident/mebibyte)
}

func read(ctx context.Context, proxy *target.Target) (reading, error) {
	m, err := proxy.Metrics(ctx, "loopproxy_trips_total", "go_goroutines", "process_open_fds", "loopproxy_open_streams",
		"loopproxy_faults_total", "go_memstats_next_gc_bytes", "process_resident_memory_bytes")
	if err != nil {
		return reading{}, err
	}
	return reading{m[0], m[1], m[2], m[3], m[4], m[5], m[6]}, nil
}

// settle waits for the idle proxy to be as it was at the start.
func (r *rig) settle(ctx context.Context, proxy *target.Target, atStart reading) (reading, error) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		r.closeIdleConnections()
		now, err := read(ctx, proxy)
		if err != nil {
			return now, err
		}
		if err := now.leak(atStart); err == nil || time.Now().After(deadline) {
			return now, err
		}
	}
}

func (r reading) leak(atStart reading) error {
	// A scrape counts its own goroutines, of which a few come and go.
	const scrapeGoroutines = 2
	switch {
	case r.panics > 0:
		return fmt.Errorf("the proxy recovered from %v panics", r.panics)
	case r.streams != 0:
		return fmt.Errorf("the idle proxy counts %v open streams", r.streams)
	case r.goroutines > atStart.goroutines+scrapeGoroutines:
		return fmt.Errorf("goroutines leaked: %v at the start, %v now", atStart.goroutines, r.goroutines)
	case r.files > atStart.files:
		return fmt.Errorf("connections leaked: %v open files at the start, %v now", atStart.files, r.files)
	}
	return nil
}

// flat compares the last quarter's lowest reading with the second's: bursts only
// add, so a leak shows in the floor. The first quarter is for pools and caches to fill.
func flat(readings []reading) error {
	const tolerance, jitter = 1.1, 4 * mebibyte
	var heap, resident []float64
	for _, r := range readings {
		heap, resident = append(heap, r.heapGoal), append(resident, r.resident)
	}
	quarter := len(readings) / 4
	for name, values := range map[string][]float64{"the heap": heap, "resident memory": resident} {
		early, late := slices.Min(values[quarter:2*quarter]), slices.Min(values[3*quarter:])
		if late > early*tolerance+jitter {
			return fmt.Errorf("%s grew from %.1f MiB to %.1f MiB", name, early/mebibyte, late/mebibyte)
		}
	}
	return nil
}
