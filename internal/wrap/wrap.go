// Package wrap runs a command with a proxy of its own in front of the API.
package wrap

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"loopproxy/internal/config"
	"loopproxy/internal/observe"
	"loopproxy/internal/server"
	"loopproxy/internal/terminal"
)

// BaseURLVariable is where DSH and the DeepSeek SDKs look for the API.
const BaseURLVariable = "DEEPSEEK_BASE_URL"

// Run runs the command on this process's standard streams and returns its exit code.
// The error means that the command did not start. Our own few lines go to notices.
func Run(ctx context.Context, command []string, opts server.Options, notices io.Writer) (int, error) {
	say := func(line string) { fmt.Fprintln(notices, "loopproxy: "+line) }
	base, err := inheritedBase(&opts.Sources)
	if err != nil {
		return 0, err
	}
	// Several commands may run at once, and beside a server that has the configured ports.
	opts.Sources.Flags = slices.Concat([]config.Setting{
		{Key: "listen", Value: "127.0.0.1:0", Source: "loopproxy run"},
		{Key: "metrics_listen", Source: "loopproxy run"},
	}, opts.Sources.Flags)
	cfg, err := config.Load(opts.Sources)
	if err != nil {
		return 0, err
	}
	if cfg.Upstream == origin(base) && cfg.Upstream != config.Default().Upstream {
		guarded, err := server.IsLoopproxy(ctx, cfg.Upstream)
		if err != nil {
			say(fmt.Sprintf("the upstream, taken from %s, may be wrong: %v", BaseURLVariable, err))
		}
		if guarded {
			code, err := execute(command, os.Environ())
			if err == nil {
				say(fmt.Sprintf("%s already names a loopproxy, so that one was used, with its own settings; see %s/loopproxy/", BaseURLVariable, cfg.Upstream))
			}
			return code, err
		}
	}

	proxy, err := server.Start(opts)
	if err != nil {
		return 0, err
	}
	if terminal.Is(notices) {
		say("status page at " + proxy.Observer.StatusLink())
	}
	code, err := execute(command, commandEnviron(proxy.URL, base.EscapedPath()))
	proxy.Close()
	if err == nil {
		say(summary(proxy.Observer.Totals(), cfg.Mode))
	}
	return code, err
}

// inheritedBase makes the origin that the command would have called the upstream. It is empty if there is none.
func inheritedBase(sources *config.Sources) (*url.URL, error) {
	const source = "variable " + BaseURLVariable
	text := strings.TrimSpace(os.Getenv(BaseURLVariable))
	if text == "" {
		return &url.URL{}, nil
	}
	base, err := config.ParseBaseURL(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", source, err)
	}
	sources.Inherited = []config.Setting{{Key: "upstream", Value: origin(base), Source: source}}
	return base, nil
}

func origin(u *url.URL) string { return (&url.URL{Scheme: u.Scheme, Host: u.Host}).String() }

func commandEnviron(proxyURL, path string) []string {
	environ := append(os.Environ(), BaseURLVariable+"="+proxyURL+path) // the last of a name wins
	if either("HTTP_PROXY")+either("ALL_PROXY") == "" || either("NO_PROXY") == "*" {
		return environ
	}
	// Many clients would send even a loopback request to the HTTP proxy, which may be another machine.
	u, _ := url.Parse(proxyURL) // we made it
	direct := strings.TrimPrefix(either("NO_PROXY")+","+u.Hostname(), ",")
	return append(environ, "NO_PROXY="+direct, "no_proxy="+direct)
}

// either reads a variable that is customary in both letter cases.
func either(name string) string { return cmp.Or(os.Getenv(strings.ToLower(name)), os.Getenv(name)) }

func summary(t observe.Totals, mode string) string {
	requests := terminal.Count(t.Requests, "request")
	switch {
	case t.Requests == 0:
		return "no request came through. If the command did call the model, it did not use " + BaseURLVariable +
			": a baseURL saved in DSH's settings wins over it, and other clients need a base URL setting of their own."
	case mode == config.ModeOff && t.Trips == 0:
		return requests + ", not guarded (mode off)."
	case mode == config.ModeObserve:
		return fmt.Sprintf("%s, %d would have been cut (mode observe).", requests, t.Trips)
	}
	return fmt.Sprintf("%s, %s, %d recovered, %s.", requests, terminal.Count(t.Trips, "cut"), t.Recovered, terminal.Count(t.Scrubs, "history scrub"))
}
