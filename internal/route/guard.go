package route

import (
	"fmt"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/guard"
)

// GuardSettings returns the limits that a configuration sets on an attempt which is enforced.
func GuardSettings(cfg config.Config) (guard.Settings, error) {
	options, err := detectOptions(cfg)
	fuses := cfg.Fuses
	settings := guard.Settings{
		Detect: options, Loops: guard.Cut,
		ThinkingTimeout: fuses.ThinkingTimeout, ReasoningIsProgress: fuses.ReasoningIsProgress,
		MaxThinkingTokens: fuses.MaxThinkingTokens, MaxThinkingChars: fuses.MaxThinkingChars,
		HardCap: guard.Cut, HardCapChars: fuses.HardCapChars,
		Stall: cutIf(fuses.Stall), StallTimeout: fuses.StallTimeout,
		EmptyAnswer: cutIf(fuses.EmptyAnswer), LeakedCall: cutIf(fuses.LeakedCall),
		Hold: guard.HoldSuspect, HoldMax: cfg.Hold.Max, HoldMaxBytes: int(cfg.Hold.MaxBytes),
	}
	if cfg.Hold.Max == 0 {
		settings.Hold = guard.HoldEndings
	}
	return settings, err
}

func cutIf(on bool) guard.Action {
	if on {
		return guard.Cut
	}
	return guard.Ignore
}

func detectOptions(cfg config.Config) (options detect.Options, err error) {
	options.UnitRepeats = cfg.Fuses.UnitRepeats
	if options.Sensitivity, err = detect.ParseSensitivity(cfg.Sensitivity); err != nil {
		return options, fmt.Errorf("sensitivity: %w", err)
	}
	off := cfg.DisabledRules
	for channel, names := range [...][]string{detect.Reasoning: off.Reasoning, detect.Text: off.Text, detect.ToolArgs: off.ToolArgs} {
		for _, name := range names {
			rule, err := detect.ParseRule(name)
			if err != nil {
				return options, fmt.Errorf("disabled_rules.%s: %w", detect.Channel(channel), err)
			}
			options.Disabled[channel] = options.Disabled[channel].With(rule)
		}
	}
	return options, nil
}
