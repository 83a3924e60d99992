package server

import (
	"errors"
	"net"
	"net/url"
	"strconv"

	"loopproxy/internal/config"
)

// listen opens both ports or neither. metrics is nil unless it is configured.
func listen(cfg config.Loaded) (main, metrics net.Listener, err error) {
	if main, err = listenSoon(cfg.Listen); err != nil {
		return nil, nil, cfg.Fault("listen", err)
	}
	if cfg.MetricsListen == "" {
		return main, nil, nil
	}
	if metrics, err = listenAfterDrain(cfg.MetricsListen); err != nil {
		return nil, nil, errors.Join(cfg.Fault("metrics_listen", err), main.Close())
	}
	return main, metrics, nil
}

func closeAll(listeners ...net.Listener) error {
	var err error
	for _, listener := range listeners {
		if listener != nil {
			err = errors.Join(err, listener.Close())
		}
	}
	return err
}

// withPort puts the port that the listener really got into the configured address.
func withPort(address string, listener net.Listener) string {
	host, _, _ := net.SplitHostPort(address) // it was just listened on
	return net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}

// LocalURL returns the URL by which this machine reaches a valid listen address.
func LocalURL(address string) string {
	return (&url.URL{Scheme: "http", Host: localAddress(address)}).String()
}

func localAddress(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1" // Go listens on both IP versions for any of these
	}
	return net.JoinHostPort(host, port)
}
