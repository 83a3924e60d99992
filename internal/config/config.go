// Package config loads and validates loopproxy's settings.
package config

import "time"

// Modes of the guard.
const (
	ModeEnforce = "enforce"
	ModeObserve = "observe"
	ModeOff     = "off"
)

// Endings of a response that could not be recovered.
const (
	EndingNotice = "notice"
	EndingError  = "error"
)

// Config is the effective configuration, with the preset already applied.
type Config struct {
	Listen        string `mapstructure:"listen"`
	MetricsListen string `mapstructure:"metrics_listen"`
	Upstream      string `mapstructure:"upstream"`
	// Provider is one of provider.Names.
	Provider string `mapstructure:"provider"`
	// MessagesPrefix is "auto", empty, or a path to put in front of /v1/messages.
	MessagesPrefix string   `mapstructure:"messages_prefix"`
	AllowedHosts   []string `mapstructure:"allowed_hosts"`
	Preset         string   `mapstructure:"preset"`
	Mode           string   `mapstructure:"mode"`
	// AllowOverride lets a request choose its mode, by header or by "loopproxy: off".
	AllowOverride bool   `mapstructure:"allow_override"`
	Ending        string `mapstructure:"ending"`
	Sensitivity   string `mapstructure:"sensitivity"`
	// GuardNonStreaming asks the upstream for a stream when the client did not.
	GuardNonStreaming bool          `mapstructure:"guard_non_streaming"`
	CaptureDir        string        `mapstructure:"capture_dir"`
	CaptureMaxBytes   int64         `mapstructure:"capture_max_bytes"`
	DrainTimeout      time.Duration `mapstructure:"drain_timeout"`

	Fuses         Fuses         `mapstructure:"fuses"`
	DisabledRules DisabledRules `mapstructure:"disabled_rules"`
	Hold          Hold          `mapstructure:"hold"`
	Recovery      Recovery      `mapstructure:"recovery"`
	Fallback      Fallback      `mapstructure:"fallback"`
	Steps         Steps         `mapstructure:"steps"`
	Sanitize      Sanitize      `mapstructure:"sanitize"`
	Limits        Limits        `mapstructure:"limits"`
	Log           Log           `mapstructure:"log"`
	Status        Status        `mapstructure:"status"`

	// Routes are tried in order; see RouteFor.
	Routes []Route `mapstructure:"-"`
}

// Fuses are the limits of one attempt. Zero switches a limit off.
type Fuses struct {
	ThinkingTimeout     time.Duration `mapstructure:"thinking_timeout"`
	ReasoningIsProgress bool          `mapstructure:"reasoning_is_progress"`
	MaxThinkingTokens   int           `mapstructure:"max_thinking_tokens"`
	MaxThinkingChars    int           `mapstructure:"max_thinking_chars"`
	UnitRepeats         int           `mapstructure:"unit_repeats"`
	HardCapChars        int           `mapstructure:"hard_cap_chars"`
	EmptyAnswer         bool          `mapstructure:"empty_answer"`
	LeakedCall          bool          `mapstructure:"leaked_call"`
	Stall               bool          `mapstructure:"stall"`
	// StallTimeout, if zero, leaves the limit to the provider: 60 s where it streams calls, and none elsewhere.
	StallTimeout time.Duration `mapstructure:"stall_timeout"`
}

// DisabledRules names the detector's rules that are off in each channel.
type DisabledRules struct {
	Reasoning []string `mapstructure:"reasoning"`
	Text      []string `mapstructure:"text"`
	ToolArgs  []string `mapstructure:"tool_args"`
}

// Hold bounds how long and how much is kept back from the client.
type Hold struct {
	Max      time.Duration `mapstructure:"max"`
	MaxBytes int64         `mapstructure:"max_bytes"`
	// Heartbeat is the longest silence that the proxy itself causes.
	Heartbeat time.Duration `mapstructure:"heartbeat"`
	// Headers is how long a non-streaming call's status line waits.
	Headers time.Duration `mapstructure:"headers"`
}

// Recovery is the budget for retries.
type Recovery struct {
	MaxRetries        int           `mapstructure:"max_retries"`
	FirstEventTimeout time.Duration `mapstructure:"first_event_timeout"`
	// Ladder has names from provider.Remedies. Empty is the provider's own.
	Ladder []string `mapstructure:"ladder"`
}

// Fallback is where the second retry goes, if anywhere.
type Fallback struct {
	Model    string `mapstructure:"model"`
	Upstream string `mapstructure:"upstream"`
	// KeyEnv names the environment variable that holds the fallback's key. In a route it may be empty.
	KeyEnv string `mapstructure:"key_env"`
}

// Steps governs loops across the steps of a turn.
type Steps struct {
	Enabled   bool `mapstructure:"enabled"`
	StopAfter int  `mapstructure:"stop_after"`
}

// Sanitize governs the history scrub.
type Sanitize struct {
	Enabled bool `mapstructure:"enabled"`
}

// Limits bound the memory and time that requests may take.
type Limits struct {
	RequestBytes      int64         `mapstructure:"request_bytes"`
	TotalRequestBytes int64         `mapstructure:"total_request_bytes"`
	EventBytes        int64         `mapstructure:"event_bytes"`
	CacheBytes        int64         `mapstructure:"cache_bytes"`
	ClientTimeout     time.Duration `mapstructure:"client_timeout"`
	UpstreamTimeout   time.Duration `mapstructure:"upstream_timeout"`
}

// Log chooses what is logged and how.
type Log struct {
	Level  string `mapstructure:"level"`
	Format string `mapstructure:"format"`
}

// Status governs the status page.
type Status struct {
	// TokenEnv names the environment variable that holds the token which unlocks excerpts.
	TokenEnv string `mapstructure:"token_env"`
}
