package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"loopproxy/internal/detect"
	"loopproxy/internal/provider"
)

func oneOf(choices ...string) parser {
	return func(text string) (any, error) { return choose(text, choices) }
}

func choose(text string, choices []string) (string, error) {
	if choice := strings.ToLower(text); slices.Contains(choices, choice) {
		return choice, nil
	}
	return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
}

func remedyName(text string) (string, error) {
	var names []string
	for _, remedy := range provider.Remedies {
		names = append(names, string(remedy))
	}
	return choose(text, names)
}

// oneLine is any text but one that has taken in the lines below it, whose settings would be lost.
func oneLine(text string) (any, error) {
	if notOneLine.MatchString(text) {
		return nil, errors.New(`holds a control character or a setting of its own; check its quotes and indentation, and put a \ in single quotes`)
	}
	return text, nil
}

var notOneLine = regexp.MustCompile(`\p{Cc}|\s[a-z_.]{4,}:`)

func boolean(text string) (any, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return nil, fmt.Errorf("%q is neither true nor false", text)
}

func sensitivity(text string) (any, error) {
	level, err := detect.ParseSensitivity(text)
	return level.String(), err
}

func ruleName(text string) (string, error) {
	rule, err := detect.ParseRule(text)
	return rule.String(), err
}

// directory expands a leading ~, which no shell does inside a file.
func directory(text string) (any, error) {
	if strings.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("is not valid Unicode; save the file as UTF-8")
	}
	if value, err := oneLine(text); err != nil || text != "~" && !strings.HasPrefix(filepath.ToSlash(text), "~/") {
		return value, err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, text[1:]), err
}
