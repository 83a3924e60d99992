package server

import (
	"context"
	"time"

	"go.uber.org/zap"
)

// abortGrace is how long aborted requests get to write their last bytes.
const abortGrace = 2 * time.Second

// Drain refuses new connections and waits for open requests, for drain_timeout at most, and then closes.
// The metrics listener answers until the end, so a probe sees /readyz fail and /healthz pass, unless a successor wants it.
func (s *Server) Drain() {
	s.mu.Lock()
	timeout := s.current.DrainTimeout
	s.mu.Unlock()

	s.Observer.Drain()
	s.log.Info("draining; a second signal stops at once", zap.Duration("timeout", timeout))
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.main.RegisterOnShutdown(func() { s.yieldMetrics(ctx) })
	if !s.awaitRequests(timeout) {
		s.log.Warn("drain_timeout has passed; ending the open requests")
	}
	s.Close()
	s.log.Info("stopped")
}

// Close ends the open requests in the way that makes clients retry, and stops the server.
func (s *Server) Close() {
	s.stopWatching()
	s.Observer.Drain()
	s.proxy.Abort()
	s.awaitRequests(abortGrace)
	s.captures.Wait()
	// What these could report is a listener that was closed already.
	_ = s.main.Close()
	_ = s.metrics.Close()
}

func (s *Server) awaitRequests(timeout time.Duration) (finished bool) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return s.main.Shutdown(ctx) == nil
}
