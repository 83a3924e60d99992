package check

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"
)

const (
	// abortMargin lets the proxy end the requests that outlast drain_timeout.
	abortMargin = 10 * time.Second
	// memoryFactor leaves room for the garbage collector and for open streams.
	memoryFactor = 3
)

// A launch is how a supervisor starts and stops the proxy.
type launch struct {
	args, env []string
	killAfter time.Duration // from SIGTERM to SIGKILL
	memory    int64         // zero is no limit
}

// settings is the part of the output of "loopproxy config" that deployments depend on.
type settings struct {
	Listen        string   `json:"listen"`
	MetricsListen string   `json:"metrics_listen"`
	DrainTimeout  string   `json:"drain_timeout"`
	AllowedHosts  []string `json:"allowed_hosts"`
	Limits        struct {
		TotalRequestBytes string `json:"total_request_bytes"`
		CacheBytes        string `json:"cache_bytes"`
	} `json:"limits"`
}

// settings fails the test unless the program accepts every flag and variable without remark.
func (l launch) settings(t *testing.T) settings {
	t.Helper()
	if l.args[0] != "serve" && l.args[0] != "supervise" {
		t.Fatalf("the command is %q, want serve or supervise", l.args)
	}
	var remarks strings.Builder
	cmd := exec.Command(binary, append([]string{"config"}, l.args[1:]...)...)
	cmd.Env, cmd.Stderr = append([]string{}, l.env...), &remarks
	output, err := cmd.Output()
	if err != nil || remarks.Len() > 0 {
		t.Fatalf("loopproxy config with %q and %q: %v\n%s", l.args[1:], l.env, err, &remarks)
	}
	var s settings
	succeed(t, yaml.Unmarshal(output, &s))
	return s
}

func TestSupervisorsLeaveRoomForTheSettings(t *testing.T) {
	launches := map[string]launch{
		"compose":            composeLaunch(t),
		"kubernetes sidecar": podLaunch(t, manifest[*deployment](t, sidecarFile)),
		"kubernetes shared":  podLaunch(t, manifest[*deployment](t, sharedFile)),
		"systemd":            systemdLaunch(t),
		"launchd":            launchdLaunch(t),
	}
	for name, l := range launches {
		t.Run(name, func(t *testing.T) {
			s := l.settings(t)
			if drain := duration(t, s.DrainTimeout); l.killAfter < drain+abortMargin {
				t.Errorf("killed after %v, but drain_timeout is %v", l.killAfter, drain)
			}
			need := memoryFactor * (size(t, s.Limits.TotalRequestBytes) + size(t, s.Limits.CacheBytes))
			if l.memory != 0 && l.memory < need {
				t.Errorf("the memory limit is %d bytes, but %+v needs %d", l.memory, s.Limits, need)
			}
		})
	}
}

func TestManualNamesRealVariables(t *testing.T) {
	assignments := regexp.MustCompile("LOOPPROXY_\\w+=[^\\s`'\"]+").FindAllString(string(read(t, "../docs/deployment.md")), -1)
	if len(assignments) == 0 {
		t.Fatal("found no variable")
	}
	for _, assignment := range assignments {
		if !strings.HasPrefix(assignment, "LOOPPROXY_CONFIG=") { // its file is the reader's
			launch{args: []string{"serve"}, env: []string{assignment}}.settings(t)
		}
	}
}

func duration(t *testing.T, text string) time.Duration {
	t.Helper()
	d, err := time.ParseDuration(text)
	succeed(t, err)
	return d
}

// size reads 1GiB, and the 1G and 1g that mean the same to systemd and Compose.
func size(t *testing.T, text string) int64 {
	t.Helper()
	quantity, err := resource.ParseQuantity(strings.ToUpper(strings.TrimSuffix(text, "iB")) + "i")
	succeed(t, err)
	return quantity.Value()
}
