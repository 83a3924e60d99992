package main

import (
	"errors"
	"fmt"
	"io"
)

// column holds an arm's result for each prompt.
type column struct {
	name    string
	results []result
}

// row is an arm's line in the table.
type row struct {
	answered, correct, changed share
	cost                       cost
	retries, refused           int
	// faults name the prompts that were changed.
	faults []error
}

// summarise sorts the prompts by what the model did with no proxy.
func summarise(prompts []prompt, direct []result, c column) row {
	var r row
	for i, p := range prompts {
		got := c.results[i]
		switch {
		case direct[i].looped():
			r.answered.add(got.answered())
			if p.Expect != "" {
				r.correct.add(got.correct(p))
			}
			r.cost = append(r.cost, struct{ tokens, direct int }{got.tokens(), direct[i].tokens()})
			r.retries += len(got.Attempts) - 1
			r.refused += got.refusals()
		case direct[i].answered():
			r.changed.add(got.changed())
			if got.changed() {
				r.faults = append(r.faults, fmt.Errorf("%s changed the answer to %q, which does not loop", c.name, p.Text))
			}
		}
	}
	return r
}

// report prints the table, whose first column of results is no proxy's. It
// fails if an arm changed a request that does not loop.
func report(w io.Writer, prompts []prompt, columns []column) error {
	direct := columns[0].results
	base := summarise(prompts, direct, columns[0])
	loops, others := base.answered.trials, base.changed.trials
	fmt.Fprintf(w, "With no proxy %d prompts loop, %d end by themselves, and %d do neither and are left out. In brackets: 95%% intervals.\n\n",
		loops, others, len(prompts)-loops-others)
	fmt.Fprintln(w, "| Arm | Loops that end in an answer | Right, where checkable | Their output tokens, and share of no proxy's | Retries | Refused | Others changed |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|")
	var faults []error
	for _, c := range columns {
		r := summarise(prompts, direct, c)
		fmt.Fprintf(w, "| %s | %s | %s | %s | %d | %d | %s |\n", c.name, r.answered, r.correct, r.cost, r.retries, r.refused, r.changed)
		faults = append(faults, r.faults...)
	}
	return errors.Join(faults...)
}
