package wrap

import (
	"slices"
	"strings"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
	"loopproxy/internal/provider"
)

const ownSource = "loopproxy run"

// settingsFor adds to the user's sources the ports of a run, and the upstream that the command would have called.
func settingsFor(w agent.Wiring, sources config.Sources) config.Sources {
	// Several commands may run at once, and beside a server that has the configured ports.
	sources.Flags = slices.Concat([]config.Setting{
		{Key: "listen", Value: "127.0.0.1:0", Source: ownSource},
		{Key: "metrics_listen", Source: ownSource},
	}, sources.Flags)
	before, _ := config.Load(sources) // the caller loads again, and reports any fault
	upstream := []config.Setting{{Key: "upstream", Value: w.Origin(), Source: w.Source}}
	switch w.Claim {
	case agent.Firm:
		sources.Flags = slices.Concat(upstream, sources.Flags)
	case agent.Exported:
		sources.Inherited = upstream
	case agent.Unset:
	}
	after, _ := config.Load(sources)
	if before.Upstream != config.Default().Upstream && !strings.HasPrefix(before.Upstream+"/", after.Upstream+"/") {
		// What the file says of its own upstream is not true of this one.
		sources.Inherited = append(sources.Inherited,
			config.Setting{Key: "provider", Value: provider.Auto, Source: ownSource},
			config.Setting{Key: "messages_prefix", Value: config.MessagesPrefixAuto, Source: ownSource})
	}
	return sources
}
