package observe

import "loopproxy/internal/receipt"

func (m *metrics) begun(r *receipt.Receipt) {
	for _, scrub := range scrubCounts(r.Scrubs) {
		if scrub.n > 0 {
			m.scrubs.WithLabelValues(scrub.kind).Add(float64(scrub.n))
		}
	}
	if r.Steps.Action != "" {
		m.stepLoops.WithLabelValues(r.Steps.Action).Inc()
	}
	if r.OptOut != "" {
		m.optOuts.WithLabelValues(r.OptOut).Inc()
	}
}

func (m *metrics) attemptEnded(r *receipt.Receipt) {
	a, first := lastAttempt(r), len(r.Attempts) == 1
	if first && a.FirstEvent > 0 {
		m.firstEvent.Observe(a.FirstEvent.Seconds())
	}
	for _, hold := range a.Holds {
		m.holds.WithLabelValues(hold.Outcome).Observe(hold.Length.Seconds())
	}
	for _, t := range a.Trips {
		m.trips.WithLabelValues(t.Fuse, t.Rule, t.Channel.String(), modelLabel(r.Model), t.Action).Inc()
		if t.Action == receipt.ActionObserved {
			continue
		}
		m.spentTokens.Add(amount(a.OutputTokens))
		m.dropped.Add(amount(t.Withheld))
		// Without the proxy there would have been no retry, so cutting one saves nothing.
		if first && r.Resumes == "" {
			m.savedTokens.Add(amount(t.UnspentTokens))
		}
	}
	if a.Remedy != "" {
		m.recoveries.WithLabelValues(levelOf(a.Remedy), retryOutcome(a)).Inc()
	}
	m.failure(a.Failure)
}

func (m *metrics) done(r *receipt.Receipt) {
	dialect, model := dialectLabel(r), modelLabel(r.Model)
	m.requests.WithLabelValues(dialect, model, codeLabel(r.Status)).Inc()
	m.duration.WithLabelValues(dialect).Observe(r.Duration.Seconds())
	if isModelCall(r) {
		m.outcomes.WithLabelValues(model, string(ending(r))).Inc()
		m.tokens.WithLabelValues("input", model).Add(amount(r.InputTokens))
		m.tokens.WithLabelValues("output", model).Add(amount(r.OutputTokens))
	}
	for _, reason := range r.Unguarded {
		m.unguarded.WithLabelValues(string(reason)).Inc()
	}
	if r.Refused != "" {
		m.refused.WithLabelValues(r.Refused).Inc()
	}
	m.failure(relayFailure(r))
	m.faults.Add(float64(len(r.Faults)))
}

func (m *metrics) failure(f *receipt.Failure) {
	if f != nil {
		m.upstreamErrors.WithLabelValues(f.Kind).Inc()
	}
}

// amount makes a figure from the upstream safe for a counter, which panics when it is asked to fall.
func amount(n int) float64 { return float64(max(n, 0)) }
