package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest names the key that was probably meant: a near miss, or the same key in its section.
func (set keySet) suggest(wrong string) string {
	names := []string{routesKey}
	for _, k := range set {
		if section, _, nested := strings.Cut(k.name, "."); nested {
			names = append(names, section)
		}
		names = append(names, k.name)
	}
	if meant, ok := nearest(wrong, names); ok && meant != wrong {
		return "; did you mean " + meant + "?"
	}
	for _, k := range set {
		if strings.HasSuffix(k.name, "."+wrong) {
			return "; did you mean " + k.name + "?"
		}
	}
	return ""
}

// typeSuffix matches a word that people add to a name to say what it holds.
var typeSuffix = regexp.MustCompile(`_(url|base_url|addr|address|file|path|ms|seconds)$`)

// nearest returns the name of which wrong is a near miss, if there is one.
func nearest(wrong string, names []string) (string, bool) {
	const maxName, shortName = 100, 6
	if len(wrong) > maxName {
		return "", false
	}
	typed := letters(typeSuffix.ReplaceAllString(strings.ToLower(wrong), ""))
	slips := func(name string) int {
		// A name of several words is recognisable without its section.
		if _, leaf, _ := strings.Cut(name, "."); strings.Contains(leaf, "_") && letters(leaf) == letters(wrong) {
			return 0
		}
		return min(countSlips(typed, letters(name)), countSlips(letters(wrong), letters(name)))
	}
	best := slices.MinFunc(names, func(a, b string) int { return slips(a) - slips(b) })
	return best, slips(best) <= 1 || slips(best) == 2 && len(best) > shortName
}

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

func letters(name string) string { return separators.Replace(strings.ToLower(name)) }

// countSlips is the edit distance, in which two letters that changed places are one slip.
func countSlips(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return distance
}
