package wrap

import (
	"cmp"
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

// directTo returns the variables that keep requests for our proxy away from an HTTP proxy.
// Many clients would send even a loopback request there, and it may be another machine.
func directTo(proxyURL string) []string {
	if either("HTTP_PROXY")+either("HTTPS_PROXY")+either("ALL_PROXY") == "" || either("NO_PROXY") == "*" {
		return nil
	}
	u, _ := url.Parse(proxyURL) // we made it
	direct := strings.TrimPrefix(either("NO_PROXY")+","+u.Hostname(), ",")
	return []string{"NO_PROXY=" + direct, "no_proxy=" + direct}
}

// either reads a variable that is customary in both letter cases.
func either(name string) string { return cmp.Or(os.Getenv(strings.ToLower(name)), os.Getenv(name)) }
