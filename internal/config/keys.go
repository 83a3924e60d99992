package config

import (
	"slices"
	"strings"
)

// EnvPrefix begins the name of every variable of ours.
const EnvPrefix = "LOOPPROXY_"

// FileVariable names the config file when no flag does.
const FileVariable = EnvPrefix + "CONFIG"

// A key is one setting: its dotted name, and how to read a value for it.
type key struct {
	name  string
	parse parser
}

// keys has every field of Config, in the order in which they are printed.
var keys = []key{
	{"listen", address},
	{"metrics_listen", optional(address)},
	{"upstream", baseURL},
	{"messages_prefix", optional(pathPrefix)},
	{"allowed_hosts", listOf(hostName)},
	{"preset", oneOf(PresetDefault, PresetStrict)},
	{"mode", oneOf(ModeEnforce, ModeObserve, ModeOff)},
	{"allow_override", boolean},
	{"ending", oneOf(EndingNotice, EndingError)},
	{"sensitivity", sensitivity},
	{"guard_non_streaming", boolean},
	{"capture_dir", optional(directory)},
	{"capture_max_bytes", size},
	{"drain_timeout", duration},
	{"fuses.thinking_timeout", duration},
	{"fuses.reasoning_is_progress", boolean},
	{"fuses.max_thinking_tokens", count},
	{"fuses.max_thinking_chars", count},
	{"fuses.unit_repeats", repeats},
	{"fuses.hard_cap_chars", count},
	{"disabled_rules.reasoning", listOf(ruleName)},
	{"disabled_rules.text", listOf(ruleName)},
	{"disabled_rules.tool_args", listOf(ruleName)},
	{"hold.max", duration},
	{"hold.max_bytes", size},
	{"hold.heartbeat", positiveDuration},
	{"hold.headers", positiveDuration},
	{"recovery.max_retries", retries},
	{"recovery.first_event_timeout", positiveDuration},
	{"fallback.model", optional(anyText)},
	{"fallback.upstream", optional(baseURL)},
	{"fallback.key_env", variableName},
	{"steps.enabled", boolean},
	{"steps.stop_after", repeats},
	{"sanitize.enabled", boolean},
	{"limits.request_bytes", size},
	{"limits.total_request_bytes", size},
	{"limits.event_bytes", size},
	{"limits.cache_bytes", size},
	{"limits.client_timeout", positiveDuration},
	{"limits.upstream_timeout", positiveDuration},
	{"log.level", oneOf("debug", "info", "warn", "error")},
	{"log.format", oneOf("auto", "console", "json")},
}

// NeedsRestart reports whether a running proxy keeps its old value for the key when it reloads.
func NeedsRestart(name string) bool {
	return slices.Contains([]string{"listen", "metrics_listen", "limits.cache_bytes", "log.format"}, name)
}

func findKey(match func(key) bool) (key, bool) {
	if i := slices.IndexFunc(keys, match); i >= 0 {
		return keys[i], true
	}
	return key{}, false
}

func (k key) variable() string {
	return EnvPrefix + strings.ToUpper(strings.ReplaceAll(k.name, ".", "_"))
}

// takesEmpty reports whether the empty string is a value of this key.
func (k key) takesEmpty() bool {
	_, err := k.parse("")
	return err == nil
}
