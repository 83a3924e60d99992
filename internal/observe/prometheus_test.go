//go:build integration

package observe_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/observe"
	"loopproxy/internal/proxy"
)

const (
	prometheusDir = "../../deploy/prometheus"
	loopUnit      = "好的，执行。"
)

func TestPromtoolAcceptsTheRules(t *testing.T) {
	promtool(t, "", "check", "config", "prometheus.yml")
	promtool(t, "", "check", "rules", "alerts.yml")
	promtool(t, "", "test", "rules", "alerts_test.yml")
}

func TestPrometheusScrapesTheProxy(t *testing.T) {
	t.Parallel()
	origin, observer := startProxy(t)
	server := startPrometheus(t, strings.TrimPrefix(origin, "http://"))
	server.awaitData(`loopproxy_build_info`)

	call(t, origin, chatBody("loop once"))
	server.awaitData(`sum(increase(loopproxy_trips_total{model="other"}[5m])) > 0`)
	server.awaitData(`ALERTS{alertname="LoopproxyTrip", alertstate="firing", model="other"}`)

	sendOneOfEverything(t, origin)
	observer.ReloadFailed(errors.New("unknown key"))
	open := send(t, origin, chatBody("stay open"))
	defer open.Body.Close()
	for _, query := range append(dashboardQueries(t), documentedQueries(t)...) {
		server.awaitData(query)
	}
	server.awaitData(`ALERTS{alertname="LoopproxyAnswerEnded", alertstate="firing"}`)
	promtool(t, get(origin+"/metrics"), "check", "metrics")
}

// startProxy runs the real proxy before a mock that does what the user's first
// message says.
func startProxy(t *testing.T) (origin string, observer *observe.Observer) {
	upstream := httptest.NewServer(mock.New(func(r mock.Request) mock.Reply {
		messages := gjson.GetBytes(r.Body, "messages").Array()
		switch order := messages[0].Get("content").Str; {
		case order == "loop always", order == "loop once" && len(messages) == 1:
			return mock.Script(mock.ThinkForever(loopUnit))
		case order == "stay open":
			return mock.Script(mock.Say("One moment."), mock.Stall())
		case order == "fail":
			return mock.Failure(http.StatusServiceUnavailable, "Service is too busy.")
		default:
			return mock.Script(mock.Think("That is easy."), mock.Say("Done."))
		}
	}))
	t.Cleanup(upstream.Close)

	cfg := config.Default()
	cfg.Upstream = upstream.URL
	cfg.Limits.RequestBytes = 64 << 10
	observer = observe.New(observe.Options{Version: "test", Mode: cfg.Mode})
	handler, err := proxy.New(cfg, proxy.Options{Reporter: observer, Own: observer.Handler()})
	observe.Must(t, err)
	front := httptest.NewServer(handler)
	t.Cleanup(front.Close)
	return front.URL, observer
}

func sendOneOfEverything(t *testing.T, origin string) {
	var steps []string
	for i := range 5 {
		steps = append(steps,
			fmt.Sprintf(`{"role":"assistant","content":"","reasoning_content":"Look.","tool_calls":[{"id":"call_%d","type":"function","function":{"name":"ls","arguments":"{}"}}]}`, i),
			fmt.Sprintf(`{"role":"tool","tool_call_id":"call_%d","content":"a.txt"}`, i))
	}
	looped := `{"role":"assistant","content":"Done.","reasoning_content":"` + strings.Repeat(loopUnit, 1000) + `"}`
	call(t, origin,
		chatBody("loop always"),
		chatBody("fail"),
		chatBody(strings.Repeat("too large ", 7000)),
		chatBody("scrub", looped, `{"role":"user","content":"Go on."}`),
		chatBody("repeat steps", steps...),
		"not JSON")
}

func chatBody(order string, history ...string) string {
	messages := append([]string{`{"role":"user","content":"` + order + `"}`}, history...)
	return `{"model":"a-model-never-seen","stream":true,"messages":[` + strings.Join(messages, ",") + `]}`
}

func send(t *testing.T, origin, body string) *http.Response {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, origin+"/chat/completions", strings.NewReader(body))
	observe.Must(t, err)
	request.Header.Set("Authorization", "Bearer sk-made-up")
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	observe.Must(t, err)
	return response
}

// call sends each body in turn and reads its answer to the end.
func call(t *testing.T, origin string, bodies ...string) {
	for _, body := range bodies {
		response := send(t, origin, body)
		_, err := io.Copy(io.Discard, response.Body)
		response.Body.Close()
		observe.Must(t, err)
	}
}

// dashboardQueries fills in the variables as Grafana would.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	observe.Must(t, json.Unmarshal([]byte(observe.ReadFile(t, "../../deploy/grafana/dashboards/loopproxy.json")), &dashboard))
	variables := strings.NewReplacer("$job", "loopproxy", "$__range", "6h", "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func documentedQueries(t *testing.T) []string {
	block := regexp.MustCompile("(?s)```promql\n(.*?)```").FindStringSubmatch(observe.ReadFile(t, "../../docs/metrics.md"))
	return strings.Split(block[1], "\n\n")
}

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "promtool", args...)
	command.Dir, command.Stdin = prometheusDir, strings.NewReader(stdin)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

type prometheus struct {
	t       *testing.T
	url     string
	logPath string
}

// startPrometheus runs the shipped configuration, sped up and aimed at target.
func startPrometheus(t *testing.T, target string) prometheus {
	dir := t.TempDir()
	edit := strings.NewReplacer("loopproxy:9787", target, "interval: 15s", "interval: 1s")
	for _, name := range []string{"prometheus.yml", "alerts.yml"} {
		text := edit.Replace(observe.ReadFile(t, filepath.Join(prometheusDir, name)))
		observe.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if !strings.Contains(observe.ReadFile(t, filepath.Join(dir, "prometheus.yml")), target) {
		t.Fatal("prometheus.yml does not scrape loopproxy:9787")
	}

	// Prometheus does not tell which port it got for :0.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	observe.Must(t, err)
	address := listener.Addr().String()
	listener.Close()

	log, err := os.Create(filepath.Join(dir, "log"))
	observe.Must(t, err)
	defer log.Close()
	command := exec.CommandContext(t.Context(), "prometheus",
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	command.Dir, command.Stderr = dir, log
	observe.Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return prometheus{t, "http://" + address, log.Name()}
}

// awaitData waits until the query gives a number above zero.
func (p prometheus) awaitData(query string) {
	p.t.Helper()
	var answer string
	for deadline := time.Now().Add(40 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		answer = get(p.url + "/api/v1/query?query=" + url.QueryEscape(query))
		for _, value := range gjson.Get(answer, "data.result.#.value.1").Array() {
			if value.Float() > 0 {
				return
			}
		}
	}
	p.t.Fatalf("no data for %s\n%s\n%s", query, answer, observe.ReadFile(p.t, p.logPath))
}

// get returns the body, or the error's text.
func get(address string) string {
	response, err := http.Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
