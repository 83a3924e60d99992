package steps_test

import (
	"strings"
	"testing"

	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/steps"
)

// BenchmarkReview reviews one long turn: as a replica first meets it, and at a later step.
func BenchmarkReview(b *testing.B) {
	output := strings.Repeat("main.go:120: the retry ran 3 times in 0.25s, and the worker went on with its queue\n", 100)
	for _, c := range []struct {
		name          string
		steps, result int
	}{{"1000-steps", 1000, 200}, {"10000-steps", 10_000, 200}, {"4MB", 500, 8000}} {
		history := times(c.steps, func(i int) step { return shell("cat "+word(i), output[:c.result]) })
		r := request(chat.Dialect, history)
		b.Run(c.name+"/first", func(b *testing.B) {
			for b.Loop() {
				steps.New(16<<20).Review(r, stopAfter)
			}
		})
		b.Run(c.name+"/later", func(b *testing.B) {
			finder := steps.New(16 << 20)
			finder.Review(r, stopAfter)
			for b.Loop() {
				finder.Review(r, stopAfter)
			}
		})
	}
}
