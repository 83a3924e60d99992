package wrap

import (
	"os"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/agent"
)

func TestAnAgentsHTTPProxyServesUsAndIsKeptFromLoopback(t *testing.T) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToLower(name), "")
	}
	t.Setenv("HTTP_PROXY", "http://exported.test")
	const ours = "http://127.0.0.1:1"
	variables := []agent.Variable{
		{Name: "HTTP_PROXY", Value: "http://saved.test"}, {Name: "HTTPS_PROXY", Value: "http://saved.test"}, {Name: "NO_PROXY", Value: "a.test", Source: "FILE"},
	}
	if err := adoptHTTPProxy(variables); err != nil || os.Getenv("HTTP_PROXY") != "http://exported.test" || os.Getenv("HTTPS_PROXY") != "http://saved.test" {
		t.Errorf("got %s and %s (error: %v)", os.Getenv("HTTP_PROXY"), os.Getenv("HTTPS_PROXY"), err)
	}
	if got := directTo(ours); !slices.Contains(got, "NO_PROXY=a.test,127.0.0.1") || checkReachesDirectly(ours, variables) != nil {
		t.Errorf("got %q, or a refusal", got)
	}
	variables[2].Fixed = true
	if err := checkReachesDirectly(ours, variables); err == nil || !strings.Contains(err.Error(), "add 127.0.0.1 to NO_PROXY in FILE") {
		t.Errorf("got %v", err)
	}
}
