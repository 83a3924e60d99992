package config

import (
	"errors"
	"fmt"
	"strings"
)

// checkTogether refuses values that are each valid but contradict one another.
func (l Loaded) checkTogether() error {
	faults := []error{l.CheckUpstreams(l.Listen)}
	refuse := func(name, complaint, other string) {
		faults = append(faults, l.Fault(name, fmt.Errorf("%s %s (%s)", complaint, other, l.source(other))))
	}
	if l.MetricsListen == l.Listen && !strings.HasSuffix(l.Listen, ":0") {
		refuse("metrics_listen", "must differ from", "listen")
	}
	if l.Limits.TotalRequestBytes < l.Limits.RequestBytes {
		refuse("limits.total_request_bytes", "must not be less than", "limits.request_bytes")
	}
	return errors.Join(faults...)
}

// CheckUpstreams refuses an upstream that is the proxy itself, listening at the address.
func (l Loaded) CheckUpstreams(address string) error {
	circle := fmt.Errorf("is loopproxy's own listen address, %s, so requests would go round in a circle", address)
	var faults []error
	for _, name := range []string{"upstream", "fallback.upstream"} {
		if reaches(l.url(name), address) {
			faults = append(faults, l.Fault(name, circle))
		}
		for i, route := range l.Routes {
			if l.routeSets(i, name) && reaches(route.Config.url(name), address) {
				faults = append(faults, l.routeFault(i, name, circle))
			}
		}
	}
	return errors.Join(faults...)
}

func (c Config) url(name string) string {
	if name == "upstream" {
		return c.Upstream
	}
	return c.Fallback.Upstream
}

// CheckKeys refuses a route that names a variable with no key in it. Only a proxy that serves needs the keys.
func (l Loaded) CheckKeys(getenv func(string) string) error {
	var faults []error
	check := func(i int, name, variable string) {
		if l.routeSets(i, name) && strings.TrimSpace(getenv(variable)) == "" {
			faults = append(faults, l.routeFault(i, name, fmt.Errorf("the variable %s is unset or empty", variable)))
		}
	}
	for i, route := range l.Routes {
		check(i, "key_env", route.KeyEnv)
		check(i, "fallback.key_env", route.Config.Fallback.KeyEnv)
	}
	return errors.Join(faults...)
}

// CheckReplaces refuses a reload that looks like an accident to the file: it has lost all its settings, or it would
// send requests to the default upstream, which it does not name, that went elsewhere before.
func (l Loaded) CheckReplaces(old Loaded) error {
	if l.blank && !old.blank {
		return fmt.Errorf("config file %s: has no settings any more; to go back to the defaults, restart", l.File)
	}
	if _, named := l.sources["upstream"]; named {
		return nil
	}
	if before := old.upstreamLostIn(l); before != "" {
		return l.Fault("upstream", fmt.Errorf("requests that went to %s would go to %s; if that is meant, name it in file %s", before, l.Upstream, l.File))
	}
	return nil
}

// upstreamLostIn returns an upstream of l whose requests may go to the top level's in next, or "".
func (l Loaded) upstreamLostIn(next Loaded) string {
	if l.Upstream != next.Upstream {
		return l.Upstream
	}
	ahead := map[string]bool{}
	for _, route := range l.Routes {
		for _, glob := range route.Models {
			if route.Config.Upstream != next.Upstream && !next.keepsFromTop(glob, ahead) {
				return route.Config.Upstream
			}
			ahead[glob] = true
		}
	}
	return ""
}

// keepsFromTop reports whether a route with an upstream of its own takes all that a glob matches,
// but for what the globs that were ahead of it take.
func (l Loaded) keepsFromTop(glob string, ahead map[string]bool) bool {
	for i, route := range l.Routes {
		for _, other := range route.Models {
			if hasOwn := l.routeSets(i, "upstream"); hasOwn && covers(other, glob) {
				return true
			} else if !hasOwn && !ahead[other] && mayOverlap(other, glob) {
				return false
			}
		}
	}
	return false
}

func (c Config) forModel(model string) Config {
	if i := c.RouteFor(model); i >= 0 {
		return c.Routes[i].Config
	}
	return c
}
