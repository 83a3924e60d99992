package config

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// WriteYAML prints every setting, with the source of each that is not a default. Load reads the result.
func (l Loaded) WriteYAML(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	values, section := l.Spelled(), ""
	for _, k := range keys {
		label := k.name
		if head, leaf, nested := strings.Cut(k.name, "."); nested {
			if head != section {
				fmt.Fprintf(table, "%s:\n", head)
			}
			section, label = head, "  "+leaf
			// In a file, a fuse that is set beats the preset.
			if _, set := l.sources[k.name]; head == "fuses" && !set {
				label = "  # " + leaf
			}
		}
		fmt.Fprintf(table, "%s: %s", label, values[k.name])
		if source, ok := l.sources[k.name]; ok {
			fmt.Fprintf(table, "\t# %s", source)
		}
		fmt.Fprintln(table)
	}
	l.writeRoutes(table)
	return table.Flush()
}

// writeRoutes prints only what each route sets itself, so that the rest goes on following the top level.
func (l Loaded) writeRoutes(w io.Writer) {
	if len(l.Routes) == 0 {
		fmt.Fprintln(w, "routes: []")
		return
	}
	fmt.Fprintln(w, "routes:")
	for i, route := range l.Routes {
		values, indent := route.spelled(), "  - "
		for _, k := range routeKeys {
			if _, own := l.routeSources[i][k.name]; own {
				fmt.Fprintf(w, "%s%s: %s\n", indent, k.name, values[k.name])
				indent = "    "
			}
		}
	}
}

func (r Route) spelled() map[string]string {
	values := r.Config.Spelled()
	values["models"], values["key_env"], values["forward_key"] = spell(r.Models), spell(r.KeyEnv), spell(r.ForwardKey)
	return values
}

// Changed names the keys whose values differ.
func Changed(a, b Config) []string {
	before, after := a.Spelled(), b.Spelled()
	var names []string
	for _, k := range keys {
		if before[k.name] != after[k.name] {
			names = append(names, k.name)
		}
	}
	if !slices.EqualFunc(a.Routes, b.Routes, func(a, b Route) bool { return maps.Equal(a.spelled(), b.spelled()) }) {
		names = append(names, routesKey)
	}
	return names
}

// Spelled gives each key's value as YAML, leaving out the routes.
func (c Config) Spelled() map[string]string {
	var tree map[string]any
	v := viper.New()
	// Neither call can fail on a struct of plain fields.
	_ = mapstructure.Decode(c, &tree)
	_ = v.MergeConfigMap(tree)
	values := map[string]string{}
	for _, name := range v.AllKeys() {
		values[name] = spell(v.Get(name))
	}
	return values
}

func spell(value any) string {
	switch v := value.(type) {
	case time.Duration:
		return spellDuration(v)
	case int64:
		return spellSize(v)
	case []string:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = strconv.Quote(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case string:
		if plain, err := yaml.Marshal(v); err == nil && string(plain) == v+"\n" {
			return v
		}
		return strconv.Quote(v)
	}
	return fmt.Sprint(value)
}

func spellDuration(d time.Duration) string {
	if d > 0 && d%time.Minute == 0 {
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return d.String()
}

// spellSize uses the largest unit that loses nothing.
func spellSize(n int64) string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if n%1024 != 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return fmt.Sprintf("%d%s", n, unit)
}
