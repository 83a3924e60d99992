package main

import (
	"fmt"
	"slices"

	"loopproxy/internal/detect"
)

// figures describes a set of outcomes in one line.
func figures(outcomes []outcome) string {
	var cuts [3][]int
	var leaks, losses []int
	var healthy, held, chars int
	faults := map[string]int{}
	for _, o := range outcomes {
		faults[o.fault()]++
		if o.isLoop() {
			cuts[o.channel] = append(cuts[o.channel], o.cut())
			leaks, losses = append(leaks, o.leak()), append(losses, o.lost())
		} else {
			healthy, held, chars = healthy+1, held+o.held, chars+o.chars
		}
	}
	return fmt.Sprintf("caught %d/%d, late %d, false cuts %d/%d, false stalls %d, median cut %d in reasoning and %d in text, "+
		"leak %d (p90 %d), lost p90 %d, held %.2f%%",
		len(leaks)-faults["missed"], len(leaks), faults["late"], faults["false cut"], healthy, faults["false stall"],
		percentile(cuts[detect.Reasoning], 50), percentile(cuts[detect.Text], 50),
		percentile(leaks, 50), percentile(leaks, 90), percentile(losses, 90), 100*float64(held)/float64(max(1, chars)))
}

func percentile(values []int, p int) int {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)*p/100]
}
