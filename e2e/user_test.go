//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience is far more than any client needs on a loaded machine. Past it, the client hangs.
const patience = 4 * time.Minute

// user is a scratch account, with nothing of the real one but PATH.
type user struct {
	t       *testing.T
	home    string
	baseURL string
	// wrapper, if set, is the command under which clients are started.
	wrapper []string
}

// result is what a user sees of a client's run.
type result struct {
	stdout, stderr string
	exit           int
}

func (r result) String() string {
	return fmt.Sprintf("exit status %d\nstdout: %s\nstderr: %s", r.exit, r.stdout, r.stderr)
}

func newUser(t *testing.T, baseURL string) *user {
	u := &user{t: t, home: t.TempDir(), baseURL: baseURL}
	u.write("project/README", "An empty project.\n")
	return u
}

// write creates a file under the home directory and returns its path.
func (u *user) write(name, text string) string {
	u.t.Helper()
	path := filepath.Join(u.home, name)
	must(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(u.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (u *user) command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	args = slices.Concat(u.wrapper, args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = filepath.Join(u.home, "project")
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.home}, env...)
	// Launchers pass an interrupt on to the real program; a kill would orphan it.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// run runs a program in the project directory until it exits.
func (u *user) run(env []string, args ...string) result {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := u.command(ctx, env, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.t.Fatal(err)
	}
	r := result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if ctx.Err() != nil {
		u.t.Fatalf("the client hangs: %s", r)
	}
	u.t.Logf("after %.1f s of CPU, the client ended with %s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), r)
	return r
}

// logged is a shell command that leaves a trace each time it runs, for wantRan.
func logged(name string) string { return "echo " + name + " | tee -a calls.log" }

// wantRan checks exactly which logged commands have run, and how often.
func (u *user) wantRan(want ...string) {
	u.t.Helper()
	log, err := os.ReadFile(filepath.Join(u.home, "project", "calls.log"))
	if !errors.Is(err, fs.ErrNotExist) {
		must(u.t, err)
	}
	if got := strings.Fields(string(log)); !slices.Equal(got, want) {
		u.t.Errorf("the client ran the commands %q, want %q", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
