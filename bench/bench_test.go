package main

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"loopproxy/bench/target"
	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

var chatEnglish = traffic.Case{Dialect: mock.Chat, Language: "en"}

// through returns a route to a new load, by way of a proxy that is passed through wrap.
func through(t *testing.T, wrap func(http.Handler) http.Handler) route {
	l := newLoad(true)
	proxy := httptest.NewServer(wrap(target.NewReverseProxy(&url.URL{Scheme: "http", Host: l.upstream.Listener.Addr().String()})))
	t.Cleanup(l.close)
	t.Cleanup(proxy.Close)
	t.Cleanup(proxy.CloseClientConnections)
	return route{load: l, ctx: t.Context(), target: &target.Target{URL: proxy.URL}, path: chatEnglish.Path()}
}

// editing replaces text in requests and answers.
func editing(from, to string) func(http.Handler) http.Handler {
	edit := func(b []byte) []byte { return bytes.Replace(b, []byte(from), []byte(to), 1) }
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(edit(body)))
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			_, _ = w.Write(edit(answer.Body.Bytes()))
		})
	}
}

func TestAnyChangeToHealthyTrafficFails(t *testing.T) {
	s := newStream(chatEnglish, 100, mock.Say("Done."))
	for _, c := range []struct {
		from, to string
		want     error
	}{
		{"", "", nil},
		{"256000", "256001", errRequestAltered},
		{"Done", "Gone", errAnswerAltered},
		{"[DONE]\n\n", "[DONE]\n\n\n", errAnswerAltered},
		{"data: [DONE]\n\n", "", io.EOF},
	} {
		if err := s.play(through(t, editing(c.from, c.to))); !errors.Is(err, c.want) {
			t.Errorf("%q to %q: got %v, want %v", c.from, c.to, err, c.want)
		}
	}
}

func TestPacedSampleTimesEventsThroughAProxy(t *testing.T) {
	values, err := paced(chatEnglish, 40*time.Millisecond)(through(t, func(h http.Handler) http.Handler { return h }))
	if err != nil || values[1] <= 0 {
		t.Errorf("got %v and %v, want a delay", values, err)
	}
}

func TestRenewedHistoryHasNoTextOfTheLastOne(t *testing.T) {
	v := history{megabytes: 1}.conversation(chatEnglish)
	v.renew()
	v.renew()
	for _, request := range v.turns {
		texts := bytes.Count(request, []byte(`"role":`)) + bytes.Count(request, []byte(`"reasoning_content":`))
		if stamps := bytes.Count(request, []byte("#0000002 ")); stamps != texts {
			t.Errorf("%d of %d texts were renewed", stamps, texts)
		}
	}
}

func TestReportGivesMediansAndRatiosWithinRounds(t *testing.T) {
	var out strings.Builder
	report{
		workload: workload{name: "w", title: "t", figures: []string{"f"}},
		targets:  []string{target.Direct, target.ReverseProxy, target.Loopproxy},
		rows: []row{{"chat en", samples{
			target.Direct:       {{math.NaN()}, {math.NaN()}, {math.NaN()}},
			target.ReverseProxy: {{10}, {400}, {20}},
			target.Loopproxy:    {{30}, {200}, {25}},
		}}},
	}.write(&out)
	const want = "| chat en | – | 20.0 | 30.0 | 1.25 (0.50–3.00) |"
	if !strings.HasSuffix(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("got %s\nwant %s", &out, want)
	}
}
