package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopproxy/internal/provider"
)

// EnvPrefix begins the name of every variable of ours.
const EnvPrefix = "LOOPPROXY_"

// FileVariable names the config file when no flag does.
const FileVariable = EnvPrefix + "CONFIG"

// A key is one setting: its dotted name, and how to read a value for it.
type key struct {
	name string
	kind kind
}

// keys has every field of Config but its routes, in the order in which they are printed.
var keys = keySet{
	{"listen", parser(address)},
	{"metrics_listen", optional(address)},
	{"upstream", parser(baseURL)},
	{"provider", oneOf(provider.Names()...)},
	{"messages_prefix", optional(pathPrefix)},
	{"allowed_hosts", listOf(hostName)},
	{"preset", oneOf(PresetDefault, PresetStrict)},
	{"mode", oneOf(ModeEnforce, ModeObserve, ModeOff)},
	{"allow_override", parser(boolean)},
	{"ending", oneOf(EndingNotice, EndingError)},
	{"sensitivity", parser(sensitivity)},
	{"guard_non_streaming", parser(boolean)},
	{"capture_dir", optional(directory)},
	{"capture_max_bytes", parser(size)},
	{"drain_timeout", parser(duration)},
	{"fuses.thinking_timeout", parser(duration)},
	{"fuses.reasoning_is_progress", parser(boolean)},
	{"fuses.max_thinking_tokens", parser(count)},
	{"fuses.max_thinking_chars", parser(count)},
	{"fuses.unit_repeats", parser(repeats)},
	{"fuses.hard_cap_chars", parser(count)},
	{"fuses.empty_answer", parser(boolean)},
	{"fuses.leaked_call", parser(boolean)},
	{"fuses.stall", parser(boolean)},
	{"fuses.stall_timeout", parser(duration)},
	{"disabled_rules.reasoning", listOf(ruleName)},
	{"disabled_rules.text", listOf(ruleName)},
	{"disabled_rules.tool_args", listOf(ruleName)},
	{"hold.max", parser(duration)},
	{"hold.max_bytes", parser(size)},
	{"hold.heartbeat", parser(positiveDuration)},
	{"hold.headers", parser(positiveDuration)},
	{"recovery.max_retries", parser(retries)},
	{"recovery.first_event_timeout", parser(positiveDuration)},
	{"recovery.ladder", listOf(remedyName)},
	{"fallback.model", optional(oneLine)},
	{"fallback.upstream", optional(baseURL)},
	{"fallback.key_env", parser(variableName)},
	{"steps.enabled", parser(boolean)},
	{"steps.stop_after", parser(repeats)},
	{"sanitize.enabled", parser(boolean)},
	{"limits.request_bytes", parser(size)},
	{"limits.total_request_bytes", parser(size)},
	{"limits.event_bytes", parser(size)},
	{"limits.cache_bytes", parser(size)},
	{"limits.client_timeout", parser(positiveDuration)},
	{"limits.upstream_timeout", parser(positiveDuration)},
	{"log.level", oneOf("debug", "info", "warn", "error")},
	{"log.format", oneOf("auto", "console", "json")},
	{"status.token_env", parser(variableName)},
}

// NeedsRestart reports whether a running proxy keeps its old value for the key when it reloads.
func NeedsRestart(name string) bool {
	return slices.Contains([]string{"listen", "metrics_listen", "limits.cache_bytes", "log.format", "status.token_env"}, name)
}

// A keySet is the keys that one place takes.
type keySet []key

func (set keySet) find(name string) (key, bool) {
	if i := slices.IndexFunc(set, func(k key) bool { return k.name == name }); i >= 0 {
		return set[i], true
	}
	return key{}, false
}

func (set keySet) hasSection(name string) bool {
	return slices.ContainsFunc(set, func(k key) bool { return strings.HasPrefix(k.name, name+".") })
}

var secretName = regexp.MustCompile(`(^|\.)(api[_-]?)?key$`)

// parse returns the typed value of a setting.
func (set keySet) parse(s setting) (any, error) {
	if k, ok := set.find(s.key); ok {
		return k.kind.read(s.texts)
	}
	if set.hasSection(s.key) {
		return nil, errors.New("is a section and takes keys, not a value; `loopproxy config` lists them")
	}
	if _, ok := keys.find(s.key); ok {
		return nil, errors.New("applies to the whole proxy, and cannot be set in a route")
	}
	if _, ok := routeKeys.find(s.key); ok {
		return nil, errors.New("belongs in an item of routes; check its indentation")
	}
	if strings.ContainsFunc(s.key, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return nil, fmt.Errorf("unknown key, with a character that does not show: %+q", s.key)
	}
	if secretName.MatchString(s.key) {
		return nil, errors.New("unknown key; no setting holds an API key: put it in a variable, and name that in a route's key_env or in fallback.key_env")
	}
	return nil, errors.New("unknown key" + set.suggest(s.key))
}

func (k key) variable() string {
	return EnvPrefix + strings.ToUpper(strings.ReplaceAll(k.name, ".", "_"))
}

// takesEmpty reports whether the empty string is a value of this key.
func (k key) takesEmpty() bool {
	_, err := k.kind.read(nil)
	return err == nil
}
