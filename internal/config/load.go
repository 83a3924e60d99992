package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/viper"
)

// A Setting is one value for one key, as it was written.
type Setting struct {
	Key, Value string
	// Source says where, such as "flag --mode".
	Source string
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
	Notes   []string
	sources map[string]string
	// read is the file just before it was parsed, so that Watch misses no later change.
	read fileState
}

// Load reads and validates the settings. Its error has a line for every fault, with the key and its source.
// A bad value is refused even where a stronger source overrides it.
// Beside an error, the result is what the valid settings amount to, and must not be served with.
func Load(from Sources) (Loaded, error) {
	env := newEnvironment(from.Environ)
	l := Loaded{File: cmp.Or(from.File, env[FileVariable]), sources: map[string]string{}}
	l.read = snapshot(l.File)
	file, fileErr := fromFile(l.File)
	plugin, pluginErr := env.pluginSettings()
	valuesErr := l.apply(slices.Concat(file, from.Inherited, plugin, env.settings(), from.Flags))
	if err := errors.Join(fileErr, pluginErr, valuesErr, env.checkNames(l.Fallback.KeyEnv)); err != nil {
		return l, err
	}
	for _, s := range plugin {
		if l.sources[s.Key] == s.Source {
			l.Notes = append(l.Notes, fmt.Sprintf("%s sets %s to %s", s.Source, s.Key, s.Value))
		}
	}
	l.Notes = append(l.Notes, env.ignored()...)
	return l, l.checkTogether()
}

// apply lays the settings, in order, over the preset that they choose.
func (l *Loaded) apply(settings []Setting) error {
	chosen := viper.New()
	var faults []error
	for _, s := range settings {
		value, err := s.parse()
		if err != nil {
			faults = append(faults, fault(s.Key, s.Source, err))
			continue
		}
		chosen.Set(s.Key, value)
		l.sources[s.Key] = s.Source
	}
	l.Config = Default()
	if chosen.GetString("preset") == PresetStrict {
		l.Config = Strict()
		for _, name := range Changed(Default(), Strict()) {
			l.sources[name] = cmp.Or(l.sources[name], "preset strict")
		}
	}
	return errors.Join(append(faults, chosen.UnmarshalExact(&l.Config))...)
}

func (s Setting) parse() (any, error) {
	if k, ok := findKey(func(k key) bool { return k.name == s.Key }); ok {
		return k.parse(strings.TrimSpace(s.Value))
	}
	if isSection(s.Key) {
		return nil, errors.New("is a section and takes keys, not a value; `loopproxy config` lists them")
	}
	return nil, errors.New("unknown key" + suggest(s.Key, func(k key) string { return k.name }))
}

// checkTogether refuses values that are each valid but contradict one another.
func (l Loaded) checkTogether() error {
	faults := []error{l.CheckUpstreams(l.Listen)}
	refuse := func(name, complaint, other string) {
		faults = append(faults, l.Fault(name, fmt.Errorf("%s %s (%s)", complaint, other, l.source(other))))
	}
	if l.MetricsListen == l.Listen && !strings.HasSuffix(l.Listen, ":0") {
		refuse("metrics_listen", "must differ from", "listen")
	}
	if l.Limits.TotalRequestBytes < l.Limits.RequestBytes {
		refuse("limits.total_request_bytes", "must not be less than", "limits.request_bytes")
	}
	return errors.Join(faults...)
}

// CheckUpstreams refuses an upstream that is the proxy itself, listening at the address.
func (l Loaded) CheckUpstreams(address string) error {
	check := func(name, upstream string) error {
		if !reaches(upstream, address) {
			return nil
		}
		return l.Fault(name, fmt.Errorf("is loopproxy's own listen address, %s, so requests would go round in a circle", address))
	}
	return errors.Join(check("upstream", l.Upstream), check("fallback.upstream", l.Fallback.Upstream))
}

// Fault puts the key and the source of its value in front of err.
func (l Loaded) Fault(name string, err error) error { return fault(name, l.source(name), err) }

func (l Loaded) source(name string) string { return cmp.Or(l.sources[name], "default") }

func fault(name, source string, err error) error {
	return fmt.Errorf("%s (%s): %w", name, source, err)
}

// suggest names the key that was probably meant: one a few slips away, or the same key in its section.
func suggest(wrong string, spell func(key) string) string {
	const maxSlips, maxName = 3, 100
	if len(wrong) > maxName {
		return ""
	}
	slips := func(k key) int {
		if strings.HasSuffix(k.name, "."+wrong) {
			return 0
		}
		return levenshtein.ComputeDistance(wrong, spell(k))
	}
	best := slices.MinFunc(keys, func(a, b key) int { return slips(a) - slips(b) })
	if slips(best) > maxSlips {
		return ""
	}
	return "; did you mean " + spell(best) + "?"
}
