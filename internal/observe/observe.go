// Package observe tells the operator what the proxy does: metrics, logs, probes
// and the status page. It is the one place that decides what may be published.
package observe

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// Options describe the process that is observed.
type Options struct {
	// Logger may be nil, which discards the log.
	Logger  *zap.Logger
	Version string
	// BaseURL is the address that clients are given, such as http://127.0.0.1:8787.
	BaseURL string
	Mode    string
	// AllowedHosts are the names, besides localhost and IP addresses, under which
	// a browser may open our pages.
	AllowedHosts []string
}

// Totals count what has happened since the process started.
type Totals struct {
	Requests  int `json:"requests"`
	Trips     int `json:"trips"`
	Recovered int `json:"recovered"`
	Scrubs    int `json:"scrubs"`
}

// Observer records what the proxy reports. Its methods are safe for concurrent
// use. It starts no goroutine, so it needs no closing.
type Observer struct {
	log     *zap.Logger
	metrics *metrics
	journal journal
	tally   tally

	version string
	baseURL string
	token   string
	started time.Time

	settings atomic.Pointer[settings]
	watchers atomic.Int64

	drainOnce sync.Once
	drained   chan struct{}
}

// settings are what a reload can change.
type settings struct {
	mode         string
	allowedHosts []string
	reloadFailed bool
}

// tally holds the status page's figures, which are cheaper to keep here than to
// sum from the labelled metrics.
type tally struct {
	open, requests, trips, recovered, scrubs          atomic.Int64
	savedTokens, stepLoops, unguarded, upstreamErrors atomic.Int64
}

// New returns an Observer with a metrics registry of its own.
func New(opts Options) *Observer {
	o := &Observer{
		log:     opts.Logger,
		version: opts.Version,
		baseURL: strings.TrimRight(opts.BaseURL, "/"),
		token:   rand.Text(),
		started: time.Now(),
		drained: make(chan struct{}),
	}
	if o.log == nil {
		o.log = zap.NewNop()
	}
	o.settings.Store(&settings{mode: opts.Mode, allowedHosts: slices.Clone(opts.AllowedHosts)})
	o.metrics = newMetrics()
	o.metrics.describeProcess(o)
	return o
}

// StatusLink returns the status page's address with the token that unlocks the
// excerpts. The token is in the fragment, which no server or access log sees.
func (o *Observer) StatusLink() string {
	return o.baseURL + pagePath + "#token=" + o.token
}

// Drain makes /readyz fail and closes the live feeds, which would otherwise hold
// up the server's shutdown.
func (o *Observer) Drain() {
	o.drainOnce.Do(func() { close(o.drained) })
}

func (o *Observer) draining() bool {
	select {
	case <-o.drained:
		return true
	default:
		return false
	}
}

// Reloaded records that a new configuration is in force.
func (o *Observer) Reloaded(mode string, allowedHosts []string) {
	o.settings.Store(&settings{mode: mode, allowedHosts: slices.Clone(allowedHosts)})
	o.metrics.reloads.WithLabelValues("applied").Inc()
	o.log.Info("configuration reloaded", zap.String("mode", mode))
}

// ReloadFailed records that a new configuration was refused.
func (o *Observer) ReloadFailed(err error) {
	kept := *o.settings.Load()
	kept.reloadFailed = true
	o.settings.Store(&kept)
	o.metrics.reloads.WithLabelValues("refused").Inc()
	o.log.Error("configuration refused, keeping the old one", zap.Error(err))
}

// Totals returns the counts since the process started.
func (o *Observer) Totals() Totals {
	return Totals{
		Requests:  int(o.tally.requests.Load()),
		Trips:     int(o.tally.trips.Load()),
		Recovered: int(o.tally.recovered.Load()),
		Scrubs:    int(o.tally.scrubs.Load()),
	}
}
