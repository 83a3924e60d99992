// Package supervisor stands between a service manager and the proxy. A manager starts the next process only when
// the last one has gone, so for a restart the supervisor goes at once and leaves its proxy to drain.
package supervisor

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// variable tells the proxy that its standard input is a pipe from the supervisor. The end of that pipe asks for
// a drain, so that even a supervisor that is killed leaves no proxy holding the port.
const variable = "_LOOPPROXY_SUPERVISED"

// Run runs the proxy and returns its exit code, or -1 if a signal killed it. SIGHUP is passed on. SIGTERM starts
// a drain and a second one kills the proxy. SIGINT starts a drain and returns without waiting.
func Run(proxy *exec.Cmd) (int, error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	proxy.Env = append(os.Environ(), variable+"=1")
	lifeline, err := proxy.StdinPipe()
	if err != nil {
		return 0, err
	}
	if err := proxy.Start(); err != nil {
		return 0, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = proxy.Wait() // the exit code says it all
	}()
	// Closing and signalling fail only once the proxy has exited, which the next round sees.
	for draining := false; ; {
		select {
		case <-exited:
			return proxy.ProcessState.ExitCode(), nil
		case sig := <-signals:
			switch {
			case sig == syscall.SIGHUP:
				_ = proxy.Process.Signal(sig)
			case sig == os.Interrupt:
				_ = lifeline.Close()
				return 0, nil
			case draining:
				_ = proxy.Process.Kill()
			default:
				draining, _ = true, lifeline.Close()
			}
		}
	}
}

// Dismissed is closed when this process's supervisor wants it to drain. With no supervisor, it never is.
func Dismissed() <-chan struct{} {
	dismissed := make(chan struct{})
	if os.Getenv(variable) != "" {
		go func() {
			defer close(dismissed)
			_, _ = io.Copy(io.Discard, os.Stdin) // any end of the pipe means the same
		}()
	}
	return dismissed
}
