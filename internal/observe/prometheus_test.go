//go:build integration

package observe

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
)

const prometheusDir = "../../deploy/prometheus"

func TestPromtoolAcceptsTheRules(t *testing.T) {
	promtool(t, "", "check", "config", "prometheus.yml")
	promtool(t, "", "check", "rules", "alerts.yml")
	promtool(t, "", "test", "rules", "alerts_test.yml")
}

func TestPrometheusHasDataForEveryQuery(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	server := startPrometheus(t, f.server.Listener.Addr().String())
	server.awaitData(`loopproxy_build_info`)

	playEverything(f)
	for _, trip := range everyTrip() {
		trip.Action = receipt.ActionRetried
		f.play(call(receipt.Recovered, receipt.Attempt{Trips: []receipt.Trip{trip}}, answer(provider.Nudge)))
	}
	for _, query := range append(dashboardQueries(t), documentedQueries(t)...) {
		server.awaitData(query)
	}
	for _, fuse := range slices.Concat(thinkingFuses, otherFuses, []string{receipt.FuseLoop}) {
		server.awaitData(`ALERTS{alertname="LoopproxyTrip", alertstate="firing", fuse="` + fuse + `"}`)
	}
	server.awaitData(`ALERTS{alertname="LoopproxyAnswerEnded", alertstate="firing"}`)
	promtool(t, f.get("/metrics"), "check", "metrics")
}

// dashboardQueries fills in the variables as Grafana would.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	must(t, json.Unmarshal([]byte(readFile(t, "../../deploy/grafana/dashboards/loopproxy.json")), &dashboard))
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
	block := regexp.MustCompile("(?s)```promql\n(.*?)```").FindStringSubmatch(readFile(t, metricsPage))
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

type scraper struct {
	t       *testing.T
	url     string
	logPath string
}

// startPrometheus runs the shipped configuration, sped up and aimed at target.
func startPrometheus(t *testing.T, target string) scraper {
	dir := t.TempDir()
	edit := strings.NewReplacer("loopproxy:9787", target, "interval: 15s", "interval: 1s")
	for _, name := range []string{"prometheus.yml", "alerts.yml"} {
		text := edit.Replace(readFile(t, filepath.Join(prometheusDir, name)))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if !strings.Contains(readFile(t, filepath.Join(dir, "prometheus.yml")), target) {
		t.Fatal("prometheus.yml does not scrape loopproxy:9787")
	}

	// Prometheus does not tell which port it got for :0.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	listener.Close()

	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	command := exec.CommandContext(t.Context(), "prometheus",
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	command.Dir, command.Stderr = dir, log
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return scraper{t, "http://" + address, log.Name()}
}

// awaitData waits until the query gives a number above zero.
func (p scraper) awaitData(query string) {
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
	p.t.Fatalf("no data for %s\n%s\n%s", query, answer, readFile(p.t, p.logPath))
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
