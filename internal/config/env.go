package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// serviceLink matches the variables that Kubernetes gives every pod for a Service whose name begins with loopproxy.
var serviceLink = regexp.MustCompile(`_(SERVICE_(HOST|PORT(_\w+)?)|PORT(_\d+_(TCP|UDP|SCTP)(_(PROTO|PORT|ADDR))?)?)$`)

// environment holds variables by their names in capitals, since Windows ignores case.
type environment map[string]string

func newEnvironment(pairs []string) environment {
	env := environment{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[strings.ToUpper(name)] = strings.TrimSpace(value)
	}
	return env
}

// settings lists what our variables set. An empty one counts as unset, unless empty is a value of its key.
func (env environment) settings() []Setting {
	var settings []Setting
	for _, k := range keys {
		if value, ok := env[k.variable()]; ok && (value != "" || k.takesEmpty()) {
			settings = append(settings, Setting{Key: k.name, Value: value, Source: "variable " + k.variable()})
		}
	}
	return settings
}

// checkNames refuses each variable with our prefix that means nothing to us.
func (env environment) checkNames(keyVariable string) error {
	others := []string{FileVariable, keyVariable, Default().Fallback.KeyEnv}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !strings.HasPrefix(name, EnvPrefix) || slices.Contains(others, name) || serviceLink.MatchString(name) {
			continue
		}
		if _, ok := findKey(func(k key) bool { return k.variable() == name }); !ok {
			faults = append(faults, fmt.Errorf("unknown variable %s%s", name, suggest(name, key.variable)))
		}
	}
	return errors.Join(faults...)
}

// ignored explains the variables that look as if they did something.
func (env environment) ignored() []string {
	var notes []string
	if env["DSH_THINKING_GUARD_DISABLED"] != "" {
		notes = append(notes, "DSH_THINKING_GUARD_DISABLED switches off the plugin, not loopproxy; for that, set mode to off")
	}
	if isPort(env[EnvPrefix+"PORT"]) { // Kubernetes puts a URL there, so a number is a person's guess
		notes = append(notes, "LOOPPROXY_PORT is ignored; to choose the port, set LOOPPROXY_LISTEN")
	}
	return notes
}

// pluginSettings translates the variables of dsh-thinking-guard.
func (env environment) pluginSettings() ([]Setting, error) {
	var settings []Setting
	set := func(variable, name, value string) {
		if env[variable] != "" {
			settings = append(settings, Setting{Key: name, Value: value, Source: "variable " + variable})
		}
	}
	// read refuses a bad value in the variable's own terms, which are not those of the key.
	var faults []error
	read := func(variable, name string, parse parser) any {
		value, err := optional(parse)(env[variable])
		if err != nil {
			faults = append(faults, fault(name, "variable "+variable, err))
			return nil
		}
		return value
	}
	if ms, ok := read("DSH_THINKING_ONLY_MS", "fuses.thinking_timeout", count).(int); ok {
		set("DSH_THINKING_ONLY_MS", "fuses.thinking_timeout", fmt.Sprintf("%dms", ms))
		set("DSH_THINKING_ONLY_MS", "fuses.reasoning_is_progress", "false")
	}
	set("DSH_MAX_THINKING_CHARS", "fuses.max_thinking_chars", env["DSH_MAX_THINKING_CHARS"])
	set("DSH_THINKING_REPEAT_THRESHOLD", "fuses.unit_repeats", env["DSH_THINKING_REPEAT_THRESHOLD"])
	if verbose, _ := read("DSH_THINKING_GUARD_VERBOSE", "log.level", boolean).(bool); verbose {
		set("DSH_THINKING_GUARD_VERBOSE", "log.level", "debug")
	}
	return settings, errors.Join(faults...)
}
