// Package server runs the proxy as a process does: listeners, log, reloads and the drain.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"go.uber.org/zap"

	"loopproxy/internal/capture"
	"loopproxy/internal/config"
	"loopproxy/internal/observe"
	"loopproxy/internal/proxy"
	"loopproxy/internal/receipt"
)

// idleTimeout outlasts the 90 s for which common clients keep a connection, so that they close it and not we.
const idleTimeout = 2 * time.Minute

// Options are what a Server needs from its process.
type Options struct {
	// Sources are read at the start and at every reload.
	Sources config.Sources
	Log     io.Writer
	Version string
}

// A Server is a running proxy.
type Server struct {
	// URL is the base URL to give to clients on this machine.
	URL      string
	Observer *observe.Observer

	log      *zap.Logger
	level    zap.AtomicLevel
	proxy    *proxy.Proxy
	captures *capture.Observer
	main     *http.Server
	metrics  *http.Server
	failed   chan error
	reloads  chan struct{}
	started  config.Config
	address  string
	ballast  []byte
	// stopWatching ends the watch on the config file.
	stopWatching func()

	mu      sync.Mutex // guards current
	current config.Loaded
}

// Start listens and serves until Drain or Close. It follows changes to the config file.
func Start(opts Options) (*Server, error) {
	cfg, err := config.Load(opts.Sources)
	if err != nil {
		return nil, err
	}
	if err := cfg.CheckKeys(os.Getenv); err != nil {
		return nil, err
	}
	s := &Server{started: cfg.Config, current: cfg, failed: make(chan error, 2), reloads: make(chan struct{}, 1)}
	if s.log, s.level, err = observe.NewLogger(opts.Log, cfg.Log.Level, cfg.Log.Format); err != nil {
		return nil, err
	}
	if err := prepareCaptures(cfg); err != nil {
		return nil, err
	}
	main, metrics, err := listen(cfg)
	if err != nil {
		return nil, err
	}
	s.address = withPort(cfg.Listen, main)
	s.URL = LocalURL(s.address)
	s.Observer = observe.New(observe.Options{
		Logger: s.log, Version: opts.Version, BaseURL: s.URL, Mode: cfg.Mode, AllowedHosts: cfg.AllowedHosts,
		Token: os.Getenv(cfg.Status.TokenEnv), TokenVariable: cfg.Status.TokenEnv,
	})
	s.ballast = paceCollector(s.log)
	own := s.Observer.Handler()
	s.captures = capture.NewObserver(s.captureSettings, s.log)
	if s.proxy, err = proxy.New(cfg.Config, proxy.Options{Observers: []receipt.Observer{s.Observer, s.captures}, Own: own}); err != nil {
		return nil, errors.Join(err, closeAll(main, metrics))
	}
	redirectStandardLog(s.log)
	ctx, cancel := context.WithCancel(context.Background())
	s.stopWatching = cancel
	go cfg.Watch(ctx, opts.Sources, s.reloads, s.apply)
	s.main, s.metrics = s.serve(main, s.proxy), s.serve(metrics, own)
	s.announce(cfg, metrics, opts.Version)
	return s, nil
}

// Failed yields the error of a listener that has stopped by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// serve returns a server even for no listener, so that stopping needs no cases.
func (s *Server) serve(listener net.Listener, handler http.Handler) *http.Server {
	// ReadTimeout covers the headers and any body that nobody reads; the proxy renews the deadline for one that it does.
	// A WriteTimeout would end long streams.
	server := &http.Server{Handler: handler, ReadTimeout: s.started.Limits.ClientTimeout, IdleTimeout: idleTimeout}
	if listener != nil {
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				s.failed <- err
			}
		}()
	}
	return server
}

func (s *Server) announce(cfg config.Loaded, metrics net.Listener, version string) {
	fields := []zap.Field{
		zap.String("url", s.URL), zap.String("upstream", cfg.Upstream),
		zap.String("mode", cfg.Mode), zap.String("preset", cfg.Preset), zap.String("version", version),
	}
	if len(cfg.Routes) > 0 {
		fields = append(fields, zap.Strings("routes", cfg.Upstreams()))
	}
	if metrics != nil {
		fields = append(fields, zap.String("metrics_url", LocalURL(withPort(cfg.MetricsListen, metrics))))
	}
	s.log.Info("listening", fields...)
	for _, note := range cfg.Notes {
		s.log.Info(note)
	}
	if limit := debug.SetMemoryLimit(-1); limit/4 < cfg.Limits.TotalRequestBytes {
		s.log.Info("memory is limited, so requests may take only a quarter of it", zap.String("memory_limit", humanize.IBytes(uint64(limit))))
	}
}

func prepareCaptures(cfg config.Loaded) error {
	if cfg.CaptureDir == "" {
		return nil
	}
	if err := capture.Prepare(cfg.CaptureDir); err != nil {
		return cfg.Fault("capture_dir", fmt.Errorf("cannot be written: %w", err))
	}
	return nil
}

func (s *Server) captureSettings() (dir string, maxBytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.CaptureDir, s.current.CaptureMaxBytes
}
