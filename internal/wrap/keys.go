package wrap

import (
	"fmt"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
)

// checkKeysStayHome refuses a run whose settings, cfg, could send a key to another host than the one that it is for.
// The sources are the user's own.
func checkKeysStayHome(w agent.Wiring, own config.Sources, cfg config.Config) error {
	for _, rival := range w.Rivals {
		rival.Claim = agent.Exported // so that an upstream named for this run settles the doubt
		if other, _ := config.Load(settingsFor(rival, own)); !config.SameOrigin(other.Upstream, cfg.Upstream) {
			return fmt.Errorf("%s sets %s, and there is no telling whether the command reads it; export the URL that is meant",
				rival.Source, agent.BaseURLVariable)
		}
	}
	before, _ := config.Load(own) // cfg has the same routes, and is valid
	for i, route := range cfg.Routes[:min(len(cfg.Routes), len(before.Routes))] {
		if route.KeyEnv != "" && !config.SameOrigin(before.Routes[i].Config.Upstream, route.Config.Upstream) {
			return fmt.Errorf("the key in %s is for our own upstream, and %s names another; give that key an upstream of its own in the config", route.KeyEnv, w.Source)
		}
	}
	return nil
}
