package config

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// notGlob matches the signs of a regular expression, of a list in one item, and of text from a word processor.
// Such a glob would match nothing, and its models would quietly go to another upstream.
var notGlob = regexp.MustCompile(`^[\^!(]|^\.\*|\.\+|\\\w|\\\.|[{}|$;"'，、；＊？\x{FFFD}\pZ\pC\p{Pi}\p{Pf}\x{2010}-\x{2015}]`)

// dotStar is a regular expression's "any text" as likely as a glob's, unless the dot is that of a version.
var dotStar = regexp.MustCompile(`\D\.\*`)

func modelGlob(text string) (string, error) {
	if _, err := path.Match(foldGlob(text), ""); err != nil || text == "" || notGlob.MatchString(text) {
		return "", fmt.Errorf("%+q is not a glob: give each name an item of its own, with * for any text and ? for one character, such as a space", text)
	}
	if dotStar.MatchString(text) {
		return "", fmt.Errorf("%q looks like a regular expression: write * for any text, or [.]* if the name has a dot there", text)
	}
	return text, nil
}

// foldModel drops the letter case, and hides slashes from path.Match, whose * stops at them.
func foldModel(model string) string { return strings.ReplaceAll(strings.ToLower(model), "/", "\x00") }

func foldGlob(glob string) string { return strings.ReplaceAll(foldModel(glob), "[!", "[^") }

// matches takes a folded name. A glob also matches its own text, as some names have brackets: deepseek-chat[1m].
func matches(glob, name string) bool {
	matched, _ := path.Match(foldGlob(glob), name) // Load has validated it
	return matched || foldModel(glob) == name
}

const wildcards = `*?[]\`

// covers reports whether a glob is sure to match all that another does.
func covers(glob, other string) bool {
	if !strings.ContainsAny(other, wildcards) {
		return matches(glob, foldModel(other))
	}
	// Only a star of the glob can match the other's wildcards, taken as text.
	return strings.EqualFold(glob, other) || !strings.ContainsAny(glob, `?[\`) && matches(glob, charClass.ReplaceAllString(foldModel(other), "*"))
}

var charClass = regexp.MustCompile(`\[.*\]`)

// mayOverlap reports whether some name could match both globs, going by how they begin and end.
func mayOverlap(a, b string) bool {
	a, b = foldModel(a), foldModel(b)
	firstA, firstB := strings.IndexAny(a, wildcards), strings.IndexAny(b, wildcards)
	if firstA < 0 || firstB < 0 {
		return matches(a, b) || matches(b, a)
	}
	head := min(firstA, firstB)
	tail := min(len(a)-strings.LastIndexAny(a, wildcards), len(b)-strings.LastIndexAny(b, wildcards)) - 1
	return a[:head] == b[:head] && a[len(a)-tail:] == b[len(b)-tail:]
}
