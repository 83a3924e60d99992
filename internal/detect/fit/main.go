// Command fit scores the detector on a labelled corpus, fits its numbers and cross-checks them.
//
//	go run ./internal/detect/fit [-fit] [-sensitivity LEVEL] FILE.jsonl[.gz]...
//
// A line has id, label ("loop" or "healthy"), channel, text and source, and may have prompt. A loop has
// onset, and may have kind and by, the latest allowed cut past the onset; both count characters.
// A sample with no source is a fixed case: it binds every fit and is scored apart.
//
// With -fit, it prints the changes that would lower the cost. Make one, and run it again until there is
// none. It then fits again without each source in turn, and scores that source with those numbers.
package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"loopproxy/internal/detect"
)

func main() {
	fit := flag.Bool("fit", false, "fit the numbers and leave one source out at a time")
	level := flag.String("sensitivity", "normal", "low, normal or high")
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), *level, *fit); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, paths []string, level string, fit bool) error {
	sensitivity, err := detect.ParseSensitivity(level)
	if err != nil {
		return err
	}
	var samples []*sample
	for _, path := range paths {
		more, err := readCorpus(path)
		if err != nil {
			return err
		}
		samples = append(samples, more...)
	}
	if len(samples) == 0 {
		return fmt.Errorf("no samples in %q: name the files of a corpus", paths)
	}
	sourced := slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return s.Source == "" })
	cases := slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return s.Source != "" })
	report(out, "corpus", replayAll(sourced, detect.Options{Sensitivity: sensitivity}))
	report(out, "cases", replayAll(cases, detect.Options{Sensitivity: sensitivity}))
	if fit {
		trials := tryNeighbours(samples)
		report(out, "each source left out", crossCheck(out, sourced, trials, sensitivity))
	}
	return nil
}

// crossCheck replays each repository with the numbers that the others would choose.
func crossCheck(out io.Writer, samples []*sample, trials []trial, sensitivity detect.Sensitivity) []outcome {
	byRepository := map[string][]*sample{}
	for _, s := range samples {
		byRepository[s.repository()] = append(byRepository[s.repository()], s)
	}
	onAll := choose(trials, func(string) bool { return true })
	fmt.Fprintln(out, "changes that lower the cost:", onAll)
	var outcomes []outcome
	for _, left := range slices.Sorted(maps.Keys(byRepository)) {
		chosen := choose(trials, func(repository string) bool { return repository != left })
		if !slices.EqualFunc(chosen, onAll, func(a, b trial) bool { return a.String() == b.String() }) {
			fmt.Fprintf(out, "without %s: %v\n", left, chosen)
		}
		outcomes = append(outcomes, replayAll(byRepository[left], detect.Options{Tuning: with(chosen...), Sensitivity: sensitivity})...)
	}
	return outcomes
}

func report(out io.Writer, title string, outcomes []outcome) {
	for _, o := range outcomes {
		if fault := o.fault(); fault != "" {
			fmt.Fprintf(out, "  %s: %s (%s) %s\n", fault, o.ID, o.Channel, o.rule)
		}
	}
	if len(outcomes) > 0 {
		fmt.Fprintf(out, "%s: %s\n", title, figures(outcomes))
	}
}
