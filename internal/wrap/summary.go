package wrap

import (
	"fmt"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
	"loopproxy/internal/observe"
	"loopproxy/internal/terminal"
)

// summary is the line that ends a run.
func summary(t observe.Totals, mode string, a agent.Agent) string {
	const none = "no request came through. If the command did call the model, "
	requests := fmt.Sprintf("%s: %d guarded", terminal.Count(t.Requests, "model request"), t.Guarded)
	failed := t.Failed + t.Ended
	switch {
	case t.Requests == 0 && a.Name == "":
		return none + "it did not use " + agent.BaseURLVariable + ", and needs a base URL setting of its own; see `loopproxy doctor`."
	case t.Requests == 0:
		return none + "it chose another provider than the one that it started with, used a WebSocket, or has a URL in a place that loopproxy does not read."
	case mode == config.ModeOff && t.Guarded == 0:
		return fmt.Sprintf("%s (mode off), %d failed.", requests, failed)
	case mode == config.ModeObserve && t.Cut == 0:
		return fmt.Sprintf("%s, %s seen but not cut (mode observe), %d failed.", requests, terminal.Count(t.Trips, "trip"), failed)
	}
	return fmt.Sprintf("%s, %d cut, %d recovered, %d failed.", requests, t.Cut, t.Recovered, failed)
}
