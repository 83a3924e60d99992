package doctor

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"loopproxy/internal/config"
	"loopproxy/internal/provider"
	"loopproxy/internal/server"
)

// A target is an upstream, and the value and key of the setting that says which kind of host it is.
type target struct{ url, provider, key string }

// upstreams asks each running proxy for its upstream's answer, and each configured upstream for its own.
func (e *exam) upstreams(ctx context.Context) Report {
	var checks []func() Report
	for _, origin := range slices.Sorted(maps.Keys(e.peers)) {
		if e.peers[origin].mode != "" {
			checks = append(checks, func() Report { return behindProxy(ctx, origin) })
		}
	}
	targets := e.targets()
	if len(checks) > 0 && e.cfg.Upstream == config.Default().Upstream {
		targets = targets[1:] // a running proxy may have been given another one
	}
	for _, t := range targets {
		checks = append(checks, func() Report { return t.examine(ctx) })
	}
	reports := make([]Report, len(checks))
	var all sync.WaitGroup
	for i, check := range checks {
		all.Go(func() { reports[i] = check() })
	}
	all.Wait()
	return slices.Concat(reports...)
}

// targets has the top level's first.
func (e *exam) targets() (targets []target) {
	add := func(t target) {
		if t.url != "" && !slices.ContainsFunc(targets, func(seen target) bool { return seen.url == t.url && seen.provider == t.provider }) {
			targets = append(targets, t)
		}
	}
	add(target{e.cfg.Upstream, e.cfg.Provider, "provider"})
	add(target{url: e.cfg.Fallback.Upstream})
	for i, route := range e.cfg.Routes {
		add(target{route.Config.Upstream, route.Config.Provider, fmt.Sprintf("routes[%d].provider", i)})
		add(target{url: route.Config.Fallback.Upstream})
	}
	return targets
}

func behindProxy(ctx context.Context, origin string) Report {
	if _, err := listModels(ctx, origin); err != nil {
		return Report{{Problem, "upstream", fmt.Sprintf("that of the proxy at %s is failing: %v", origin, err), []string{"the proxy's log names it, and says why"}}}
	}
	return Report{{Fine, "upstream", "that of the proxy at " + origin + " answers", nil}}
}

func (t target) examine(ctx context.Context) Report {
	models, err := listModels(ctx, t.url)
	if err != nil {
		return Report{{Problem, "upstream", err.Error(), []string{"check the URL and the network; HTTPS_PROXY, ALL_PROXY and NO_PROXY apply"}}}
	}
	report := Report{{Fine, "upstream", t.url + " answers", nil}}
	if t.key == "" {
		return report
	}
	return append(report, t.fit(t.kind(ctx, models)))
}

// listModels takes a refusal for an answer, because it sends no key.
func listModels(ctx context.Context, base string) ([]byte, error) {
	url := strings.TrimSuffix(base, "/v1") + "/v1/models"
	status, body, err := server.Probe(ctx, url)
	if err == nil && status >= http.StatusInternalServerError {
		err = fmt.Errorf("%s answered %d %s", url, status, http.StatusText(status))
	}
	return body, err
}

// choose returns what a value of the provider setting means for this upstream.
func (t target) choose(name string) *provider.Provider {
	u, _ := config.ParseBaseURL(t.url) // it is a valid setting
	return provider.Choose(name, u)
}

// kind returns the provider that the host is seen to be, or "".
func (t target) kind(ctx context.Context, models []byte) string {
	if byName := t.choose(provider.Auto); !byName.IsGuess() {
		return byName.Name
	}
	// These three name themselves as the owner of every model.
	if owner := gjson.GetBytes(models, "data.0.owned_by").Str; slices.Contains([]string{"vllm", "sglang", "llamacpp"}, owner) {
		return owner
	}
	if _, greeting, _ := server.Probe(ctx, strings.TrimSuffix(t.url, "/v1")+"/"); string(greeting) == "Ollama is running" {
		return "ollama"
	}
	return ""
}

func (t target) fit(kind string) Finding {
	chosen := t.choose(t.provider)
	switch {
	case kind == chosen.Name:
		return Finding{Fine, "provider", kind + " fits " + t.url, nil}
	case kind != "":
		return Finding{Problem, "provider", fmt.Sprintf("%s is %s, but retries are worded for %s", t.url, kind, chosen.Name), []string{"set " + t.key + " to " + kind}}
	case chosen.IsGuess():
		return Finding{Note, "provider", fmt.Sprintf("%s does not say what it is, so retries are %s; if you know, set %s", t.url, chosen.Name, t.key), nil}
	}
	return Finding{Note, "provider", fmt.Sprintf("%s does not say what it is, so %s is taken on trust", t.url, chosen.Name), nil}
}
