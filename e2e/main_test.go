//go:build e2e

// Package e2e runs real clients against the loopproxy binary and a scripted upstream.
// Start it with e2e/run, which installs the clients.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Paths that TestMain prepares.
var (
	binary  string // loopproxy, built from this checkout
	scripts string // a copy of ./clients, from which the installed packages resolve
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "loopproxy-e2e-")
	if err == nil {
		err = prepare(dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, "e2e:", err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func prepare(dir string) error {
	installed := os.Getenv("E2E_CLIENTS")
	if installed == "" {
		return errors.New("E2E_CLIENTS is not set: run these tests with e2e/run")
	}
	binary, scripts = filepath.Join(dir, "loopproxy"), filepath.Join(dir, "clients")
	if output, err := exec.Command("go", "build", "-o", binary, "loopproxy/cmd/loopproxy").CombinedOutput(); err != nil {
		return fmt.Errorf("building loopproxy: %w\n%s", err, output)
	}
	if err := os.CopyFS(scripts, os.DirFS("clients")); err != nil {
		return err
	}
	return errors.Join(
		os.Symlink(filepath.Join(installed, "node_modules"), installedPath("")),
		os.Symlink(filepath.Join(installed, "pypi", "packages"), filepath.Join(scripts, "pypi")))
}

// installedPath locates a file of an installed npm package.
func installedPath(name string) string { return filepath.Join(scripts, "node_modules", name) }
