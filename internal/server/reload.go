package server

import (
	"context"
	"errors"
	"os"
	"slices"

	"go.uber.org/zap"

	"loopproxy/internal/config"
)

func (s *Server) watch(cfg config.Loaded) {
	ctx, cancel := context.WithCancel(context.Background())
	s.stopWatching = cancel
	go cfg.Watch(ctx, s.Reload)
}

// Reload reads the settings again. Bad ones are refused as a whole, and open requests keep the old ones either way.
func (s *Server) Reload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	cfg, err := s.loadAndApply()
	if err != nil {
		s.Observer.ReloadFailed(err)
		return
	}
	s.current = cfg
	pending := slices.DeleteFunc(config.Changed(s.started, cfg.Config), func(key string) bool { return !config.NeedsRestart(key) })
	if len(pending) > 0 {
		s.log.Warn("some settings take effect only after a restart", zap.Strings("keys", pending))
	}
	s.Observer.Reloaded(cfg.Mode, cfg.AllowedHosts)
	// Last, so that the old level decides whether the reload itself is logged.
	_ = s.level.UnmarshalText([]byte(cfg.Log.Level)) // Load has validated it
}

func (s *Server) loadAndApply() (config.Loaded, error) {
	cfg, err := config.Load(s.sources)
	if err != nil {
		return cfg, err
	}
	// The port in use is the one from the start, whatever the file says now.
	if err := errors.Join(cfg.CheckUpstreams(s.address), cfg.CheckKeys(os.Getenv), cfg.CheckReplaces(s.current)); err != nil {
		return cfg, err
	}
	if err := prepareCaptures(cfg); err != nil {
		return cfg, err
	}
	return cfg, s.proxy.Reload(cfg.Config)
}
