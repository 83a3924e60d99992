package config

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"loopproxy/internal/provider"
)

// WriteRoute prints which route a model takes, where its requests go and with whose key, and the settings that apply.
func (l Loaded) WriteRoute(w io.Writer, model string) error {
	var out strings.Builder
	i, cfg := l.RouteFor(model), l.forModel(model)
	taken := "matches no route, so the top level applies"
	if i >= 0 {
		taken = fmt.Sprintf("takes routes[%d], whose models are %s", i, spell(l.Routes[i].Models))
	}
	upstream, err := url.Parse(cfg.Upstream)
	if err != nil {
		return err
	}
	fmt.Fprintf(&out, "# %q %s.\n", model, taken)
	fmt.Fprintf(&out, "# It goes to %s (provider %s) with %s.\n", cfg.Upstream, provider.Choose(cfg.Provider, upstream).Name, l.describeKey(i))
	values := cfg.Spelled()
	for _, k := range routeKeys {
		if value, ok := values[k.name]; ok {
			fmt.Fprintf(&out, "%s: %s%s\n", k.name, value, l.ownMark(i, k.name))
		}
	}
	_, err = io.WriteString(w, out.String())
	return err
}

func (l Loaded) ownMark(route int, name string) string {
	if route >= 0 && l.routeSets(route, name) {
		return fmt.Sprintf("  # routes[%d]", route)
	}
	return ""
}

func (l Loaded) describeKey(route int) string {
	if route >= 0 && l.Routes[route].KeyEnv != "" {
		return "the key in " + l.Routes[route].KeyEnv
	}
	if route < 0 || l.Routes[route].ForwardKey || SameOrigin(l.Upstream, l.Routes[route].Config.Upstream) {
		return "the client's key"
	}
	return "no key; key_env or forward_key would give it one"
}

// Upstreams says where each kind of request goes, in the order in which routes are tried.
func (c Config) Upstreams() []string {
	var lines []string
	add := func(models string, cfg Config) {
		line := models + " -> " + cfg.Upstream
		if cfg.Fallback.Upstream != "" {
			line += ", fallback " + cfg.Fallback.Upstream
		}
		lines = append(lines, line)
	}
	for _, route := range c.Routes {
		add(strings.Join(route.Models, ","), route.Config)
	}
	add("*", c)
	return lines
}
