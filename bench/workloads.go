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
	// peers adds nginx, and oneCase keeps to English Chat, unless flags say otherwise.
	peers, oneCase bool
	// plain leaves out TLS and HTTP/2, and alone all targets but loopproxy.
	plain, alone bool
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
	pacedFigures   = []string{"CPU per event, µs", "median delay, µs", "99th percentile of delay, µs"}
	rateFigures    = []string{"million events/s", "CPU per event, ns"}
	memoryFigures  = []string{"memory per stream, KiB"}
	historyFigures = []string{"first event on later turns, ms", "first event when first seen, ms"}
)

var workloads = []workload{
	{name: "paced", title: "200 streams at 50 events/s", prepare: paced, figures: pacedFigures, peers: true},
	{name: "paced-plain", title: "the same without TLS", prepare: paced, figures: pacedFigures, peers: true, plain: true, oneCase: true},
	{name: "unpaced", title: "one stream at full speed", prepare: unpaced(longAnswer), figures: rateFigures, peers: true},
	{name: "tools", title: "one tool call at full speed", prepare: unpaced(longCall), figures: rateFigures},
	{
		name: "memory", title: "1,000 open streams, 1 MB histories", prepare: openStreams(1000, 1e6),
		figures: memoryFigures, peers: true, fresh: true, oneCase: true,
	},
	{
		name: "memory-10k", title: manyStreamsTitle(), prepare: openStreams(manyStreams, 0),
		figures: memoryFigures, fresh: true, oneCase: true, rounds: 1,
	},
	{name: "history", title: "4 MB history", prepare: history{megabytes: 4, conversations: 3}.prepare, figures: historyFigures, peers: true},
	{
		name: "scrub", title: "4 MB history with loops", prepare: history{megabytes: 4, conversations: 3, loops: true}.prepare,
		figures: historyFigures,
	},
	{
		name: "history-40mb", title: "40 MB history", prepare: history{megabytes: 40, conversations: 1, peak: true}.prepare,
		figures: append(historyFigures, "peak memory, MiB"), fresh: true, oneCase: true,
	},
	{
		name: "nonstreaming", title: "calls that ask for no stream", prepare: nonStreaming,
		figures: []string{"20,000-character answer, ms", "200,000-character answer, ms"},
	},
	{
		name: "retry", title: "from a loop's first byte until the retry has arrived", prepare: retries, alone: true,
		figures: []string{"1 MB history, ms", "10 MB history, ms"},
	},
	{
		name: "scan", title: "scan of captured streams", prepare: scans, alone: true,
		figures: []string{"100,000 characters, MB/s", "1,000,000 characters, MB/s"},
	},
}

func workloadNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}
