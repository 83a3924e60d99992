package proxy

import (
	"fmt"
	"net/url"
	"os"
	"runtime/debug"
	"strings"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/guard"
)

// settings are a configuration in the form that requests use.
type settings struct {
	config.Config
	guard       guard.Settings
	upstream    *url.URL
	prefix      string
	fallback    *url.URL // nil if there is none
	fallbackKey string
}

func newSettings(cfg config.Config) (*settings, error) {
	s := &settings{Config: cfg, prefix: strings.TrimSuffix(cfg.MessagesPrefix, "/")}
	// Most of a limited process is left to the collector, open streams and the copies that a scrub makes.
	s.Limits.TotalRequestBytes = min(s.Limits.TotalRequestBytes, debug.SetMemoryLimit(-1)/4)
	var err error
	if s.guard, err = GuardSettings(cfg); err != nil {
		return nil, err
	}
	if s.upstream, err = parseBase("upstream", cfg.Upstream); err != nil {
		return nil, err
	}
	if cfg.MessagesPrefix == "auto" {
		s.prefix = messagesPrefix(s.upstream)
	}
	if cfg.Fallback.Upstream != "" {
		s.fallbackKey = strings.TrimSpace(os.Getenv(cfg.Fallback.KeyEnv))
		s.fallback, err = parseBase("fallback.upstream", cfg.Fallback.Upstream)
	}
	return s, err
}

func parseBase(key, address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("%s is not a URL", key) // the value may hold a secret
	}
	return base, nil
}

// messagesPrefix returns where a host serves Messages, below its base URL.
func messagesPrefix(base *url.URL) string {
	if strings.EqualFold(base.Hostname(), "api.deepseek.com") && base.Path == "" {
		return "/anthropic"
	}
	return ""
}

// GuardSettings returns the limits that a configuration sets on an attempt.
func GuardSettings(cfg config.Config) (guard.Settings, error) {
	options := detect.Options{UnitRepeats: cfg.Fuses.UnitRepeats}
	var err error
	if options.Sensitivity, err = detect.ParseSensitivity(cfg.Sensitivity); err != nil {
		return guard.Settings{}, fmt.Errorf("sensitivity: %w", err)
	}
	off := cfg.DisabledRules
	for channel, names := range [...][]string{detect.Reasoning: off.Reasoning, detect.Text: off.Text, detect.ToolArgs: off.ToolArgs} {
		for _, name := range names {
			rule, err := detect.ParseRule(name)
			if err != nil {
				return guard.Settings{}, fmt.Errorf("disabled_rules.%s: %w", detect.Channel(channel), err)
			}
			options.Disabled[channel] = options.Disabled[channel].With(rule)
		}
	}
	return guard.Settings{
		Detect:              options,
		ThinkingTimeout:     cfg.Fuses.ThinkingTimeout,
		ReasoningIsProgress: cfg.Fuses.ReasoningIsProgress,
		MaxThinkingTokens:   cfg.Fuses.MaxThinkingTokens,
		MaxThinkingChars:    cfg.Fuses.MaxThinkingChars,
		HardCapChars:        cfg.Fuses.HardCapChars,
		HoldMax:             cfg.Hold.Max,
		HoldMaxBytes:        int(cfg.Hold.MaxBytes),
	}, nil
}
