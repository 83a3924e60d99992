package detect

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

type workload struct {
	name string
	text []byte
}

// workloads are healthy text, looping text, and the worst cases.
func workloads(b *testing.B, size int) []workload {
	fill := func(unit string) []byte { return repeat(unit, size/len(unit)) }
	pool := func(pieces string) []byte { return shuffled(bytes.Split([]byte(pieces), []byte("/")), size) }
	// A Fibonacci word keeps changing its period, so each fragment starts a search for the onset.
	fibonacci, previous := []byte("a. b. "), []byte("a. ")
	for len(fibonacci) < size {
		fibonacci, previous = slices.Concat(fibonacci, previous), fibonacci
	}
	return []workload{
		{"english", english(b, size)},
		{"chinese", chinese(b, size)},
		{"looping", fill("Let me open the file. ")},
		{"looping-shuffled", shuffled(slices.Collect(bytes.Lines(load(b, "loops", "reasoning/shuffled").text))[2:], size)},
		{"looping-zh", fill("好的，执行。")},
		{"worst-one-byte", fill("a")},
		{"worst-tiny-fragments", pool("a\n/b\n/1\n/2\n")},
		{"worst-tags", fill("a>")},
		{"worst-fibonacci", fibonacci[:size]},
		{"worst-many-loops", fill(string(repeat("Go. ", 100)) + "Stop. ")},
	}
}

// BenchmarkWrite feeds deltas of four characters. Every rule is computed but none may trip,
// as a tripped detector would skip the rest.
func BenchmarkWrite(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		for _, w := range workloads(b, megabytes<<20) {
			b.Run(fmt.Sprintf("%s/%dMB", w.name, megabytes), func(b *testing.B) { benchmarkDeltas(b, allOff(), w.text) })
		}
	}
}

func BenchmarkWriteStrict(b *testing.B) {
	benchmarkDeltas(b, Options{UnitRepeats: 8}, english(b, 1<<20))
}

func benchmarkDeltas(b *testing.B, opts Options, text []byte) {
	var sizes []uint8
	for delta := range slices.Chunk([]rune(string(text)), 4) {
		sizes = append(sizes, uint8(len(string(delta))))
	}
	d := New(Reasoning, opts)
	d.Write(text)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		d.Reset()
		rest := text
		for _, size := range sizes {
			d.Write(rest[:size])
			rest = rest[size:]
		}
	}
	if d.Verdict().State == Loop {
		b.Fatal("the detector tripped, so it did not read the whole text")
	}
}

func BenchmarkFind(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		for _, w := range workloads(b, megabytes<<20) {
			b.Run(fmt.Sprintf("%s/%dMB", w.name, megabytes), func(b *testing.B) { benchmarkFind(b, w.text, len(w.text)) })
		}
	}
}

// BenchmarkFindHistory scans 2 MB of healthy history, as the first request of a conversation does.
func BenchmarkFindHistory(b *testing.B) {
	for _, w := range []workload{{"english", english(b, 2<<20)}, {"chinese", chinese(b, 2<<20)}} {
		for _, piece := range []int{100, 2_000, 20_000} {
			b.Run(fmt.Sprintf("%s/%dB", w.name, piece), func(b *testing.B) { benchmarkFind(b, w.text, piece) })
		}
	}
}

func benchmarkFind(b *testing.B, text []byte, piece int) {
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		for part := range slices.Chunk(text, piece) {
			Find(Reasoning, part, Options{})
		}
	}
}

// BenchmarkState reports the live heap of one detector.
func BenchmarkState(b *testing.B) {
	for _, w := range []workload{{"2000-english", english(b, 2000)}, {"2000-chinese", chinese(b, 6000)}, {"1MB", english(b, 1<<20)}} {
		b.Run(w.name, func(b *testing.B) {
			var detectors [100]*Detector
			for b.Loop() {
				clear(detectors[:])
				before := liveHeap()
				for i := range detectors {
					detectors[i] = New(Reasoning, Options{})
					detectors[i].Write(w.text)
				}
				b.ReportMetric((liveHeap()-before)/float64(len(detectors))/1024, "KiB")
			}
			runtime.KeepAlive(&detectors)
		})
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestStateIsBounded(t *testing.T) {
	d := New(Reasoning, allOff())
	d.Write(slices.Concat(english(t, 1<<20), []byte(numbered("%d\n", 100_000))))
	r := &d.reader
	if cap(r.window) > 2*maxWindow || len(r.sightings.recent)+len(r.sightings.older) > 2*generation || cap(r.fragment.words) > 2*maxFragment {
		t.Errorf("a window of %d bytes, %d sightings", cap(r.window), len(r.sightings.recent)+len(r.sightings.older))
	}
}

func TestWriteDoesNotAllocateOnceGrown(t *testing.T) {
	text := slices.Concat(english(t, 3*maxWindow), chinese(t, 20_000), repeat("Go. </think>", 500))
	d := New(Reasoning, allOff())
	if n := testing.AllocsPerRun(1, func() {
		for delta := range slices.Chunk(text, 7) {
			d.Write(delta)
		}
	}); n > 10 { // a map may still regrow, as its hashing is random
		t.Errorf("%v allocations", n)
	}
}
