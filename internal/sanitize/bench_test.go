package sanitize_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/mock"
	"loopproxy/internal/sanitize"
)

// agentHistory has steps of 8,000 bytes, half of them the model's words. Every nth loops, if n is not 0.
func agentHistory(b *testing.B, language mock.Language, megabytes, nth int) *dialect.Request {
	prose := func(seed, size int) string {
		return strings.ToValidUTF8(mock.Prose(language, uint64(seed), size)[:size], "")
	}
	items := []string{ask}
	for n := range megabytes * 125 {
		reasoning := prose(3*n, 3000)
		if nth > 0 && n%nth == 0 {
			reasoning = prose(3*n, 1000) + strings.Repeat("Let me make the edit to the config file now. ", 100)
		}
		items = append(items, answer(reasoning, prose(3*n+1, 1000)), `{"role":"tool","content":`+quote(prose(3*n+2, 4000))+`}`)
	}
	return parse(b, chat.Dialect, body(chat.Dialect, items...))
}

// BenchmarkReview reports as output-B the size of the scrubbed items, to set against what is allocated.
func BenchmarkReview(b *testing.B) {
	for _, c := range []struct {
		name           string
		language       mock.Language
		megabytes, nth int
	}{
		{"healthy", mock.English, 4, 0},
		{"chinese", mock.Chinese, 4, 0},
		{"some-loops", mock.English, 4, 10},
		{"all-loops", mock.English, 4, 1},
		{"some-loops", mock.English, 40, 10},
	} {
		request := agentHistory(b, c.language, c.megabytes, c.nth)
		for _, turn := range []string{"first", "later"} {
			b.Run(fmt.Sprintf("%s/%dMB/%s", c.name, c.megabytes, turn), func(b *testing.B) {
				b.ReportAllocs()
				s := sanitize.New(1 << 28)
				review := s.Review(request, defaults)
				for b.Loop() {
					if turn == "first" {
						s = sanitize.New(1 << 28)
					}
					review = s.Review(request, defaults)
				}
				output := 0
				for _, item := range review.Replace {
					output += len(item)
				}
				b.ReportMetric(float64(output), "output-B")
			})
		}
	}
}
