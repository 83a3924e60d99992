// Package target runs the proxies under test, each in a process of its own,
// and reads what they cost. It needs Linux's /proc.
package target

import (
	"context"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// The names of the targets.
const (
	Direct       = "direct"
	ReverseProxy = "reverseproxy"
	Nginx        = "nginx"
	Loopproxy    = "loopproxy"
)

// Installed lists the targets that can run on this machine.
func Installed() []string {
	names := []string{Direct, ReverseProxy}
	if _, err := exec.LookPath(Nginx); err == nil {
		names = append(names, Nginx)
	}
	return append(names, Loopproxy)
}

// Launcher starts targets.
type Launcher struct {
	// Scratch is the targets' home and working directory.
	Scratch string
	// Binary is loopproxy's executable. If it is empty, one is built on first use.
	Binary string
	// Env is added to the targets' otherwise empty environment.
	Env []string
}

// Target is a running way to reach the upstream.
type Target struct {
	Name, URL string

	process *os.Process // nil for Direct
	exited  chan struct{}
}

// Start runs the named target in front of an upstream on loopback.
func (l *Launcher) Start(ctx context.Context, name string, server *httptest.Server) (*Target, error) {
	if name == Direct {
		return &Target{Name: name, URL: server.URL}, nil
	}
	upstream, err := url.Parse(server.URL)
	if err != nil {
		return nil, err
	}
	trust, err := l.trust(server)
	if err != nil {
		return nil, err
	}
	argv, listen, err := l.command(ctx, name, upstream)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(l.Scratch, name+".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	// With no environment, the user's settings and proxy variables cannot apply.
	cmd.Dir, cmd.Env = l.Scratch, slices.Concat([]string{"HOME=" + l.Scratch}, trust, l.Env)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &Target{Name: name, URL: "http://" + listen, process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it only ever ends by being killed, or by failing a call
		close(t.exited)
	}()
	if !t.accepts(listen) {
		t.Stop()
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("%s did not start: %s", name, output)
	}
	return t, nil
}

// trust returns the variables that make a Go program accept a server's certificate.
func (l *Launcher) trust(server *httptest.Server) ([]string, error) {
	if server.TLS == nil {
		return nil, nil
	}
	path := filepath.Join(l.Scratch, "upstream.pem")
	return []string{"SSL_CERT_FILE=" + path}, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
}

// Stop kills the target's process and waits for it to go.
func (t *Target) Stop() {
	if t.process != nil {
		_ = t.process.Kill() // it may have died already
		<-t.exited
	}
}

func (t *Target) accepts(address string) bool {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close() == nil
		}
		select {
		case <-t.exited:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return false
}
