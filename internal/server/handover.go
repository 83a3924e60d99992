package server

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"
)

// A proxy that drains gives up its port at once, so its successor need not wait for its streams. The port is never
// shared, so a proxy that is started beside one that still serves is refused.
const (
	// handoverWait is how long a port may take to come free after its owner was told to stop.
	handoverWait = 2 * time.Second
	handoverPoll = 20 * time.Millisecond
)

// poll calls done until it is true or ctx ends, and reports which.
func poll(ctx context.Context, interval time.Duration, done func() bool) bool {
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
	}
	return true
}

func listenWhenFree(ctx context.Context, address string) (listener net.Listener, err error) {
	poll(ctx, handoverPoll, func() bool {
		listener, err = net.Listen("tcp", address)
		return err == nil
	})
	return listener, err
}

func listenSoon(address string) (net.Listener, error) {
	ctx, cancel := context.WithTimeout(context.Background(), handoverWait)
	defer cancel()
	return listenWhenFree(ctx, address)
}

// listenAfterDrain opens the metrics port. While a draining proxy has it, clients must not wait for it.
func listenAfterDrain(address string) (net.Listener, error) {
	if listener, err := net.Listen("tcp", address); err == nil {
		return listener, nil
	}
	if status, _, _ := get(context.Background(), &http.Transport{}, LocalURL(address)+"/readyz"); status != http.StatusServiceUnavailable {
		return listenSoon(address)
	}
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	late := &lateListener{addr: addr, cancel: cancel, opened: make(chan struct{})}
	go func() {
		defer close(late.opened)
		late.listener, late.err = listenWhenFree(ctx, address)
	}()
	return late, nil
}

// A lateListener stands for a port that is not free yet.
type lateListener struct {
	addr   net.Addr
	cancel func()
	// opened is closed once listener or err is set.
	opened   chan struct{}
	listener net.Listener
	err      error
}

func (l *lateListener) Addr() net.Addr { return l.addr }

func (l *lateListener) Accept() (net.Conn, error) {
	if <-l.opened; l.err != nil {
		return nil, l.err
	}
	return l.listener.Accept()
}

func (l *lateListener) Close() error {
	l.cancel()
	<-l.opened
	return closeAll(l.listener)
}

// yieldMetrics closes the metrics port once a successor listens where this proxy did.
func (s *Server) yieldMetrics(ctx context.Context) {
	if s.started.MetricsListen == "" || strings.HasSuffix(s.started.Listen, ":0") {
		return
	}
	succeeded := func() bool {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", localAddress(s.address))
		return err == nil && conn.Close() == nil
	}
	if poll(ctx, 5*handoverPoll, succeeded) {
		s.log.Info("another proxy has taken over; leaving metrics_listen to it")
		_ = s.metrics.Close() // it can only report a listener that was closed already
	}
}
