// Package wrap runs a command with a proxy of its own in front of the API.
package wrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
	"loopproxy/internal/server"
	"loopproxy/internal/terminal"
)

// A run is one command, with where it would have sent its requests.
type run struct {
	agent   agent.Agent
	launch  agent.Launch
	wiring  agent.Wiring
	notices io.Writer
}

// Run runs the command on this process's standard streams and returns its exit code.
// The error means that the command did not start. Our own few lines go to notices.
func Run(ctx context.Context, command []string, opts server.Options, notices io.Writer) (int, error) {
	here, err := agent.Here()
	if err != nil {
		return 0, err
	}
	r := run{notices: notices}
	r.agent, r.launch = agent.Recognise(command, here)
	if r.wiring, err = r.agent.Wiring(r.launch); err != nil {
		return 0, r.refusal(err)
	}
	if err := adoptHTTPProxy(r.wiring.HTTPProxy); err != nil {
		return 0, r.refusal(err)
	}
	hasFlags := len(opts.Sources.Flags) > 0 || opts.Sources.File != "" || opts.Log != io.Discard
	own := opts.Sources
	opts.Sources = settingsFor(r.wiring, own)
	cfg, err := config.Load(opts.Sources)
	if err != nil {
		return 0, err
	}
	mode := r.runningMode(ctx, cfg.Upstream)
	if mode != "" && !hasFlags {
		code, err := execute(command, withoutSecrets(os.Environ(), cfg.Config, r.wiring))
		if err == nil {
			r.say("%s already names a loopproxy, so that one was used, in mode %s; see %s/loopproxy/", r.wiring.Source, mode, cfg.Upstream)
		}
		return code, err
	}
	if err := checkKeysStayHome(r.wiring, own, cfg.Config); err != nil {
		return 0, r.refusal(err)
	}
	if mode == "" {
		return r.guard(opts, cfg.Config)
	}
	hop, err := startHop(ctx, cfg.Upstream)
	if err != nil {
		return 0, fmt.Errorf("%s names a loopproxy %w", r.wiring.Source, err)
	}
	defer hop.Close()
	opts.Sources.Flags = append(opts.Sources.Flags, config.Setting{Key: "upstream", Value: hop.url, Source: ownSource})
	return r.guard(opts, cfg.Config)
}

// guard runs the command behind a new proxy.
func (r run) guard(opts server.Options, cfg config.Config) (int, error) {
	scratch, err := os.MkdirTemp("", "loopproxy-run-")
	if err != nil {
		return 0, err
	}
	proxy, err := server.Start(opts)
	if err != nil {
		return 0, errors.Join(err, os.Remove(scratch))
	}
	override, err := r.wiring.Point(r.wiring.Through(proxy.URL, cfg.Upstream), scratch)
	if err = cmp.Or(err, checkReachesDirectly(proxy.URL, r.wiring.HTTPProxy)); err != nil {
		proxy.Close()
		return 0, errors.Join(r.refusal(err), os.RemoveAll(scratch))
	}
	if terminal.Is(r.notices) {
		r.say("relaying to %s; status page at %s", cfg.Upstream, proxy.Observer.StatusLink())
	}
	environ := slices.Concat(withoutSecrets(os.Environ(), cfg, r.wiring), override.Environ, directTo(proxy.URL))
	code, err := execute(slices.Concat(r.launch.Program, override.Args), environ) // the last of a name wins
	proxy.Close()
	r.tidy(override, scratch)
	if err == nil {
		r.say("%s", summary(proxy.Observer.Totals(), cfg.Mode, r.agent))
	}
	return code, err
}

// tidy removes the scratch folder, unless it may hold the only copy of something.
func (r run) tidy(override agent.Override, scratch string) {
	var err error
	if override.Finish != nil {
		err = override.Finish()
	}
	if err == nil {
		err = os.RemoveAll(scratch)
	}
	if err != nil {
		r.say("%v", err)
	}
}

// runningMode is empty unless the upstream is the command's own URL, and a running loopproxy.
func (r run) runningMode(ctx context.Context, upstream string) string {
	if upstream != r.wiring.Origin() || !r.wiring.MayBeProxy() {
		return ""
	}
	mode, err := server.RunningMode(ctx, upstream)
	if err != nil {
		r.say("the upstream, taken from %s, may be wrong: %v", r.wiring.Source, err)
	}
	return mode
}

func (r run) refusal(cause error) error {
	return fmt.Errorf("%s cannot be guarded: %w", r.launch.Program[len(r.launch.Program)-1], cause)
}

func (r run) say(format string, args ...any) {
	fmt.Fprintln(r.notices, "loopproxy: "+terminal.Harmless(fmt.Sprintf(format, args...)))
}
