package wrap

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
)

// withoutSecrets drops our keys and tokens, which any command that the model runs could read.
// A key that is also the agent's own stays.
func withoutSecrets(environ []string, cfg config.Config, w agent.Wiring) []string {
	secrets := append(cfg.SecretVariables(), config.Default().SecretVariables()...)
	return slices.DeleteFunc(environ, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		shared := slices.Contains(w.Keys, name) && !strings.HasPrefix(name, config.EnvPrefix)
		return slices.Contains(secrets, strings.ToUpper(name)) && !shared
	})
}

// adoptHTTPProxy has this process reach the upstream by the HTTP proxy that the agent's own files name.
// It must come before any transport is made, which reads the variables once.
func adoptHTTPProxy(variables []agent.Variable) error {
	for _, v := range variables {
		if v.Fixed || either(strings.ToUpper(v.Name)) == "" {
			if err := os.Setenv(v.Name, v.Value); err != nil {
				return fmt.Errorf("%s in %s: %w", v.Name, v.Source, err)
			}
		}
	}
	return nil
}

// checkReachesDirectly refuses an agent whose own NO_PROXY would undo that of directTo.
func checkReachesDirectly(proxyURL string, variables []agent.Variable) error {
	u, _ := url.Parse(proxyURL) // we made it
	for _, v := range variables {
		if v.Fixed && strings.EqualFold(v.Name, "NO_PROXY") && hasHTTPProxy() && v.Value != "*" && !strings.Contains(v.Value, u.Hostname()) {
			return fmt.Errorf("it would send its requests for loopproxy to its HTTP proxy; add %s to %s in %s", u.Hostname(), v.Name, v.Source)
		}
	}
	return nil
}

func hasHTTPProxy() bool { return either("HTTP_PROXY")+either("HTTPS_PROXY")+either("ALL_PROXY") != "" }

// directTo returns the variables that keep requests for our proxy away from an HTTP proxy.
// Many clients would send even a loopback request there, and it may be another machine.
func directTo(proxyURL string) []string {
	if !hasHTTPProxy() || either("NO_PROXY") == "*" {
		return nil
	}
	u, _ := url.Parse(proxyURL) // we made it
	direct := strings.TrimPrefix(either("NO_PROXY")+","+u.Hostname(), ",")
	return []string{"NO_PROXY=" + direct, "no_proxy=" + direct}
}

// either reads a variable that is customary in both letter cases.
func either(name string) string { return cmp.Or(os.Getenv(strings.ToLower(name)), os.Getenv(name)) }
