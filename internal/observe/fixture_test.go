package observe

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tmaxmax/go-sse"
)

// fixture is an Observer behind a real listener, with its log in memory.
type fixture struct {
	*Observer
	t      *testing.T
	server *httptest.Server

	logMu  sync.Mutex
	logged bytes.Buffer
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, server: httptest.NewUnstartedServer(nil)}
	logger, _, err := NewLogger(f, "debug", "json")
	must(t, err)
	f.Observer = New(Options{
		Logger: logger, Version: "1.0.0", BaseURL: "http://" + f.server.Listener.Addr().String(),
		Mode: "enforce", AllowedHosts: []string{"Proxy.Example:8443"}, TokenVariable: "PAGE_TOKEN",
	})
	f.started = f.started.Add(-time.Hour)
	f.server.Config.Handler = f.Handler()
	f.server.Start()
	t.Cleanup(func() {
		f.Drain()
		f.server.Close()
	})
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) Write(line []byte) (int, error) {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return f.logged.Write(line)
}

func (f *fixture) logText() string {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return f.logged.String()
}

// open sends a GET with the headers, given as name and value in turn.
func (f *fixture) open(path string, headers ...string) *http.Response {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.server.URL+path, nil)
	must(f.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := f.server.Client().Do(request)
	must(f.t, err)
	return response
}

func (f *fixture) statusCode(path string, headers ...string) int {
	f.t.Helper()
	response := f.open(path, headers...)
	defer response.Body.Close()
	return response.StatusCode
}

func (f *fixture) get(path string, headers ...string) string {
	f.t.Helper()
	response := f.open(path, headers...)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(f.t, err)
	return string(body)
}

// samples returns our metrics' values by series, as /metrics spells them.
func (f *fixture) samples() map[string]float64 {
	f.t.Helper()
	samples := map[string]float64{}
	for line := range strings.Lines(f.get("/metrics")) {
		if series, text, _ := strings.Cut(line, " "); strings.HasPrefix(series, namespace) {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			must(f.t, err)
			samples[series] = value
		}
	}
	return samples
}

// feed yields each status, and its JSON, until the feed closes.
func (f *fixture) feed() iter.Seq2[status, string] {
	return func(yield func(status, string) bool) {
		response := f.open("/loopproxy/events")
		defer response.Body.Close()
		for event, err := range sse.Read(response.Body, nil) {
			must(f.t, err)
			if event.Type == "beat" {
				continue
			}
			var s status
			must(f.t, json.Unmarshal([]byte(event.Data), &s))
			if !yield(s, event.Data) {
				return
			}
		}
	}
}

func (f *fixture) firstStatus() (status, string) {
	f.t.Helper()
	for s, data := range f.feed() {
		return s, data
	}
	f.t.Fatal("the feed sent nothing")
	return status{}, ""
}
