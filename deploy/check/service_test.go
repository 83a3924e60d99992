package check

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-systemd/v22/unit"
	"howett.net/plist"
)

const unitFile = "systemd/loopproxy.service"

func systemdLaunch(t *testing.T) launch {
	t.Helper()
	options, err := unit.DeserializeOptions(bytes.NewReader(read(t, unitFile)))
	succeed(t, err)
	var l launch
	for _, option := range options {
		switch option.Name {
		case "ExecStart":
			l.args = strings.Fields(option.Value)[1:]
		case "Environment":
			l.env = append(l.env, strings.Fields(option.Value)...)
		case "TimeoutStopSec":
			l.killAfter = duration(t, option.Value)
		case "MemoryMax":
			l.memory = size(t, option.Value)
		}
	}
	return l
}

func launchdLaunch(t *testing.T) launch {
	t.Helper()
	var job struct {
		ProgramArguments     []string
		EnvironmentVariables map[string]string
		ExitTimeOut          int
	}
	_, err := plist.Unmarshal(read(t, "launchd/loopproxy.plist"), &job)
	succeed(t, err)
	// Without exec, SIGTERM would go to the shell.
	command := regexp.MustCompile(`exec \S+/loopproxy ([^>]+)`).FindStringSubmatch(strings.Join(job.ProgramArguments, " "))
	if command == nil {
		t.Fatalf("%q does not exec loopproxy", job.ProgramArguments)
	}
	l := launch{args: strings.Fields(command[1]), killAfter: time.Duration(job.ExitTimeOut) * time.Second}
	for name, value := range job.EnvironmentVariables {
		l.env = append(l.env, name+"="+value)
	}
	return l
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	succeed(t, err)
	// verify wants the program to exist.
	path := filepath.Join(t.TempDir(), filepath.Base(unitFile))
	succeed(t, os.WriteFile(path, bytes.ReplaceAll(read(t, unitFile), []byte("/usr/bin/loopproxy"), []byte(binary)), 0o644))
	// An unknown key is only a warning.
	output, err := exec.Command(analyze, "verify", path).CombinedOutput()
	if err != nil || bytes.Contains(output, []byte(filepath.Base(path))) {
		t.Errorf("systemd-analyze verify: %v\n%s", err, output)
	}
}

func TestTheUnitHasATemporaryFolderOnDisk(t *testing.T) {
	state := regexp.MustCompile(`(?m)^StateDirectory=(\S+)`).FindSubmatch(read(t, unitFile))
	if env := systemdLaunch(t).env; state == nil || !slices.Contains(env, "TMPDIR=/var/lib/"+string(state[1])) {
		t.Errorf("the environment is %q, want TMPDIR to be the state directory", env)
	}
}

func TestWindowsTaskUsesRealFlags(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "loopproxy.yaml")
	succeed(t, os.WriteFile(empty, nil, 0o644))
	flag := regexp.MustCompile(`(--[a-z-]+) "\{0\}"`).FindSubmatch(read(t, "windows/register-task.ps1"))
	if flag == nil {
		t.Fatal("the script passes no settings file")
	}
	launch{args: []string{"serve", string(flag[1]), empty}}.settings(t)
}
