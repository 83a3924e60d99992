package check

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// instruction returns what follows a one-line instruction of the Dockerfile.
func instruction(t *testing.T, name string) []byte {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(read(t, "Dockerfile"))
	if match == nil {
		t.Fatalf("the Dockerfile has no %s", name)
	}
	return match[1]
}

func imageLaunch(t *testing.T) launch {
	t.Helper()
	l := launch{env: strings.Fields(string(instruction(t, "ENV")))}
	succeed(t, json.Unmarshal(instruction(t, "CMD"), &l.args))
	return l
}

type composeService struct {
	Environment     map[string]string `json:"environment"`
	Ports           []string          `json:"ports"`
	Volumes         []string          `json:"volumes"`
	MemLimit        string            `json:"mem_limit"`
	StopGracePeriod string            `json:"stop_grace_period"`
}

func composeServices(t *testing.T) map[string]composeService {
	t.Helper()
	var file struct {
		Services map[string]composeService `json:"services"`
	}
	succeed(t, yaml.Unmarshal(read(t, "compose.yaml"), &file))
	return file.Services
}

func composeLaunch(t *testing.T) launch {
	t.Helper()
	service, l := composeServices(t)["loopproxy"], imageLaunch(t)
	for name, value := range service.Environment {
		l.env = append(l.env, name+"="+value)
	}
	l.killAfter, l.memory = duration(t, service.StopGracePeriod), size(t, service.MemLimit)
	return l
}

func TestImageExposesItsListeners(t *testing.T) {
	s := imageLaunch(t).settings(t)
	want := []string{strings.TrimPrefix(s.Listen, ":"), strings.TrimPrefix(s.MetricsListen, ":")}
	if got := strings.Fields(string(instruction(t, "EXPOSE"))); !slices.Equal(got, want) {
		t.Errorf("exposes %q, but listens on %q", got, want)
	}
}

func TestComposePublishesOnLoopbackOnly(t *testing.T) {
	for name, service := range composeServices(t) {
		for _, port := range service.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s", name, port)
			}
		}
	}
}

// Docker would make a missing folder, and the service would start with nothing in it.
func TestComposeMountsFoldersThatExist(t *testing.T) {
	for _, service := range composeServices(t) {
		for _, volume := range service.Volumes {
			if source, _, _ := strings.Cut(volume, ":"); strings.HasPrefix(source, ".") {
				_, err := os.Stat(filepath.Join("..", source))
				succeed(t, err)
			}
		}
	}
}

func TestComposePrometheusScrapesTheMetricsListener(t *testing.T) {
	target := `"loopproxy` + composeLaunch(t).settings(t).MetricsListen + `"`
	if !strings.Contains(string(read(t, "prometheus/prometheus.yml")), target) {
		t.Errorf("prometheus.yml has no target %s", target)
	}
}
