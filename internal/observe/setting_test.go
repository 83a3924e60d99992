package observe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/receipt"
)

func TestEverySettingOnThePageLoadsAndChangesItsOwnKey(t *testing.T) {
	keys := map[string]string{
		receipt.FuseTimeout: "fuses.thinking_timeout", receipt.FuseVolume: "fuses.max_thinking_tokens", receipt.FuseHardCap: "fuses.hard_cap_chars",
		receipt.FuseEmpty: "fuses.empty_answer", receipt.FuseLeakedCall: "fuses.leaked_call", receipt.FuseStall: "fuses.stall",
	}
	settings := map[string]string{
		settingForSteps(receipt.Steps{Action: stepsStopped}): "steps.stop_after",
		settingForSteps(receipt.Steps{Action: stepsNudged}):  "steps.enabled",
	}
	for _, trip := range everyTrip() {
		keys[receipt.FuseLoop] = "disabled_rules." + trip.Channel.String()
		settings[settingFor(trip)] = keys[trip.Fuse]
	}

	const route = "routes:\n  - models: [m]\n"
	file := filepath.Join(t.TempDir(), "loopproxy.yaml")
	load := func(content string) config.Config {
		must(t, os.WriteFile(file, []byte(content), 0o600))
		loaded, err := config.Load(config.Sources{File: file})
		must(t, err)
		return loaded.Config
	}
	for setting, key := range settings {
		atTop := config.Changed(config.Default(), load(setting))
		inRoute := config.Changed(load(route).Routes[0].Config, load(route + "    " + strings.ReplaceAll(setting, "\n", "\n    ")).Routes[0].Config)
		if want := []string{key}; !slices.Equal(atTop, want) || !slices.Equal(inRoute, want) {
			t.Errorf("%q changes %q, and in a route %q; want %s", setting, atTop, inRoute, key)
		}
	}
}
