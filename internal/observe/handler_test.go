package observe

import (
	"io/fs"
	"net/http"
	"strings"
	"testing"
)

func TestWhoMayReadWhat(t *testing.T) {
	const browser = "Mozilla/5.0"
	f := newFixture(t)
	for name, c := range map[string]struct {
		headers       []string
		metrics, page bool
	}{
		"program on loopback":      {nil, true, true},
		"Prometheus by Service":    {[]string{"Host", "loopproxy.agents.svc:9787", "User-Agent", "Prometheus/2.42.0"}, true, false},
		"Node's fetch by name":     {[]string{"Host", "loopproxy:9787", "Accept-Language", "*", "Sec-Fetch-Mode", "cors"}, true, false},
		"browser on localhost":     {[]string{"Host", "localhost:8787", "User-Agent", browser}, true, true},
		"browser by IPv6":          {[]string{"Host", "[::1]:8787", "User-Agent", browser}, true, true},
		"browser by LAN address":   {[]string{"Host", "192.168.1.5", "User-Agent", browser}, true, true},
		"browser by allowed name":  {[]string{"Host", "proxy.EXAMPLE.", "User-Agent", browser}, true, true},
		"our own page":             {[]string{"Origin", f.server.URL}, true, true},
		"link from another site":   {[]string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, true, true},
		"another site":             {[]string{"Origin", "https://other.test"}, false, false},
		"another port":             {[]string{"Origin", "http://127.0.0.1:1"}, false, false},
		"sandboxed frame":          {[]string{"Origin", "null"}, false, false},
		"script tag on other site": {[]string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "script"}, false, false},
		"rebound name":             {[]string{"Host", "other.test:8787", "User-Agent", browser}, false, false},
		"rebound, own Origin":      {[]string{"Host", "other.test", "Origin", "http://other.test"}, false, false},
		"rebound, headers changed": {[]string{"Host", "other.test", "User-Agent", "curl", "Accept-Language", ""}, false, false},
		"name that starts as ours": {[]string{"Host", "localhost.other.test", "User-Agent", browser}, false, false},
	} {
		for path, allowed := range map[string]bool{
			"/metrics": c.metrics, "/healthz": c.metrics, "/readyz": c.metrics,
			"/": c.page, "/loopproxy/": c.page, "/loopproxy/events": c.page,
		} {
			want := map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[allowed]
			if got := f.statusCode(path, c.headers...); got != want {
				t.Errorf("%s: %s gave %d, want %d", name, path, got, want)
			}
		}
	}
}

func TestAReloadChangesTheAllowedHosts(t *testing.T) {
	f := newFixture(t)
	f.Reloaded("enforce", []string{"new.example"})
	if got := f.statusCode("/loopproxy/", "Host", "new.example"); got != http.StatusOK {
		t.Errorf("the new name gave %d", got)
	}
	if got := f.get("/loopproxy/", "Host", "proxy.example"); !strings.Contains(got, "allowed_hosts") {
		t.Errorf("the old name gave %q", got)
	}
}

func TestDrainFailsReadinessButNotHealth(t *testing.T) {
	f := newFixture(t)
	f.Drain()
	for path, want := range map[string]int{"/healthz": 200, "/metrics": 200, "/readyz": 503, "/loopproxy/events": 503} {
		if got := f.statusCode(path); got != want {
			t.Errorf("%s gave %d, want %d", path, got, want)
		}
	}
}

func TestTheFaviconIsOurs(t *testing.T) {
	f := newFixture(t)
	if got := f.get("/favicon.ico"); got != f.get(pagePath+"icon.svg") {
		t.Errorf("got %q", got)
	}
	if got := f.statusCode("/apple-touch-icon.png"); got != http.StatusNotFound {
		t.Errorf("an icon that we lack gave %d", got)
	}
}

func TestEveryFileOfThePageIsServedUnderThePolicy(t *testing.T) {
	f := newFixture(t)
	files, err := fs.ReadDir(pageFiles, "page")
	must(t, err)
	for _, file := range files {
		path := map[string]string{"root.html": "/", "index.html": "/loopproxy"}[file.Name()]
		if path == "" {
			path = pagePath + file.Name()
		}
		want, err := pageFiles.ReadFile("page/" + file.Name())
		must(t, err)
		if f.get(path) != string(want) {
			t.Errorf("%s is not %s", path, file.Name())
		}
		response := f.open(path)
		response.Body.Close()
		if policy := response.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
}
