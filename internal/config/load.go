package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/viper"
)

// A Setting is one value for one key, as it was written.
type Setting struct {
	Key, Value string
	// Source says where, such as "flag --mode".
	Source string
}

// A setting is a Setting from any source. Only a file's list has other than one text.
type setting struct {
	key    string
	texts  []string
	source string
}

// Sources are the places that settings come from, the weakest first.
type Sources struct {
	// File is the config file. If it is empty, FileVariable may name one.
	File string
	// Inherited comes from the variables of other programs.
	Inherited []Setting
	// Environ is in the form of os.Environ.
	Environ []string
	Flags   []Setting
}

// Loaded is a valid Config, with the story of how it came about.
type Loaded struct {
	Config
	// File is the config file that was read, if any.
	File string
	// Notes name the plugin variables that were applied and the variables that were ignored.
	Notes []string
	// sources says where each key that is not a default was set; routeSources has the keys that each route sets itself.
	sources      map[string]string
	routeSources []map[string]string
	// read is the file as it was parsed, so that Watch misses no later change.
	read fileState
	// blank is set if the file sets nothing.
	blank bool
}

// Load reads and validates the settings. Its error has a line for every fault, with the key and its source.
// A bad value is refused even where a stronger source overrides it.
// Beside an error, the result is what the valid settings amount to, and must not be served with.
func Load(from Sources) (Loaded, error) {
	env := newEnvironment(from.Environ)
	l := Loaded{File: cmp.Or(from.File, env[FileVariable])}
	file, read, fileErr := fromFile(l.File)
	l.read, l.blank = read, len(file.settings)+len(file.routes) == 0
	plugin, pluginErr := env.pluginSettings()
	settings := file.settings
	for _, s := range slices.Concat(from.Inherited, plugin, env.settings(), from.Flags) {
		settings = append(settings, setting{s.Key, []string{s.Value}, s.Source})
	}
	top, valuesErr := parseAll(keys, "", settings)
	l.Config, l.sources = top.config(), top.sources()
	routesErr := l.addRoutes(top, file.routes)
	ignored, namesErr := env.strays(l.SecretVariables())
	if err := errors.Join(fileErr, pluginErr, valuesErr, routesErr, namesErr); err != nil {
		return l, err
	}
	for _, s := range plugin {
		if l.sources[s.Key] == s.Source {
			l.Notes = append(l.Notes, fmt.Sprintf("%s sets %s to %s", s.Source, s.Key, s.Value))
		}
	}
	l.Notes = slices.Concat(l.Notes, ignored, l.shadowedModels())
	return l, l.checkTogether()
}

// A choice is the typed value of a key, and where it was set.
type choice struct {
	value  any
	source string
}

// choices has the keys that were set, by name.
type choices map[string]choice

// parseAll types the settings, of which the last for a key wins. In faults, the prefix goes before each key.
func parseAll(set keySet, prefix string, settings []setting) (choices, error) {
	chosen := choices{}
	var faults []error
	for _, s := range settings {
		if value, err := set.parse(s); err != nil {
			faults = append(faults, fault(prefix+s.key, s.source, err))
		} else {
			chosen[s.key] = choice{value, s.source}
		}
	}
	return chosen, errors.Join(faults...)
}

func (c choices) strict() bool { return c["preset"].value == PresetStrict }

// config lays the choices over the preset that they name.
func (c choices) config() Config {
	cfg := Default()
	if c.strict() {
		cfg = Strict()
	}
	v := viper.New()
	for name, chosen := range c {
		v.Set(name, chosen.value)
	}
	_ = v.Unmarshal(&cfg) // each value has the type of its field
	return cfg
}

func (c choices) sources() map[string]string {
	sources := map[string]string{}
	if c.strict() {
		for _, name := range strictKeys() {
			sources[name] = "preset strict"
		}
	}
	for name, chosen := range c {
		sources[name] = chosen.source
	}
	return sources
}

// Fault puts the key and the source of its value in front of err.
func (l Loaded) Fault(name string, err error) error { return fault(name, l.source(name), err) }

func (l Loaded) source(name string) string { return cmp.Or(l.sources[name], "default") }

func fault(name, source string, err error) error {
	return fmt.Errorf("%s (%s): %w", name, source, err)
}
