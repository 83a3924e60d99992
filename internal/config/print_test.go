package config

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func printed(t testing.TB, l Loaded) string {
	t.Helper()
	var out strings.Builder
	if err := l.WriteYAML(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestKeys_AreTheFieldsOfConfig(t *testing.T) {
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	slices.Sort(names)
	if fields := slices.Sorted(maps.Keys(Default().Spelled())); !slices.Equal(names, fields) {
		t.Errorf("keys:   %v\nfields: %v", names, fields)
	}
}

func TestWriteYAML_NamesSources(t *testing.T) {
	out := strings.Join(strings.Fields(printed(t, mustLoad(t, variables("LOOPPROXY_PRESET=strict")))), " ")
	for _, want := range []string{"preset: strict # variable LOOPPROXY_PRESET mode: enforce allow", "unit_repeats: 3 # preset strict", "request_bytes: 64MiB"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from: %s", want, out)
		}
	}
}

func TestWriteYAML_LoadsAgain(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		want := Strict()
		want.Listen = rapid.SampledFrom([]string{":80", "[::1]:80", "10.0.0.1:59"}).Draw(rt, "listen")
		want.Mode = rapid.SampledFrom([]string{ModeOff, ModeObserve}).Draw(rt, "mode")
		want.MessagesPrefix = rapid.SampledFrom([]string{"", "auto", "/a/b"}).Draw(rt, "prefix")
		want.AllowedHosts = rapid.SliceOf(rapid.SampledFrom([]string{"a.test", "::1", "null", "1e3"})).Draw(rt, "hosts")
		want.Fallback.Model = strings.TrimSpace(notOneLine.ReplaceAllString(rapid.String().Draw(rt, "model"), "_"))
		want.Hold.Max = time.Duration(rapid.Int64Min(0).Draw(rt, "hold"))
		want.Hold.MaxBytes = rapid.Int64Range(minSize, 1<<50).Draw(rt, "bytes")
		got, err := Load(Sources{File: writeFile(t, "c.yaml", printed(t, Loaded{Config: want}))})
		if changed := Changed(got.Config, want); err != nil || len(changed) > 0 {
			rt.Fatalf("changed %v, error %v", changed, err)
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add("mode: off\nhold: {max: 1s}\nallowed_hosts: [a]\nupstream: http://a/b", "LOOPPROXY_HOLD_MAX_BYTES=1MiB")
	f.Add(threeRoutes, "LOOPPROXY_PRESET=strict")
	f.Fuzz(func(t *testing.T, file, variable string) {
		first, err := Load(Sources{File: writeFile(t, "c.yaml", file), Environ: []string{variable}})
		if err != nil {
			return
		}
		again := mustLoad(t, Sources{File: writeFile(t, "c.yaml", printed(t, first))})
		if changed := Changed(first.Config, again.Config); len(changed) > 0 {
			t.Errorf("printing changed %v", changed)
		}
	})
}

func FuzzLoadTOML(f *testing.F) {
	f.Add("mode = 'off'\nsteps = {stop_after = 3.0}\n[[routes]]\nmodels = ['a*', 1.5]\nhold.max = -inf")
	f.Fuzz(func(t *testing.T, file string) {
		if first, err := Load(Sources{File: writeFile(t, "c.toml", file)}); err == nil {
			if changed := Changed(first.Config, mustLoad(t, yamlFile(t, printed(t, first))).Config); len(changed) > 0 {
				t.Errorf("printing changed %v", changed)
			}
		}
	})
}
