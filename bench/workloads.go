package main

import (
	"time"

	"loopproxy/bench/traffic"
)

// workload is one kind of load and the figures that it gives.
type workload struct {
	name, title string
	// figures name the values of a sample, with their units.
	figures []string
	// prepare renders all traffic ahead of the measuring.
	prepare func(c traffic.Case, window time.Duration) sampler
	// fresh gives each sample a new process, since a used one has memory to spare.
	fresh bool
	// peers adds nginx and Caddy, and oneCase keeps to English Chat, unless flags say otherwise.
	peers, oneCase bool
	// rounds, if set, replaces defaultRounds for a slow workload whose figure hardly varies.
	rounds int
}

// sampler measures one target once. It fails if any traffic arrives wrong.
type sampler func(route) ([]float64, error)

const (
	defaultRounds = 3

	kibibyte = 1 << 10
	mebibyte = 1 << 20
)

var (
	rateFigures    = []string{"million events/s", "CPU per event, ns"}
	memoryFigures  = []string{"memory per stream, KiB"}
	historyFigures = []string{"first event on later turns, ms", "first event when first seen, ms"}
)

var workloads = []workload{
	{
		name: "paced", title: "200 streams at 50 events/s", prepare: paced, peers: true,
		figures: []string{"CPU per event, µs", "median delay, µs"},
	},
	{
		name: "unpaced", title: "one stream at full speed", prepare: unpaced(longAnswer), peers: true,
		figures: rateFigures,
	},
	{
		name: "memory", title: "1,000 open streams, 1 KiB requests", prepare: openStreams(1000, kibibyte), peers: true,
		figures: memoryFigures, fresh: true,
	},
	{
		name: "history", title: "4 MB history", prepare: history{megabytes: 4, conversations: 3}.prepare, peers: true,
		figures: historyFigures,
	},
	{
		name: "tools", title: "one tool call at full speed", prepare: unpaced(longCall),
		figures: rateFigures,
	},
	{
		name: "nonstreaming", title: "calls that ask for no stream", prepare: nonStreaming,
		figures: []string{"20,000-character answer, ms", "200,000-character answer, ms"},
	},
	{
		name: "scrub", title: "4 MB history with loops", prepare: history{megabytes: 4, conversations: 3, loops: true}.prepare,
		figures: historyFigures,
	},
	{
		name: "memory-32k", title: "1,000 open streams, 32 KiB requests", prepare: openStreams(1000, 32*kibibyte),
		figures: memoryFigures, fresh: true, oneCase: true,
	},
	{
		name: "history-40mb", title: "40 MB history", prepare: history{megabytes: 40, conversations: 1, peak: true}.prepare,
		figures: append(historyFigures, "peak memory, MiB"), fresh: true, oneCase: true,
	},
	{
		name: "memory-10k", title: manyStreamsTitle(), prepare: openStreams(manyStreams, kibibyte),
		figures: memoryFigures, fresh: true, oneCase: true, rounds: 1,
	},
}

func workloadNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}
