package proxy_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/observe"
	"loopproxy/internal/proxy"
	"loopproxy/internal/receipt"
)

// observed starts a rig with the real observer. Read its log only once the rig has settled.
func (s style) observed(t *testing.T, replies ...mock.Reply) (*rig, *bytes.Buffer) {
	var log bytes.Buffer
	logger, _, err := observe.NewLogger(&log, "debug", "json")
	observer := observe.New(observe.Options{Logger: must(logger, err), Mode: config.ModeEnforce})
	return s.startWith(t, setup{options: proxy.Options{Observers: []receipt.Observer{observer}, Own: observer.Handler()}}, replies...), &log
}

func (r *rig) metrics() string {
	r.settle()
	return r.fetch(http.MethodGet, "/metrics", "").body
}

// sum adds up the series that are named by a metric and, after spaces, some of their labels.
func sum(metrics, series string) (total float64) {
	name, labels, _ := strings.Cut(series, " ")
	for line := range strings.Lines(metrics) {
		matches := strings.HasPrefix(line, "loopproxy_"+name+"{") || strings.HasPrefix(line, "loopproxy_"+name+" ")
		for label := range strings.FieldsSeq(labels) {
			matches = matches && strings.Contains(line, label)
		}
		if matches {
			total += must(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64))
		}
	}
	return total
}

func TestMetricsAndLogTellWhatHappened(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		const session = "0f8fad5b-d9cb-469f-a165-70867728950e"
		retry := goodCall
		retry.Usage = mock.Usage{Input: 1000, Cached: 600, Output: 30}
		r, log := s.observed(t, thinkingLoop, textLoop, retry)
		r.ask(s.request(append(s.loopedHistory(), s.turn(5, sameStep)...)...), "X-Deepseek-Harness-Session-Id", session).ranGoodCall(t)
		metrics := r.metrics()
		for series, want := range map[string]float64{
			"requests_total": 1, `requests_total code="200" dialect="` + s.name + `"`: 1,
			"trips_total": 2, `trips_total fuse="degenerate-loop" channel="text" model="deepseek-flash" action="retried"`: 1,
			"recoveries_total": 2, `recoveries_total level="1" outcome="looped"`: 1, `recoveries_total level="2" outcome="recovered"`: 1,
			"history_scrubs_total": 1, "step_loops_total": 1, "first_event_seconds_count": 1,
			`tokens_total type="input"`: 1000, `tokens_total type="output"`: 30,
			"open_streams": 0, "unguarded_total": 0, "upstream_errors_total": 0, "faults_total": 0,
		} {
			equal(t, series, sum(metrics, series), want)
		}
		for _, series := range []string{"estimated_tokens_spent_total", "estimated_tokens_saved_total", "dropped_characters_total"} {
			require(t, sum(metrics, series) > 0, "%s is zero", series)
		}
		equal(t, "lines about trips", strings.Count(log.String(), `"msg":"trip"`), 2)
		contains(t, "log", log.String(), session, `"model":"deepseek-flash"`, `"rule":"`, `"position":`)
	})
}

func TestKeysAndTextAreNeverReported(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		const secret = "sk-SECRET"
		loop := fast(mock.Think(secret+" "+earlyThought), mock.ThinkForever(secret+" again. "))
		r, log := s.observed(t, loop)
		r.withFallback(mock.Failure(http.StatusUnauthorized, secret))
		r.configure(func(c *config.Config) { c.Ending = config.EndingError })
		body := set(s.request(user(secret)), "model", quote(secret))
		send := func(body string, header ...string) *reply {
			return r.fetch(http.MethodPost, "/"+secret+s.path+"?key="+secret, body, append(header, "X-Api-Key", secret, "Session-Id", secret)...)
		}
		ours := send(body).answer().failure + send(body, modeHeader, secret).body
		for _, second := range []mock.Reply{mock.Failure(http.StatusBadRequest, secret), fast(mock.ErrorFrame(secret)), fast(mock.Raw("data: " + secret + "\n\n")), {BeforeHeaders: mock.Reset()}} {
			r.upstream.script(loop, second)
			if got := send(body); second.Status != 0 { // the others reach the client as the upstream's own
				ours += got.answer().failure
			}
		}
		ours += send(body).body // the upstream still resets
		send("{" + secret)

		babbler := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, err := http.NewResponseController(w).Hijack()
			fmt.Fprint(must(conn, err), "HTTP/1.1 200 OK\r\n"+secret+"\r\n\r\n")
			conn.Close()
		}))
		defer babbler.Close()
		ours += r.configure(func(c *config.Config) { c.Upstream = babbler.URL }).post(body).body

		contains(t, "our errors", ours, "degenerate-loop", "400", "no response")
		for name, text := range map[string]string{"our errors": ours, "metrics": r.metrics()} {
			lacks(t, name, text, "SECRET", clientKey, fallbackKey, earlyThought[:30])
		}
		r.settle()
		lacks(t, "log", log.String(), "SECRET", clientKey, fallbackKey, earlyThought[:30])
	})
}

func TestAPanickingReporterBreaksNothing(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		broken := &recorder{then: func(kind string) { panic(kind) }}
		r := s.startWith(t, setup{options: proxy.Options{Observers: []receipt.Observer{broken}}}, thinkingLoop, goodCall)
		r.ask(s.request(append(s.loopedHistory(), s.turn(5, sameStep)...)...)).ranGoodCall(t)
		r.reported("outcome", "recovered") // the next observer is still told
		contains(t, "faults", strings.Join(r.recorder.of("fault"), " "), "report string")

		r.upstream.script(thinkingLoop, mock.Failure(http.StatusServiceUnavailable, "busy"))
		r.post(s.request()).failed("a retry that gets a 503")
		r.upstream.Lenient = true
		equal(t, "status of an unguarded call", r.post("hello").status, http.StatusServiceUnavailable)
		r.post(s.request(), modeHeader, "maybe").ownError(http.StatusBadRequest)
	})
}

func TestTheUpstreamIsCancelledAheadOfAnyReport(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r, cancelled := s.start(t, thinkingLoop).configure(noRetries), make(chan struct{})
		r.recorder.then = func(kind string) {
			if kind == "trip" {
				<-cancelled
			}
		}
		wait, _ := r.begin(s.request())
		func() {
			defer close(cancelled)
			r.outcome(r.sent(1))
		}()
		wait().answer().explanation(t)
	})
}
