package config

import (
	"time"

	"loopproxy/internal/provider"
)

// Presets, each a set of defaults for the fuses.
const (
	PresetDefault = "default"
	PresetStrict  = "strict"
)

// MessagesPrefixAuto leaves the choice of a prefix to the proxy, which knows the upstream's layout.
const MessagesPrefixAuto = "auto"

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// Default returns the settings of a proxy that was given none.
func Default() Config {
	return Config{
		Listen:            "127.0.0.1:8787",
		Upstream:          "https://api.deepseek.com",
		Provider:          provider.Auto,
		MessagesPrefix:    MessagesPrefixAuto,
		Preset:            PresetDefault,
		Mode:              ModeEnforce,
		AllowOverride:     true,
		Ending:            EndingNotice,
		Sensitivity:       "normal",
		GuardNonStreaming: true,
		CaptureMaxBytes:   100 * mebibyte,
		DrainTimeout:      5 * time.Minute,
		Fuses: Fuses{
			ThinkingTimeout:     45 * time.Second,
			ReasoningIsProgress: true,
			MaxThinkingTokens:   131_072,
			HardCapChars:        1_000_000,
			EmptyAnswer:         true,
			LeakedCall:          true,
			Stall:               true,
		},
		Hold: Hold{
			Max:       20 * time.Second,
			MaxBytes:  8 * mebibyte,
			Heartbeat: 10 * time.Second,
			Headers:   30 * time.Second,
		},
		Recovery: Recovery{MaxRetries: 3, FirstEventTimeout: 2 * time.Minute},
		Fallback: Fallback{KeyEnv: "LOOPPROXY_FALLBACK_KEY"},
		Steps:    Steps{Enabled: true, StopAfter: 50},
		Sanitize: Sanitize{Enabled: true},
		Limits: Limits{
			RequestBytes:      64 * mebibyte,
			TotalRequestBytes: gibibyte,
			EventBytes:        32 * mebibyte,
			CacheBytes:        32 * mebibyte,
			ClientTimeout:     time.Minute,
			UpstreamTimeout:   15 * time.Minute,
		},
		Log:    Log{Level: "info", Format: "auto"},
		Status: Status{TokenEnv: "LOOPPROXY_STATUS_TOKEN"},
	}
}

// Strict returns the defaults under the strict preset: the values of the DSH plugins.
func Strict() Config {
	c := Default()
	c.Preset = PresetStrict
	c.Fuses.ReasoningIsProgress = false
	c.Fuses.MaxThinkingChars = 80_000
	c.Fuses.UnitRepeats = 3
	c.Fuses.HardCapChars = 200_000
	return c
}

// strictKeys names the keys that the strict preset changes.
func strictKeys() []string { return Changed(Default(), Strict()) }
