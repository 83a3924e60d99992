package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Binary returns the absolute path of the loopproxy that name stands for. If
// name is empty, it builds one from the tree, in dir.
func Binary(ctx context.Context, name, dir string) (string, error) {
	if name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", err
		}
		return filepath.Abs(path)
	}
	path := filepath.Join(dir, "loopproxy")
	_, err := output(exec.CommandContext(ctx, "go", "build", "-o", path, "loopproxy/cmd/loopproxy"))
	return path, err
}

// ProxySettings say which loopproxy to run, and how.
type ProxySettings struct {
	Binary, Upstream, Provider string
	// Config is the text of a YAML file.
	Config string
}

// StartProxy runs "loopproxy serve".
func StartProxy(ctx context.Context, s ProxySettings) (*Process, error) {
	p, err := newProcess()
	if err != nil {
		return nil, err
	}
	argv := []string{s.Binary, "serve", "--listen", p.address(), "--upstream", s.Upstream}
	if s.Config != "" {
		file := filepath.Join(p.home, "loopproxy.yaml")
		if err := os.WriteFile(file, []byte(s.Config), 0o600); err != nil {
			return nil, err
		}
		argv = append(argv, "--config", file)
	}
	// A release from before providers can still be measured: it would refuse the setting.
	settings, err := output(p.command(ctx, nil, s.Binary, "config"))
	if err != nil {
		return nil, err
	}
	var env []string
	if s.Provider != "" && strings.Contains(settings, "provider:") {
		env = append(env, "LOOPPROXY_PROVIDER="+s.Provider)
	}
	return p, p.start(ctx, "/readyz", env, argv...)
}

// output runs a command to its end, and puts its complaints in the error.
func output(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return strings.TrimSpace(string(printed)), nil
}
