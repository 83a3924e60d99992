package observe

import "slices"

// The values that the proxy gives our labels.
var (
	modes    = []string{"enforce", "observe", "off"}
	dialects = []string{"chat", "messages", "responses", other}
	channels = []string{"reasoning", "text", "tool_args"}
	actions  = []string{actionRetried, actionEnded, actionObserved}
	rules    = []string{
		"tight-period-loop", "char-collapse-loop", "sentence-recycle", "gram-recycle",
		"sparse-repeat", "counter-loop", "token-leak",
	}
)

// startAtZero creates the series before their first event. Prometheus sees no
// increase in a series that is born at 1, and trips are so rare that most of them
// are the first of their series.
func (m *metrics) startAtZero() {
	noRule := []string{""}
	create(m.trips.WithLabelValues, []string{"degenerate-loop"}, rules, channels, modelLabels, actions)
	create(m.trips.WithLabelValues, []string{"hard-cap"}, noRule, channels, modelLabels, actions)
	create(m.trips.WithLabelValues, []string{"thinking-only-timeout", "thinking-volume"}, noRule, []string{"reasoning"}, modelLabels, actions)

	create(m.recoveries.WithLabelValues, []string{"0", "1", "2", "3"}, []string{outcomeRecovered, outcomeLooped, outcomeFailed})
	create(m.scrubs.WithLabelValues, []string{"loop", "marker", "token", "copy"})
	create(m.stepLoops.WithLabelValues, []string{"nudged", "stopped", actionObserved})
	create(m.holds.WithLabelValues, []string{"released", "expired", "dropped"})

	create(m.requests.WithLabelValues, dialects, modelLabels, []string{"200"})
	create(m.duration.WithLabelValues, dialects)
	create(m.tokens.WithLabelValues, []string{"input", "output"}, modelLabels)
	create(m.unguarded.WithLabelValues, UnguardedReasons)
	create(m.upstreamErrors.WithLabelValues, []string{"connect", "status", "reset", "stall", "in_band"})
	create(m.refused.WithLabelValues, []string{"too_large", "memory", "slow_client", "bad_request"})
	create(m.reloads.WithLabelValues, []string{"applied", "refused"})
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
