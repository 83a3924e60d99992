package server

import (
	"errors"
	"os"
	"slices"

	"go.uber.org/zap"

	"loopproxy/internal/config"
)

// Reload has the settings read again, as soon as the config file is at rest.
func (s *Server) Reload() {
	select {
	case s.reloads <- struct{}{}:
	default: // one is waiting already
	}
}

// apply refuses bad settings as a whole. Open requests keep the old ones either way.
func (s *Server) apply(cfg config.Loaded, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		err = s.reloadProxy(cfg)
	}
	if err != nil {
		s.Observer.ReloadFailed(err)
		return
	}
	s.logChanges(cfg)
	s.current = cfg
	s.Observer.Reloaded(cfg.Mode, cfg.AllowedHosts)
	// Last, so that the old level decides whether the reload itself is logged.
	_ = s.level.UnmarshalText([]byte(cfg.Log.Level)) // Load has validated it
}

func (s *Server) reloadProxy(cfg config.Loaded) error {
	// The port in use is the one from the start, whatever the file says now.
	if err := errors.Join(cfg.CheckReplaces(s.current), cfg.CheckUpstreams(s.address), cfg.CheckKeys(os.Getenv)); err != nil {
		return err
	}
	if err := prepareCaptures(cfg); err != nil {
		return err
	}
	return s.proxy.Reload(cfg.Config)
}

func (s *Server) logChanges(cfg config.Loaded) {
	if before, after := s.current.Upstreams(), cfg.Upstreams(); !slices.Equal(before, after) {
		s.log.Warn("the upstreams have changed", zap.Strings("from", before), zap.Strings("to", after))
	}
	pending := slices.DeleteFunc(config.Changed(s.started, cfg.Config), func(key string) bool { return !config.NeedsRestart(key) })
	if len(pending) > 0 {
		s.log.Warn("some settings take effect only after a restart", zap.Strings("keys", pending))
	}
	for _, note := range cfg.Notes {
		if !slices.Contains(s.current.Notes, note) {
			s.log.Info(note)
		}
	}
}
