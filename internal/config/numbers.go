package config

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// maxRetries keeps recovery cheaper than the loop that it replaces.
	maxRetries = 10
	// minSize catches a size whose unit was forgotten.
	minSize = 1 << 10
	maxSize = math.MaxInt64 / 2
)

// dottedThousands matches 200.000 and 1.500ms, whose dot parts thousands in much of the world.
// Nobody ends a fraction with a zero for its own sake, so 1.125GiB is a fraction.
var dottedThousands = regexp.MustCompile(`^\+?[1-9]\d{0,2}\.\d\d0(\D|$)`)

func checkDot(text string) error {
	if dottedThousands.MatchString(text) {
		return fmt.Errorf("the dot in %q may part thousands or decimals: leave out the dot, or the zeros at the end", text)
	}
	return nil
}

// integer reads a whole number in any spelling of YAML, JSON or TOML, such as 2e6 or 2_000_000. A leading zero is not octal.
func integer(text string) (int64, bool) {
	const maxDigits, precision = 40, 256
	if len(text) > maxDigits {
		return 0, false
	}
	number, _, err := big.ParseFloat(strings.ReplaceAll(text, "_", ""), 0, precision, big.ToNearestEven)
	if err != nil {
		return 0, false
	}
	n, accuracy := number.Int64()
	return n, accuracy == big.Exact
}

func wholeNumber(text string, most int64) (int, error) {
	if err := checkDot(text); err != nil {
		return 0, err
	}
	n, ok := integer(text)
	if !ok || n < 0 || n > most {
		return 0, fmt.Errorf("%q is not a whole number from 0 to %d", text, most)
	}
	return int(n), nil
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
	if n, ok := integer(text); ok && n == 0 {
		return time.Duration(0), nil
	}
	d, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || d < 0 {
		return nil, fmt.Errorf("%q is not a duration with a unit, such as 500ms, 45s or 5m", text)
	}
	return d, checkDot(text)
}

func positiveDuration(text string) (any, error) {
	d, err := duration(text)
	if d == time.Duration(0) {
		return nil, errors.New("must be longer than 0")
	}
	return d, err
}

func size(text string) (any, error) {
	if err := checkDot(text); err != nil {
		return nil, err
	}
	n, ok := integer(text)
	// The library drops commas, so it would read the decimal comma of 1,5GiB as 15GiB.
	if bytes, err := humanize.ParseBytes(text); !ok && err == nil && bytes <= maxSize && !strings.Contains(text, ",") {
		n, ok = int64(bytes), true
	}
	if !ok || n < minSize || n > maxSize {
		return nil, fmt.Errorf("%q is not a size of 1KiB or more, such as 512KiB, 64MiB or 1.5GiB", text)
	}
	return n, nil
}
