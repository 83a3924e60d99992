package config

import (
	"errors"
	"fmt"
	"strings"
)

// environment holds variables by their names in capitals, since Windows ignores case.
// Of two spellings, the one in capitals counts.
type environment map[string]string

func newEnvironment(pairs []string) environment {
	env := environment{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		capitals := strings.ToUpper(name)
		if _, taken := env[capitals]; !taken || name == capitals {
			env[capitals] = strings.TrimSpace(value)
		}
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
