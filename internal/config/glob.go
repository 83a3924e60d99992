package config

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// notGlob matches the signs of a regular expression, of a list in one item, and of text from a word processor.
// Such a glob would match nothing, and its models would quietly go to another upstream.
var notGlob = regexp.MustCompile(`^[\^!]|^\.\*|[{}|$;"'，、；＊？\x{FFFD}\pZ\pC\p{Pi}\p{Pf}\x{2010}-\x{2015}]`)

func modelGlob(text string) (string, error) {
	if _, err := path.Match(foldGlob(text), ""); err != nil || text == "" || notGlob.MatchString(text) {
		return "", fmt.Errorf("%+q is not a glob: give each name an item of its own, with * for any text and ? for one character, such as a space", text)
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
