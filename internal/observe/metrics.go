package observe

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const namespace = "loopproxy"

// Answers stream for many minutes, and a queued request may wait ten.
var (
	durationBuckets   = []float64{0.1, 0.5, 1, 2.5, 5, 10, 20, 45, 90, 180, 300, 600, 1200}
	firstEventBuckets = []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 600}
	holdBuckets       = []float64{0.05, 0.25, 0.5, 1, 2, 5, 10, 20, 60}
)

type metrics struct {
	registry *prometheus.Registry

	requests, tokens, trips, recoveries, scrubs, stepLoops         *prometheus.CounterVec
	unguarded, upstreamErrors, refused, reloads, outcomes, optOuts *prometheus.CounterVec
	spentTokens, savedTokens, dropped, faults                      prometheus.Counter
	duration, holds                                                *prometheus.HistogramVec
	firstEvent                                                     prometheus.Observer
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.describeTraffic()
	m.describeGuard()
	m.startAtZero()
	return m
}

func (m *metrics) describeTraffic() {
	m.requests = m.counter("requests_total", "Client requests that have ended.", "dialect", "model", "code")
	m.outcomes = m.counter("request_outcomes_total", "Model calls that have ended, by how.", "model", "outcome")
	m.optOuts = m.counter("opt_outs_total", "Requests that switched the guard off or to observing.", "by")
	m.duration = m.histogram("request_duration_seconds", "Time from a request's arrival to its end, retries included.", durationBuckets, "dialect")
	m.firstEvent = m.histogram("first_event_seconds", "Time until a stream's first event.", firstEventBuckets).WithLabelValues()
	m.tokens = m.counter("tokens_total", "Tokens in the usage that clients were given.", "type", "model")
	m.unguarded = m.counter("unguarded_total", "Requests relayed with less guarding.", "reason")
	m.upstreamErrors = m.counter("upstream_errors_total", "Failures of the upstream.", "kind")
	m.refused = m.counter("refused_requests_total", "Requests that the proxy turned away or gave up on.", "reason")
	m.faults = m.counter("faults_total", "Panics that the proxy recovered from.").WithLabelValues()
	m.reloads = m.counter("config_reloads_total", "Attempts to reload the configuration.", "result")
}

func (m *metrics) describeGuard() {
	m.trips = m.counter("trips_total", "Fuses that tripped.", "fuse", "rule", "channel", "model", "action")
	m.recoveries = m.counter("recoveries_total", "Retries after a trip, by how they went.", "level", "outcome")
	m.scrubs = m.counter("history_scrubs_total", "Removals from the history of outgoing requests.", "kind")
	m.stepLoops = m.counter("step_loops_total", "Requests in which the steps of a turn were found to repeat.", "action")
	m.holds = m.histogram("hold_duration_seconds", "Time for which events were kept from the client.", holdBuckets, "outcome")
	m.dropped = m.counter("dropped_characters_total", "Characters of cut attempts that never reached the client.").WithLabelValues()
	m.spentTokens = m.counter("estimated_tokens_spent_total", "Output tokens of attempts that were cut: the upstream's count, or else an estimate.").WithLabelValues()
	m.savedTokens = m.counter("estimated_tokens_saved_total", "Upper bound on the output tokens that cut loops would have gone on to spend.").WithLabelValues()
}

// describeProcess adds the gauges, which read the Observer when they are scraped.
func (m *metrics) describeProcess(o *Observer) {
	m.gauge("build_info", "Always 1; the labels describe the binary.",
		prometheus.Labels{"version": o.version, "goversion": runtime.Version()},
		func() float64 { return 1 })
	m.gauge("open_streams", "Streams that are open now.", nil,
		func() float64 { return float64(o.open.Load()) })
	m.gauge("config_last_reload_successful", "0 if the last reload was refused, otherwise 1.", nil,
		func() float64 { return float64(oneIf(!o.settings.Load().reloadFailed)) })
	for _, mode := range modes {
		m.gauge("mode", "1 for the mode in force, 0 for the others.", prometheus.Labels{"mode": mode},
			func() float64 { return float64(oneIf(o.settings.Load().mode == mode)) })
	}
}

func (m *metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
}

func (m *metrics) histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	opts := prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}
	return promauto.With(m.registry).NewHistogramVec(opts, labels)
}

func (m *metrics) gauge(name, help string, labels prometheus.Labels, read func() float64) {
	opts := prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help, ConstLabels: labels}
	promauto.With(m.registry).NewGaugeFunc(opts, read)
}
