package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/prometheus/procfs"

	"loopproxy/bench/target"
)

// report is a workload's results, written as one Markdown table a figure.
type report struct {
	workload
	targets []string
	rows    []row
}

type row struct {
	name string
	samples
}

func (r report) write(out io.Writer) {
	header := append([]string{"case"}, r.targets...)
	compared := slices.Contains(r.targets, target.Loopproxy) && slices.Contains(r.targets, target.ReverseProxy)
	if compared {
		header = append(header, "loopproxy ÷ reverseproxy (range)")
	}
	for figure, name := range r.figures {
		fmt.Fprintf(out, "\n%s (%s): %s; median of %d\n\n", r.name, r.title, name, r.rounds)
		table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
		line := func(cells []string) { fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells, "\t| ")) }
		line(header)
		line(slices.Repeat([]string{"---"}, len(header)))
		for _, row := range r.rows {
			cells := []string{row.name}
			for _, name := range r.targets {
				cells = append(cells, number(median(row.values(name, figure))))
			}
			if compared {
				cells = append(cells, row.ratio(figure))
			}
			line(cells)
		}
		table.Flush()
	}
}

func (s samples) values(name string, figure int) (values []float64) {
	for _, sample := range s[name] {
		values = append(values, sample[figure])
	}
	return values
}

// ratio divides within each round, where both targets met the same conditions.
func (s samples) ratio(figure int) string {
	ratios := s.values(target.Loopproxy, figure)
	for round, base := range s.values(target.ReverseProxy, figure) {
		ratios[round] /= base
	}
	return fmt.Sprintf("%s (%s–%s)", number(median(ratios)), number(slices.Min(ratios)), number(slices.Max(ratios)))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// number keeps about three digits.
func number(v float64) string {
	decimals := 0
	switch {
	case math.IsNaN(v):
		return "–"
	case v < 10:
		decimals = 2
	case v < 100:
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

func machine() string {
	model := runtime.GOARCH
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := fs.CPUInfo(); len(cpus) > 0 && cpus[0].ModelName != "" {
			model = cpus[0].ModelName
		}
	}
	return fmt.Sprintf("%d cores of %s, %s", runtime.NumCPU(), model, runtime.Version())
}
