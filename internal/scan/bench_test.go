package scan

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/detect"
	"loopproxy/internal/mock"
)

// BenchmarkRun scans the same healthy answers in each format, at two sizes. MB/s counts the answers' bytes,
// not the file's, so the formats can be compared with each other and each size with the next.
func BenchmarkRun(b *testing.B) {
	answer := mock.Prose(mock.English, 1, 8000) + mock.Prose(mock.Chinese, 1, 4000)
	for _, answers := range []int{5, 50} {
		text := mock.Prose(mock.English, 1, answers*8000) + mock.Prose(mock.Chinese, 1, answers*4000)
		for _, format := range []struct{ name, input string }{
			{"text", text},
			{"jsonl", strings.Repeat(record(1, "text", answer), answers)},
			{"sse", strings.Repeat(captured("/chat/completions", mock.Say(answer)), answers)},
			{"dsh", strings.Repeat(inFrames(chunkedStep(answer)), answers)},
		} {
			b.Run(fmt.Sprintf("%s/%d", format.name, answers), func(b *testing.B) {
				b.SetBytes(int64(len(answer) * answers))
				for b.Loop() {
					opts := options(format.input, io.Discard, io.Discard)
					opts.Channel = detect.Text
					if totals := check(Run(b.Context(), []string{Stdin}, opts)); totals.Chars != answers*12_000 || totals.Cuts+totals.Faults > 0 {
						b.Fatalf("%+v", totals)
					}
				}
			})
		}
	}
}

// chunkedStep logs the text as DSH does: deltas of four characters, in runs of ten.
func chunkedStep(text string) string {
	var log strings.Builder
	log.WriteString(`{"type":"step/start","seq":1,"data":{}}` + "\n")
	for run := range slices.Chunk([]rune(text), 40) {
		var texts []string
		for delta := range slices.Chunk(run, 4) {
			texts = append(texts, string(delta))
		}
		log.WriteString(jsonLine(map[string]any{
			"type": "text-chunks", "seq0": 2, "data": map[string]any{"turn": 1, "step": 1, "index": 0, "texts": texts},
		}))
	}
	return log.String()
}

// BenchmarkSessions scans a recorded session repeated to two sizes, and one turn at two lengths. MB/s counts the file's bytes.
func BenchmarkSessions(b *testing.B) {
	for _, scale := range []int{1, 10} {
		for name, input := range map[string]string{
			"dsh":         strings.Repeat(recorded("dsh", "repeated-steps"), 100*scale),
			"claude-code": strings.Repeat(recorded("claude-code", "repeated-steps"), 100*scale),
			"codex":       strings.Repeat(recorded("codex", "repeated-steps"), 100*scale),
			"messages":    conversationOf(strings.Repeat(chatStep, 1000*scale)),
		} {
			b.Run(fmt.Sprintf("%s/%d", name, scale), func(b *testing.B) {
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					if totals := check(Run(b.Context(), []string{Stdin}, options(input, io.Discard, io.Discard))); totals.Stuck == 0 || totals.Faults > 0 {
						b.Fatalf("%+v", totals)
					}
				}
			})
		}
	}
}
