package doctor

import (
	"fmt"
	"slices"
	"strings"

	"loopproxy/internal/observe"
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
		fmt.Fprintf(&out, "%-4s  %-8s  %s\n", verdict, subject, terminal.Harmless(observe.WithoutKeys(text)))
	}
	for _, f := range r {
		line(f.Verdict, f.Subject, f.Text)
		for _, mend := range f.Mends {
			line("", "", "  "+mend)
		}
	}
	if strings.Contains(out.String(), observe.Hidden) {
		line(Note, "keys", observe.Hidden+" stands for a part of a URL that may be a key; keep it as it is")
	}
	return out.String()
}
