package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"loopproxy/internal/terminal"
)

// Verdict is how much a finding matters.
type Verdict string

// The verdicts, as they are printed.
const (
	Fine    Verdict = "ok"
	Note    Verdict = "note"
	Problem Verdict = "FAIL"
)

// A Finding is the result of one check.
type Finding struct {
	Verdict       Verdict
	Subject, Text string
	// Mends are the lines that say what to do.
	Mends []string
}

// A Report is all the findings, in the order of reading.
type Report []Finding

// HasProblem reports whether anything needs mending.
func (r Report) HasProblem() bool {
	return slices.ContainsFunc(r, func(f Finding) bool { return f.Verdict == Problem })
}

// String is the report for a terminal, safe to paste into a bug report.
func (r Report) String() string {
	var out strings.Builder
	line := func(verdict Verdict, subject, text string) {
		fmt.Fprintf(&out, "%-4s  %-8s  %s\n", verdict, subject, terminal.Harmless(withoutKeys(text)))
	}
	for _, f := range r {
		line(f.Verdict, f.Subject, f.Text)
		for _, mend := range f.Mends {
			line("", "", "  "+mend)
		}
	}
	if strings.Contains(out.String(), hidden) {
		line(Note, "keys", hidden+" stands for a part of a URL that may be a key; keep it as it is")
	}
	return out.String()
}

const hidden = "HIDDEN"

var (
	urlWithPath = regexp.MustCompile(`(https?://[^/\s]+)(/\S*)`)
	keyInPath   = regexp.MustCompile(`\bsk[-_][\w%-]+|[\w%-]{20,}`)
)

// withoutKeys hides the keys that some gateways take as a part of the path.
func withoutKeys(text string) string {
	return urlWithPath.ReplaceAllStringFunc(text, func(url string) string {
		parts := urlWithPath.FindStringSubmatch(url)
		return parts[1] + keyInPath.ReplaceAllString(parts[2], hidden)
	})
}
