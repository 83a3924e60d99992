package observe

import (
	"fmt"

	"loopproxy/internal/receipt"
)

var fuseSettings = map[string]string{
	receipt.FuseTimeout:    "fuses:\n  thinking_timeout: 0",
	receipt.FuseVolume:     "fuses:\n  max_thinking_tokens: 0\n  max_thinking_chars: 0",
	receipt.FuseHardCap:    "fuses:\n  hard_cap_chars: 0",
	receipt.FuseEmpty:      "fuses:\n  empty_answer: false",
	receipt.FuseLeakedCall: "fuses:\n  leaked_call: false",
	receipt.FuseStall:      "fuses:\n  stall: false",
}

// settingFor returns the lines of the config file that switch off what tripped.
func settingFor(t receipt.Trip) string {
	if t.Fuse == receipt.FuseLoop {
		return fmt.Sprintf("disabled_rules:\n  %s: [%s]", t.Channel, t.Rule)
	}
	return fuseSettings[t.Fuse]
}

func settingForSteps(steps receipt.Steps) string {
	if steps.Action == stepsStopped {
		return "steps:\n  stop_after: 0"
	}
	return "steps:\n  enabled: false"
}
