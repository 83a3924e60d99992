// Package target runs the proxies under test, each in a process of its own,
// and reads what they cost. It needs Linux's /proc.
package target

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// The names of the targets.
const (
	Direct       = "direct"
	ReverseProxy = "reverseproxy"
	Nginx        = "nginx"
	Caddy        = "caddy"
	Loopproxy    = "loopproxy"
)

// Installed lists the targets that can run on this machine.
func Installed() []string {
	names := []string{Direct, ReverseProxy}
	for _, name := range []string{Nginx, Caddy} {
		if _, err := exec.LookPath(name); err == nil {
			names = append(names, name)
		}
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

// Start runs the named target in front of the upstream at a loopback address.
func (l *Launcher) Start(ctx context.Context, name, upstream string) (*Target, error) {
	if name == Direct {
		return &Target{Name: name, URL: "http://" + upstream}, nil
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
	cmd.Dir, cmd.Env = l.Scratch, append([]string{"HOME=" + l.Scratch}, l.Env...)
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
