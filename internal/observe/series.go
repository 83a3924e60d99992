package observe

import (
	"fmt"
	"slices"

	"loopproxy/internal/detect"
	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
)

// The values that the proxy gives our labels.
var (
	modes    = []string{"enforce", "observe", "off"}
	dialects = []string{"chat", "messages", "responses", other}
	channels = names([]detect.Channel{detect.Reasoning, detect.Text, detect.ToolArgs})
	actions  = []string{receipt.ActionRetried, receipt.ActionEnded, receipt.ActionObserved}
	refusals = []string{"too_large", "memory", "slow_client", "bad_request", "foreign_page"}

	thinkingFuses = []string{receipt.FuseTimeout, receipt.FuseVolume}
	otherFuses    = []string{receipt.FuseHardCap, receipt.FuseEmpty, receipt.FuseLeakedCall, receipt.FuseStall}
	failureKinds  = []string{
		receipt.FailureConnect, receipt.FailureStatus, receipt.FailureReset,
		receipt.FailureStall, receipt.FailureInBand, receipt.FailureUnfinished,
	}
)

// startAtZero creates the series before their first event. Prometheus sees no
// increase in a series that is born at 1, and trips are so rare that most of them
// are the first of their series.
func (m *metrics) startAtZero() {
	noRule := []string{""}
	create(m.trips.WithLabelValues, []string{receipt.FuseLoop}, names(detect.Rules()), channels, modelLabels, actions)
	create(m.trips.WithLabelValues, otherFuses, noRule, channels, modelLabels, actions)
	create(m.trips.WithLabelValues, thinkingFuses, noRule, []string{detect.Reasoning.String()}, modelLabels, actions)

	for _, remedy := range provider.Remedies {
		create(m.recoveries.WithLabelValues, []string{levelOf(remedy)}, []string{retryRecovered, retryLooped, retryFailed})
	}
	for _, scrub := range scrubCounts(receipt.Scrubs{}) {
		m.scrubs.WithLabelValues(scrub.kind)
	}
	create(m.stepLoops.WithLabelValues, []string{stepsNudged, stepsStopped, receipt.ActionObserved})
	create(m.holds.WithLabelValues, []string{receipt.HoldReleased, receipt.HoldExpired, receipt.HoldDropped})

	create(m.outcomes.WithLabelValues, modelLabels, names(receipt.Outcomes))
	create(m.optOuts.WithLabelValues, []string{"header", "message"})
	create(m.requests.WithLabelValues, dialects, modelLabels, []string{"200"})
	create(m.duration.WithLabelValues, dialects)
	create(m.tokens.WithLabelValues, []string{"input", "output"}, modelLabels)
	create(m.unguarded.WithLabelValues, names(receipt.UnguardedReasons))
	create(m.upstreamErrors.WithLabelValues, failureKinds)
	create(m.refused.WithLabelValues, refusals)
	create(m.reloads.WithLabelValues, []string{"applied", "refused"})
}

func names[T any](values []T) (all []string) {
	for _, value := range values {
		all = append(all, fmt.Sprint(value))
	}
	return all
}

// create calls series with every combination of one value for each label.
func create[Metric any](series func(...string) Metric, labels ...[]string) {
	var extend func(chosen []string)
	extend = func(chosen []string) {
		if len(chosen) == len(labels) {
			series(chosen...)
			return
		}
		for _, value := range labels[len(chosen)] {
			extend(append(slices.Clip(chosen), value))
		}
	}
	extend(nil)
}
