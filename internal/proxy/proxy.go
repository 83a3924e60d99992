// Package proxy is the HTTP side: routes, the upstream, and the attempts that
// make up one request.
package proxy

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"

	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/observe"
	"loopproxy/internal/sanitize"
)

// Options connect a proxy to the rest of the program.
type Options struct {
	Reporter Reporter
	// Own serves the routes that are not the upstream's.
	Own http.Handler
	// Capture, if set, is given each cut attempt when there is a capture_dir.
	Capture func(config.Config, Cut)
}

// Proxy serves the upstream's whole origin.
type Proxy struct {
	options   Options
	report    safeReporter
	own       *chi.Mux
	settings  atomic.Pointer[settings]
	transport *http.Transport
	parser    *dialect.Parser
	sanitizer *sanitize.Sanitizer
	memory    budget
	captures  sync.WaitGroup
	explain   func(marker.Stop) string

	running context.Context
	abort   context.CancelFunc
}

// Why a request's context is cancelled.
var (
	errAborted    = errors.New("loopproxy is shutting down")
	errClientGone = errors.New("the client left")
)

// New returns a proxy with the given settings.
func New(cfg config.Config, options Options) (*Proxy, error) {
	p := &Proxy{
		options:   options,
		report:    safeReporter{options.Reporter},
		own:       chi.NewRouter(),
		transport: newTransport(),
		parser:    dialect.NewParser(cfg.Limits.CacheBytes / 2),
		sanitizer: sanitize.New(cfg.Limits.CacheBytes / 2),
		explain:   marker.Stop.Explain,
	}
	p.running, p.abort = context.WithCancel(context.Background())
	if options.Own != nil {
		for _, pattern := range []string{"/metrics", "/healthz", "/readyz", "/loopproxy", "/loopproxy/*"} {
			p.own.Handle(pattern, options.Own)
		}
		p.own.Method(http.MethodGet, "/", options.Own)
	}
	if err := p.Reload(cfg); err != nil {
		return nil, err
	}
	return p, nil
}

// Reload changes the settings of requests to come. Open ones keep theirs.
func (p *Proxy) Reload(cfg config.Config) error {
	s, err := newSettings(cfg)
	if err == nil {
		p.settings.Store(s)
	}
	return err
}

// Abort ends all open requests in a way that makes their clients ask again.
func (p *Proxy) Abort() {
	p.abort()
	p.transport.CloseIdleConnections()
}

// AwaitCaptures returns when the cuts of finished requests have been saved.
func (p *Proxy) AwaitCaptures() { p.captures.Wait() }

// ServeHTTP never redirects and never cleans a path: DSH takes any 3xx for a
// failure, and doubles a slash if its base URL ends in one.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.own.Match(chi.NewRouteContext(), r.Method, r.URL.Path) {
		p.options.Own.ServeHTTP(w, r)
		return
	}
	c := &call{proxy: p, settings: p.settings.Load(), request: r, start: time.Now()}
	c.client = newClient(w, c.settings.Limits.ClientTimeout)
	if r.Method == http.MethodPost {
		c.dialect = dialect.ForPath(r.URL.Path)
	}
	c.ctx, c.cancel = context.WithCancelCause(r.Context())
	defer c.cancel(nil)
	defer context.AfterFunc(p.running, func() { c.cancel(errAborted) })()
	defer c.finish()
	c.serve()
}

// call is one request of a client.
type call struct {
	proxy    *Proxy
	settings *settings
	request  *http.Request
	client   *client
	dialect  dialect.Dialect // nil on a route that is not guarded
	start    time.Time
	ctx      context.Context
	cancel   context.CancelCauseFunc

	model    string
	usage    dialect.Usage
	reserved int64   // of the proxy's memory budget
	buffer   *[]byte // holds the body, if it came from a pool
	payloads []*payload
}

const modeHeader = "X-Loopproxy-Mode"

func (c *call) serve() {
	mode := c.settings.Mode
	if asked := strings.ToLower(c.request.Header.Get(modeHeader)); asked != "" && c.settings.AllowOverride {
		if asked != config.ModeEnforce && asked != config.ModeObserve && asked != config.ModeOff {
			c.refuse(http.StatusBadRequest, "bad_request", modeHeader+" must be enforce, observe or off")
			return
		}
		mode = asked
	}
	if c.dialect == nil || mode == config.ModeOff && c.settings.Mode != config.ModeEnforce {
		c.passStreaming()
		return
	}
	if x := c.readExchange(mode); x != nil {
		x.run()
	}
}

// refuse turns a request away. The reason is a metric label and the error's code.
func (c *call) refuse(status int, reason, message string) {
	c.proxy.report.do(func(r Reporter) { r.Refused(reason) })
	c.fail(status, reason, message)
}

// fail answers with an error of our own.
func (c *call) fail(status int, code, message string) {
	body := c.errorBody(status, code, message)
	c.client.Header().Set("Content-Type", "application/json")
	c.client.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if status == http.StatusServiceUnavailable {
		c.client.Header().Set("Retry-After", "1")
	}
	c.client.WriteHeader(status)
	_, _ = c.client.Write(body) // a client that has left needs no error
}

func (c *call) errorBody(status int, code, message string) []byte {
	shape := c.dialect
	if shape == nil {
		if shape = dialect.Chat; isAnthropic(c.request) {
			shape = dialect.Messages
		}
	}
	return shape.ErrorBody(status, code, "loopproxy: "+message)
}

func (c *call) finish() {
	c.releaseBody()
	c.client.renewDeadline() // for the end of the body, which the server writes
	name := "other"
	if c.dialect != nil {
		name = c.dialect.Name()
	}
	c.proxy.report.do(func(r Reporter) {
		if c.client.tooSlow() {
			r.Refused("slow_client")
		}
		r.Request(observe.Request{Dialect: name, Model: c.model, Status: c.client.status,
			Duration: time.Since(c.start), InputTokens: c.usage.Input, OutputTokens: c.usage.Output})
	})
}
