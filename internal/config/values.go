package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"loopproxy/internal/detect"
)

// A parser turns the text of a setting into the value of its field, or says what is expected.
type parser func(text string) (any, error)

const (
	// maxRetries keeps recovery cheaper than the loop that it replaces.
	maxRetries = 10
	// minSize catches a size whose unit was forgotten.
	minSize = 1 << 10
)

func optional(parse parser) parser {
	return func(text string) (any, error) {
		if text == "" {
			return "", nil
		}
		return parse(text)
	}
}

// listOf reads items separated by commas or spaces.
func listOf(item func(string) (string, error)) parser {
	return func(text string) (any, error) {
		var items []string
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			value, err := item(field)
			if err != nil {
				return nil, err
			}
			items = append(items, value)
		}
		return items, nil
	}
}

func oneOf(choices ...string) parser {
	return func(text string) (any, error) {
		if choice := strings.ToLower(text); slices.Contains(choices, choice) {
			return choice, nil
		}
		return nil, fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
}

func anyText(text string) (any, error) { return text, nil }

func boolean(text string) (any, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return nil, fmt.Errorf("%q is neither true nor false", text)
}

func wholeNumber(text string, most int) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%q is not a whole number from 0 to %d", text, most)
	}
	return n, nil
}

func count(text string) (any, error) { return wholeNumber(text, math.MaxInt32) }

func retries(text string) (any, error) { return wholeNumber(text, maxRetries) }

func repeats(text string) (any, error) {
	n, err := wholeNumber(text, math.MaxInt32)
	if n == 1 {
		return nil, errors.New("everything occurs once: use 2 or more, or 0 for off")
	}
	return n, err
}

func duration(text string) (any, error) {
	d, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || d < 0 {
		return nil, fmt.Errorf("%q is not a duration with a unit, such as 500ms, 45s or 5m", text)
	}
	return d, nil
}

func positiveDuration(text string) (any, error) {
	d, err := duration(text)
	if d == time.Duration(0) {
		return nil, errors.New("must be longer than 0")
	}
	return d, err
}

func size(text string) (any, error) {
	n, err := humanize.ParseBytes(text)
	// The library drops commas, so it would read the decimal comma of 1,5GiB as 15GiB.
	if err != nil || strings.Contains(text, ",") || n < minSize || n > math.MaxInt64/2 {
		return nil, fmt.Errorf("%q is not a size of 1KiB or more, such as 512KiB, 64MiB or 1.5GiB", text)
	}
	return int64(n), nil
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
	if text != "~" && !strings.HasPrefix(filepath.ToSlash(text), "~/") {
		return text, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, text[1:]), err
}
