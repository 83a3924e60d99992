// Package proxy is the HTTP side. It takes a request through its route, its plan and its attempts to a reply.
package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"

	"loopproxy/internal/agent"
	"loopproxy/internal/body"
	"loopproxy/internal/config"
	"loopproxy/internal/dialects"
	"loopproxy/internal/memory"
	"loopproxy/internal/receipt"
	"loopproxy/internal/recovery"
	"loopproxy/internal/reply"
	"loopproxy/internal/route"
	"loopproxy/internal/upstream"
)

// Options connect a proxy to the rest of the program.
type Options struct {
	Observers []receipt.Observer
	// Own serves the paths that are not the upstream's.
	Own http.Handler
	// Transport, if set, stands in for the network.
	Transport http.RoundTripper
}

// Proxy serves the upstream's whole origin.
type Proxy struct {
	options Options
	own     *chi.Mux
	routes  atomic.Pointer[route.Table]
	shared  *shared

	running context.Context
	abort   context.CancelFunc
}

// shared is what requests have in common, whatever their settings.
type shared struct {
	readers
	memory    memory.Budget
	bodies    body.Store
	comebacks *recovery.Comebacks
}

var errShutdown = errors.New("loopproxy is shutting down")

// New returns a proxy with the given settings.
func New(cfg config.Config, options Options) (*Proxy, error) {
	if options.Transport == nil {
		options.Transport = upstream.NewTransport()
	}
	p := &Proxy{options: options, own: chi.NewRouter(),
		shared: &shared{readers: newReaders(cfg.Limits.CacheBytes), comebacks: recovery.NewComebacks()}}
	p.running, p.abort = context.WithCancel(context.Background())
	if options.Own != nil {
		for _, pattern := range []string{"/metrics", "/healthz", "/readyz", "/loopproxy", "/loopproxy/*"} {
			p.own.Handle(pattern, options.Own)
		}
		// What a browser asks for by itself is no client's traffic.
		for _, pattern := range []string{"/", "/favicon.ico", "/apple-touch-icon*"} {
			p.own.Method(http.MethodGet, pattern, options.Own)
		}
	}
	if err := p.Reload(cfg); err != nil {
		return nil, err
	}
	return p, nil
}

// Reload changes the settings of requests to come. Open ones keep theirs.
func (p *Proxy) Reload(cfg config.Config) error {
	routes, err := route.NewTable(cfg, p.options.Transport)
	if err == nil {
		p.routes.Store(routes)
		// Most of a limited process is left to the collector and to the connections of open streams.
		p.shared.memory.SetLimit(min(cfg.Limits.TotalRequestBytes, debug.SetMemoryLimit(-1)/4))
	}
	return err
}

// Abort ends all open requests in a way that makes their clients ask again.
func (p *Proxy) Abort() {
	p.abort()
	(&http.Client{Transport: p.options.Transport}).CloseIdleConnections()
}

// ServeHTTP never redirects and never cleans a path: DSH takes any 3xx for a
// failure, and doubles a slash if its base URL ends in one.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.own.Match(chi.NewRouteContext(), r.Method, r.URL.Path) {
		p.options.Own.ServeHTTP(w, r)
		return
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(p.running, func() { cancel(errShutdown) })()

	const idChars = 16
	record := &recorder{observers: p.options.Observers, Receipt: receipt.Receipt{
		ID: rand.Text()[:idChars], ClientID: r.Header.Get("X-Request-Id"), Began: time.Now(),
		Agent: agent.Identify(r.Header).Name, Conversation: agent.Conversation(r.Header),
	}}
	routes := p.routes.Load()
	c := &call{in: r.WithContext(ctx), record: record, client: reply.NewClient(w, &record.Receipt, routes.Default.Limits.ClientTimeout)}
	if r.Method == http.MethodPost {
		c.dialect = dialects.ForPath(r.URL.Path)
	}
	defer c.close()
	if x := (&intake{c, routes, p.shared}).admit(); x != nil {
		x.run()
	}
}
