// Package rig runs real model servers and loopproxy as processes on loopback,
// and watches what passes between them. It knows loopproxy only from outside.
package rig

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// patience is how long a process gets to do something on a busy machine.
const patience = 3 * time.Minute

// Process is a running program that serves HTTP.
type Process struct {
	// URL is its origin.
	URL string

	home   string // scratch, and gone after Stop
	stop   context.CancelFunc
	exited chan struct{}
}

// newProcess reserves a home and a port, which the program's arguments will need.
func newProcess() (*Process, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	home, err := os.MkdirTemp("", "loopproxy-rig-")
	return &Process{URL: "http://" + listener.Addr().String(), home: home}, err
}

func (p *Process) address() string { return p.URL[len("http://"):] }

// command has none of the user's environment, so none of their keys or settings.
func (p *Process) command(ctx context.Context, env []string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.home, append([]string{"HOME=" + p.home}, env...)
	// An interrupt lets Ollama end the runner that it started.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// start runs the program and waits until it answers at readyPath.
func (p *Process) start(ctx context.Context, readyPath string, env []string, argv ...string) error {
	log, err := os.Create(filepath.Join(p.home, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	ctx, p.stop = context.WithCancel(ctx)
	p.exited = make(chan struct{})
	cmd := p.command(ctx, env, argv...)
	cmd.Stdout, cmd.Stderr = log, log
	exit := cmd.Start()
	go func() {
		defer close(p.exited)
		if exit == nil {
			exit = cmd.Wait()
		}
	}()
	if p.await(func() bool { _, err := p.Get(readyPath); return err == nil }) {
		return nil
	}
	output := p.Log()
	p.Stop()
	return fmt.Errorf("%s did not start: %w\n%s", argv[0], exit, output)
}

// await polls until the condition holds, the process ends or patience runs out.
func (p *Process) await(condition func() bool) bool {
	deadline := time.After(patience)
	for !condition() {
		select {
		case <-p.exited:
			return false
		case <-deadline:
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
	return true
}

// Get returns the body at a path, or an error unless the status is 200.
func (p *Process) Get(path string) (string, error) {
	response, err := (&http.Client{Timeout: patience}).Get(p.URL + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("GET %s: %s", path, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// Log is all that the process has printed.
func (p *Process) Log() string {
	log, err := os.ReadFile(filepath.Join(p.home, "log"))
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Stop ends the process and removes its home.
func (p *Process) Stop() {
	p.stop()
	<-p.exited
	_ = os.RemoveAll(p.home) // what is left is in the temporary folder
}
