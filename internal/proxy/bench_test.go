package proxy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
	"loopproxy/internal/mock"
	"loopproxy/internal/observe"
	"loopproxy/internal/proxy"
	"loopproxy/internal/receipt"
)

var benchDialects = []*dialect.Dialect{chat.Dialect, messages.Dialect, responses.Dialect}

// benchProxy is a proxy with default settings in front of an upstream.
func benchProxy(b *testing.B, upstream http.Handler, observers ...receipt.Observer) http.Handler {
	server := httptest.NewServer(upstream)
	b.Cleanup(server.Close)
	cfg := config.Default()
	cfg.Upstream = server.URL
	p, err := proxy.New(cfg, proxy.Options{Observers: observers})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(p.Abort)
	return p
}

// benchRequest has about size bytes of history, half of it the model's words.
func benchRequest(d *dialect.Dialect, language mock.Language, stream bool, size int) []byte {
	items := []any{map[string]any{"role": "user", "content": "Begin."}}
	for n := 0; size > 0; n += 2 {
		said, asked := mock.Prose(language, uint64(n), 2000), mock.Prose(language, uint64(n+1), 2000)
		items = append(items, map[string]any{"role": "assistant", "content": said}, map[string]any{"role": "user", "content": asked})
		size -= len(said) + len(asked)
	}
	key := "messages"
	if d == responses.Dialect {
		key = "input"
	}
	body, _ := json.Marshal(map[string]any{"model": "deepseek-flash", "max_tokens": 256000, "stream": stream, key: items})
	return body
}

func benchStream(b *testing.B, d *dialect.Dialect, steps ...mock.Step) []byte {
	recorder := httptest.NewRecorder()
	mock.New(mock.Sequence(mock.Script(steps...))).ServeHTTP(recorder,
		httptest.NewRequest(http.MethodPost, d.Endpoint, bytes.NewReader(benchRequest(d, mock.English, true, 0))))
	if recorder.Code != http.StatusOK {
		b.Fatal(recorder.Body)
	}
	return recorder.Body.Bytes()
}

func benchPlay(stream []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(stream)
	}
}

// benchClient counts what it is sent.
type benchClient struct {
	*httptest.ResponseRecorder
	bytes int
}

func (c *benchClient) Write(b []byte) (int, error) {
	c.bytes += len(b)
	return len(b), nil
}

func benchCall(b *testing.B, p http.Handler, d *dialect.Dialect, body []byte) int {
	client := &benchClient{ResponseRecorder: httptest.NewRecorder()}
	p.ServeHTTP(client, httptest.NewRequestWithContext(context.Background(), http.MethodPost, d.Endpoint, bytes.NewReader(body)))
	if client.Code != http.StatusOK {
		b.Fatalf("status %d", client.Code)
	}
	return client.bytes
}

// BenchmarkEvent relays or assembles healthy answers of two sizes.
func BenchmarkEvent(b *testing.B) {
	for _, kind := range []string{"stream", "assemble", "call"} {
		for _, d := range benchDialects {
			for _, chars := range []int{20_000, 200_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", kind, d.Name, chars), func(b *testing.B) {
					steps := []mock.Step{mock.Think(mock.Prose(mock.English, 1, chars/2)), mock.Say(mock.Prose(mock.Chinese, 2, chars/2))}
					if kind == "call" {
						steps = []mock.Step{mock.Call("write", fmt.Sprintf(`{"content":%q}`, mock.Prose(mock.English, 1, chars/4)))}
						chars /= 4
					}
					stream := benchStream(b, d, steps...)
					p, body := benchProxy(b, benchPlay(stream)), benchRequest(d, mock.English, kind != "assemble", 0)
					perCall := testing.AllocsPerRun(2, func() { benchCall(b, p, d, body) })
					for b.Loop() {
						if got := benchCall(b, p, d, body); got < chars || kind != "assemble" && got != len(stream) {
							b.Fatalf("got %d bytes of %d", got, len(stream))
						}
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*chars/4), "ns/event")
					b.ReportMetric(perCall/float64(chars/4), "allocs/event")
				})
			}
		}
	}
}

// BenchmarkHistory sends 4 MB to a proxy that has, or has not, seen it.
func BenchmarkHistory(b *testing.B) {
	for name, language := range map[string]mock.Language{"en": mock.English, "zh": mock.Chinese} {
		for _, turn := range []string{"first", "later"} {
			b.Run(name+"/"+turn, func(b *testing.B) {
				body, upstream := benchRequest(chat.Dialect, language, true, 4<<20), benchPlay(benchStream(b, chat.Dialect, mock.Say("Yes.")))
				p := benchProxy(b, upstream)
				for b.Loop() {
					if turn == "first" {
						p = benchProxy(b, upstream)
					}
					benchCall(b, p, chat.Dialect, body)
				}
			})
		}
	}
}

// BenchmarkRetry measures from the upstream's writing a loop until the retry,
// with 1 MB of history, has arrived whole.
func BenchmarkRetry(b *testing.B) {
	for _, d := range benchDialects {
		b.Run(d.Name, func(b *testing.B) {
			loop, answer := benchStream(b, d, mock.Think(strings.Repeat("好的，执行。", 100))), benchStream(b, d, mock.Say("Yes."))
			looped, gaps := make(chan time.Time, 1), make(chan time.Duration, 1)
			p := benchProxy(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				select {
				case at := <-looped:
					gaps <- time.Since(at)
					benchPlay(answer)(w, r)
				default:
					looped <- time.Now()
					benchPlay(loop)(w, r)
				}
			}), observe.New(observe.Options{}))
			body := benchRequest(d, mock.English, true, 1<<20)
			var total time.Duration
			for b.Loop() {
				if benchCall(b, p, d, body); len(gaps) == 0 {
					b.Fatal("no retry was made")
				}
				total += <-gaps
			}
			b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/retry")
		})
	}
}
