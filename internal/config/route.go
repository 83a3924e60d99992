package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	routesKey = "routes"
	maxRoutes = 1000
)

// A Route gives some models an upstream, a key or a policy of their own.
type Route struct {
	// Models are globs; see RouteFor.
	Models []string
	// KeyEnv names the environment variable whose value is sent in place of the client's key.
	KeyEnv string
	// ForwardKey lets the client's credentials go to another origin than the top level's.
	ForwardKey bool
	// Config is all that applies to the route's requests. Its Routes are nil.
	Config Config
}

// routeKeys are what a route may set.
var routeKeys = append(keySet{
	{"models", list{modelGlob, func(r rune) bool { return r == ',' }}},
	{"key_env", parser(variableName)},
	{"forward_key", parser(boolean)},
}, slices.DeleteFunc(slices.Clone(keys), func(k key) bool {
	section, _, _ := strings.Cut(k.name, ".")
	return !slices.Contains([]string{
		"upstream", "provider", "messages_prefix", "preset", "mode", "allow_override", "ending", "sensitivity",
		"guard_non_streaming", "fuses", "disabled_rules", "hold", "recovery", "fallback", "steps", "sanitize",
	}, section)
})...)

func routePrefix(i int) string { return fmt.Sprintf("%s[%d].", routesKey, i) }

// RouteFor returns the index of the first route that takes the model, or -1.
// Letter case is ignored, and * also matches a slash.
func (c Config) RouteFor(model string) int {
	name := foldModel(strings.TrimSpace(model))
	return slices.IndexFunc(c.Routes, func(r Route) bool {
		return slices.ContainsFunc(r.Models, func(glob string) bool { return matches(glob, name) })
	})
}

// SecretVariables names every variable that a key_env or token_env points to, each once.
func (c Config) SecretVariables() []string {
	names := []string{c.Fallback.KeyEnv, c.Status.TokenEnv}
	for _, route := range c.Routes {
		names = append(names, route.KeyEnv, route.Config.Fallback.KeyEnv)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (l *Loaded) addRoutes(top choices, routes [][]setting) error {
	var faults []error
	for i, settings := range routes {
		own, err := parseAll(routeKeys, routePrefix(i), settings)
		route := Route{Config: inherit(top, own).config()}
		route.Models, _ = own["models"].value.([]string)
		route.KeyEnv, _ = own["key_env"].value.(string)
		route.ForwardKey, _ = own["forward_key"].value.(bool)
		sources := own.sources()
		maps.DeleteFunc(sources, func(name, _ string) bool { return !own.has(name) })
		l.Routes, l.routeSources = append(l.Routes, route), append(l.routeSources, sources)
		if err == nil && len(route.Models) == 0 {
			err = l.routeFault(i, "models", errors.New(`must name a model, as in [qwen*], or ["*"] for all`))
		}
		if route.ForwardKey && route.KeyEnv != "" {
			err = errors.Join(err, l.routeFault(i, "forward_key", errors.New("contradicts key_env: send the client's key or the route's, not both")))
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

// inherit lays a route's choices over the top level's, less those that were made for another host.
func inherit(top, own choices) choices {
	all := maps.Clone(top)
	if own.has("upstream") {
		for _, name := range []string{"provider", "messages_prefix", "fallback.model", "fallback.upstream"} {
			delete(all, name)
		}
	}
	if own.has("upstream") || own.has("fallback.upstream") {
		all["fallback.key_env"] = choice{value: ""}
	}
	maps.Copy(all, own)
	return all
}

func (c choices) has(name string) bool {
	_, ok := c[name]
	return ok
}

func (l Loaded) routeSets(i int, name string) bool { return l.routeSources[i][name] != "" }

func (l Loaded) routeFault(i int, name string, err error) error {
	return fault(routePrefix(i)+name, "file "+l.File, err)
}

// shadowedModels has a note for each glob whose models an earlier route takes.
func (l Loaded) shadowedModels() []string {
	var notes []string
	for i, route := range l.Routes {
		for _, glob := range route.Models {
			if first := l.RouteFor(glob); first < i {
				notes = append(notes, fmt.Sprintf("%smodels: %q is taken by routes[%d], since the first match wins", routePrefix(i), glob, first))
			}
		}
	}
	return notes
}
