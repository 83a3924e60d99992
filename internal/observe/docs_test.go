package observe

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const metricsPage = "../../docs/metrics.md"

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// matches returns the sorted, distinct matches of a pattern, or of its last group.
func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[len(match)-1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestDocsListEveryMetricAndLabelValue(t *testing.T) {
	page := readFile(t, metricsPage)
	families, err := New(Options{}).metrics.registry.Gather()
	must(t, err)

	var rows []string
	for _, family := range families {
		if !strings.HasPrefix(family.GetName(), namespace) {
			continue
		}
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, " `"+label.GetName()+"`")
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s |%s |", family.GetName(), strings.ToLower(family.GetType().String()), strings.Join(labels, ",")))
		if n := len(family.GetMetric()); family.GetName() == "loopproxy_trips_total" && !strings.Contains(page, fmt.Sprintf("has %d series", n)) {
			t.Errorf("the page does not say that trips have %d series", n)
		}
	}
	slices.Sort(rows)
	if documented := matches("(?m)^\\| `loopproxy_\\w+` \\| [a-z]+ \\|[^|]*\\|", page); !slices.Equal(documented, rows) {
		t.Errorf("the page has\n%s\nwant\n%s", strings.Join(documented, "\n"), strings.Join(rows, "\n"))
	}

	series := strings.Join(slices.Collect(maps.Keys(newFixture(t).samples())), "\n")
	for _, pair := range matches(`\w+="[^"]+"`, series) {
		label, value, _ := strings.Cut(strings.ReplaceAll(pair, `"`, "`"), "=")
		free := label == "le" || strings.HasSuffix(label, "version")
		if !free && len(matches("(?m)^\\| `"+label+"` .*"+regexp.QuoteMeta(value), page)) == 0 {
			t.Errorf("the page lacks %s", pair)
		}
	}
}

func TestDocsListEveryLogLine(t *testing.T) {
	page := readFile(t, metricsPage)
	f := newFixture(t)
	playEverything(f)

	for text := range strings.Lines(f.logText()) {
		var line map[string]any
		must(t, json.Unmarshal([]byte(text), &line))
		if line["msg"] == "request" {
			line["level"] = "info" // its row says when it is debug
		}
		row := strings.Join(matches(fmt.Sprintf("(?m)^\\| `%s` \\| %s \\|.*", line["msg"], line["level"]), page), "")
		for field := range line {
			if !slices.Contains([]string{"time", "level", "msg", "id", "client_id", "resumes"}, field) && !strings.Contains(row, "`"+field+"`") {
				t.Errorf("the page lacks %s of %s", field, text)
			}
		}
	}
}

func TestAlertsAreDocumentedTestedAndUseRealMetrics(t *testing.T) {
	alerts := readFile(t, "../../deploy/prometheus/alerts.yml")
	defined := matches(`alert: (\w+)`, alerts)
	for _, path := range []string{metricsPage, "../../deploy/prometheus/alerts_test.yml"} {
		if got := matches(`Loopproxy[A-Z]\w+`, readFile(t, path)); !slices.Equal(got, defined) {
			t.Errorf("%s has %q, want %q", path, got, defined)
		}
	}

	exposed := newFixture(t).get("/metrics")
	for _, name := range matches(`loopproxy_\w+|\w+="\w+"`, alerts) {
		if !strings.Contains(exposed, name) {
			t.Errorf("an alert uses %s, which /metrics does not have", name)
		}
	}
}
