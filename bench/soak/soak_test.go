package soak

import (
	"strings"
	"testing"

	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

// With no proxy, the soak must object to just the scenarios that need one.
func TestChecksTellADirectConnectionFromAGuard(t *testing.T) {
	r := newRig()
	defer r.close()
	for n := range 60 {
		s := newScenario(1, n)
		if s.name == "failed request" || s.replies[0].Gzip {
			continue // only a proxy turns a reset into a 502, or unpacks a body
		}
		loops := strings.HasPrefix(s.name, "loops") || s.name == "failed retry"
		if loops {
			s.readLimit = 10_000 // nothing will cut it
		}
		needsProxy := loops || strings.HasPrefix(s.name, "healthy") && s.scrubbed
		if err := r.run(t.Context(), r.upstream.URL, s); (err != nil) != needsProxy {
			t.Errorf("scenario %d (%s): got %v", n, s.name, err)
		}
	}
}

func TestValidateRefusesBrokenStreams(t *testing.T) {
	for _, dialect := range traffic.Dialects {
		c := traffic.Case{Dialect: dialect, Language: "en"}
		render := func(steps ...mock.Step) string { return string(c.Render(c.Request(true, "hi"), mock.Script(steps...))) }
		whole := render(mock.Think("hm"), mock.Say("It works."), traffic.WriteFile("x"))
		if text, err := validate(dialect, []byte(whole)); text != "It works." || err != nil {
			t.Errorf("%s: got %q and %v for a valid stream", dialect, text, err)
		}
		events := strings.SplitAfter(whole, "\n\n")
		for name, stream := range map[string]string{
			"no last event":  strings.Join(events[:len(events)-2], ""),
			"no finish":      strings.Join(events[:len(events)-3], "") + events[len(events)-2],
			"two responses":  whole + whole,
			"another start":  strings.ReplaceAll(events[0], "cafe", "beef") + whole,
			"only reasoning": render(mock.Think("hm")),
			"half a call":    render(mock.Say("ok"), mock.Call("write", `{"a":`)),
			"an error":       render(mock.Say("ok"), mock.ErrorEvent("no")),
		} {
			if _, err := validate(dialect, []byte(stream)); err == nil {
				t.Errorf("%s: a stream with %s was accepted", dialect, name)
			}
		}
	}
}

func TestLeaksAreFound(t *testing.T) {
	start := reading{goroutines: 10, files: 8}
	for now, leaks := range map[reading]bool{
		start:                                  false,
		{goroutines: 13, files: 8}:             true,
		{goroutines: 10, files: 9}:             true,
		{goroutines: 10, files: 8, streams: 1}: true,
		{goroutines: 10, files: 8, panics: 1}:  true,
	} {
		if err := now.leak(start); (err != nil) != leaks {
			t.Errorf("%v: got %v", now, err)
		}
	}
}

func TestGrowthIsToldFromWarmUpAndNoise(t *testing.T) {
	var steady, heap, resident []reading
	for i := range checkpoints {
		level := float64(10*min(i, 4)+5*(i%3)) * mebibyte
		steady = append(steady, reading{heapGoal: level, resident: level})
		heap = append(heap, reading{heapGoal: level + float64(i*mebibyte), resident: level})
		resident = append(resident, reading{heapGoal: level, resident: level + float64(i*mebibyte)})
	}
	if flat(steady) != nil || flat(heap) == nil || flat(resident) == nil {
		t.Errorf("steady: %v; growing heap: %v; growing resident memory: %v", flat(steady), flat(heap), flat(resident))
	}
}
