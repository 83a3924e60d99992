// Package doctor finds out whether a user's agents are guarded, and what would mend those that are not.
// It reads settings and sends GET requests with no credentials, so it changes nothing and spends no tokens.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
	"loopproxy/internal/server"
)

// An exam is one look at a machine.
type exam struct {
	cfg config.Loaded
	// peers has what was found at each origin that was asked.
	peers map[string]peer
	// addresses has the listen address that the mends give to each upstream.
	addresses map[string]string
}

// A peer is what answers at an origin.
type peer struct {
	// mode is empty unless it is a loopproxy.
	mode string
	// silence is why nothing answered.
	silence error
}

// Examine checks our settings, the upstreams that they name, and the agents that the user has.
// A command, if given, takes the place of those agents.
func Examine(ctx context.Context, sources config.Sources, here agent.Launch, command []string) Report {
	cfg, err := config.Load(sources)
	e := &exam{cfg: cfg, peers: map[string]peer{}, addresses: map[string]string{}}
	if err != nil { // without valid settings there is no knowing which servers are ours to ask
		return faultsOf(err)
	}
	settings := e.settings(here.Getenv)
	own := e.ownProxy(ctx)
	agents := e.agents(ctx, here, command)
	return slices.Concat(settings, own, e.upstreams(ctx), agents)
}

func faultsOf(err error) (report Report) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		report = append(report, Finding{Problem, "config", line, nil})
	}
	return report
}

func (e *exam) settings(getenv func(string) string) Report {
	report := Report{{Fine, "config", "no file; the defaults, variables and flags are valid", nil}}
	if e.cfg.File != "" {
		report[0].Text = e.cfg.File + " is valid"
	}
	for _, note := range e.cfg.Notes {
		report = append(report, Finding{Note, "config", note, nil})
	}
	if err := e.cfg.CheckKeys(getenv); err != nil {
		for _, f := range faultsOf(err) { // a service may get its keys from a file that this shell has not read
			report = append(report, Finding{Note, "config", f.Text + " here; serve and run need it", nil})
		}
	}
	return report
}

func (e *exam) ownURL() string { return server.LocalURL(e.cfg.Listen) }

func (e *exam) ownProxy(ctx context.Context) Report {
	switch p := e.ask(ctx, e.ownURL()); {
	case p.mode != "":
		return Report{{Fine, "proxy", fmt.Sprintf("running at %s, in mode %s", e.ownURL(), p.mode), nil}}
	case p.silence == nil:
		return Report{{Problem, "proxy", "another program has " + e.cfg.Listen, []string{"set listen to a free port"}}}
	}
	return Report{{Note, "proxy", "none is running at " + e.ownURL() + "; `loopproxy run` needs none", nil}}
}

func (e *exam) ask(ctx context.Context, origin string) peer {
	p, known := e.peers[origin]
	if !known {
		p.mode, p.silence = server.RunningMode(ctx, origin)
		e.peers[origin] = p
	}
	return p
}
