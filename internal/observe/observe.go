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

	"loopproxy/internal/receipt"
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
	// Token unlocks the status page's excerpts. If it is empty, one is made up.
	Token string
	// TokenVariable is the name of the variable that sets Token, for the page to tell its reader.
	TokenVariable string
}

// Observer is a [receipt.Observer]. Its methods are safe for concurrent
// use. It starts no goroutine, so it needs no closing.
type Observer struct {
	log     *zap.Logger
	metrics *metrics
	journal journal
	tally   tally
	open    atomic.Int64

	version              string
	baseURL              string
	token, tokenVariable string
	// link has the token only if we made it up: an operator's own is not ours to print.
	link    string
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

// New returns an Observer with a metrics registry of its own.
func New(opts Options) *Observer {
	o := &Observer{
		log:           opts.Logger,
		version:       opts.Version,
		baseURL:       strings.TrimRight(opts.BaseURL, "/"),
		token:         strings.TrimSpace(opts.Token),
		tokenVariable: opts.TokenVariable,
		started:       time.Now(),
		drained:       make(chan struct{}),
	}
	o.link = o.baseURL + pagePath
	if o.token == "" {
		o.token = rand.Text()
		o.link += "#token=" + o.token
	}
	if o.log == nil {
		o.log = zap.NewNop()
	}
	o.settings.Store(&settings{mode: opts.Mode, allowedHosts: slices.Clone(opts.AllowedHosts)})
	o.metrics = newMetrics()
	o.metrics.describeProcess(o)
	return o
}

// Begun implements [receipt.Observer].
func (o *Observer) Begun(r *receipt.Receipt) {
	o.open.Add(int64(oneIf(r.Guarded)))
	o.metrics.begun(r)
	requestLog{o.log, r}.begun()
	o.journal.note(r, stillOpen)
}

// AttemptEnded implements [receipt.Observer].
func (o *Observer) AttemptEnded(r *receipt.Receipt) {
	o.metrics.attemptEnded(r)
	requestLog{o.log, r}.attemptEnded()
	o.journal.note(r, stillOpen)
}

// Done implements [receipt.Observer].
func (o *Observer) Done(r *receipt.Receipt) {
	defer o.open.Add(-int64(oneIf(r.Guarded)))
	o.metrics.done(r)
	requestLog{o.log, r}.done()
	o.journal.note(r, ending(r))
	o.tally.done(r, time.Now())
}

// StatusLink returns the status page's address. A token that we made up is in its fragment,
// which no server or access log sees.
func (o *Observer) StatusLink() string { return o.link }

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
func (o *Observer) Totals() Totals { return o.tally.read().Totals }
