// Package route takes a model's name, and gives the target and the policy that it has.
package route

import (
	"fmt"
	"net/http"
	"os"

	"loopproxy/internal/config"
	"loopproxy/internal/guard"
	"loopproxy/internal/provider"
	"loopproxy/internal/upstream"
)

// Route is where a model's requests go, and how they are guarded.
type Route struct {
	// Number counts from 1 in the routes setting, and is 0 for the default upstream.
	Number int
	config.Config
	Guard  guard.Settings
	Ladder []provider.Remedy
	Target *upstream.Target
	// FallbackTarget is nil unless the fallback is another upstream.
	FallbackTarget *upstream.Target
}

// Table has a configuration's routes.
type Table struct {
	// Default takes the models that no other route does, and all that is not a model's.
	Default *Route
	others  []*Route
}

// NewTable reads the keys that routes name from the environment.
func NewTable(cfg config.Config, transport http.RoundTripper) (*Table, error) {
	top, err := newRoute(cfg, upstream.Options{Transport: transport})
	if err != nil {
		return nil, err
	}
	table := &Table{Default: top}
	for i, r := range cfg.Routes {
		route, err := newRoute(r.Config, upstream.Options{Key: os.Getenv(r.KeyEnv), ForwardKey: r.ForwardKey, Home: top.Target, Transport: transport})
		if err != nil {
			return nil, fmt.Errorf("routes[%d].%w", i, err)
		}
		route.Number, table.others = i+1, append(table.others, route)
	}
	return table, nil
}

func newRoute(cfg config.Config, target upstream.Options) (_ *Route, err error) {
	r := &Route{Config: cfg}
	if r.Guard, err = GuardSettings(cfg); err != nil {
		return nil, err
	}
	target.URL, target.Provider, target.MessagesPrefix = cfg.Upstream, cfg.Provider, cfg.MessagesPrefix
	if r.Target, err = upstream.New(target); err != nil {
		return nil, fmt.Errorf("upstream %w", err)
	}
	for _, name := range cfg.Recovery.Ladder {
		r.Ladder = append(r.Ladder, provider.Remedy(name))
	}
	if r.Ladder == nil {
		r.Ladder = r.Target.Provider.Ladder
	}
	if cfg.Fallback.Upstream == "" {
		return r, nil
	}
	home := target.Home
	if home == nil {
		home = r.Target
	}
	if r.FallbackTarget, err = upstream.New(upstream.Options{
		URL: cfg.Fallback.Upstream, Provider: provider.Auto, MessagesPrefix: config.MessagesPrefixAuto,
		Key: os.Getenv(cfg.Fallback.KeyEnv), Home: home, Transport: target.Transport,
	}); err != nil {
		return nil, fmt.Errorf("fallback.upstream %w", err)
	}
	return r, nil
}

// HasRoutes reports whether a request's model must be known before it can be sent.
func (t *Table) HasRoutes() bool { return len(t.others) > 0 }

// For returns a model's route.
func (t *Table) For(model string) *Route {
	if i := t.Default.RouteFor(model); i >= 0 {
		return t.others[i]
	}
	return t.Default
}
