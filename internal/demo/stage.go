package demo

import (
	"errors"
	"net"
	"net/http"
	"time"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/observe"
	"loopproxy/internal/proxy"
	"loopproxy/internal/receipt"
)

// stage is the mock upstream and the real proxy, on free loopback ports.
type stage struct {
	upstream *mock.Server
	url      string
	trips    chan receipt.Trip
	servers  []*http.Server
}

func newStage(speed float64) (*stage, error) {
	s := &stage{upstream: mock.New(script(speed)), trips: make(chan receipt.Trip, 1)}
	// The defaults, and not the user's settings, so that nothing leaves the machine.
	cfg := config.Default()
	var err error
	if cfg.Upstream, err = s.serve(s.upstream); err != nil {
		return nil, err
	}
	observer := observe.New(observe.Options{Mode: cfg.Mode})
	handler, err := proxy.New(cfg, proxy.Options{Observers: []receipt.Observer{tripWatcher{observer, s.trips}}, Own: observer.Handler()})
	if err == nil {
		s.url, err = s.serve(handler)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *stage) serve(handler http.Handler) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	s.servers = append(s.servers, server)
	go func() { _ = server.Serve(listener) }() // a failure shows in the client's request
	return "http://" + listener.Addr().String(), nil
}

func (s *stage) close() (err error) {
	for _, server := range s.servers {
		err = errors.Join(err, server.Close())
	}
	return err
}

// tripWatcher lets the demo show what the proxy itself reports.
type tripWatcher struct {
	*observe.Observer
	trips chan<- receipt.Trip
}

func (w tripWatcher) AttemptEnded(r *receipt.Receipt) {
	w.Observer.AttemptEnded(r)
	for _, trip := range r.Attempts[len(r.Attempts)-1].Trips {
		select {
		case w.trips <- trip:
		default:
		}
	}
}
