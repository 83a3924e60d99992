package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"loopproxy/internal/agent"
	"loopproxy/internal/config"
	"loopproxy/internal/server"
)

func (e *exam) agents(ctx context.Context, here agent.Launch, command []string) (report Report) {
	if len(command) > 0 {
		a, l := agent.Recognise(command, here)
		// The arguments are left out, since they may hold a key.
		if len(l.Args) > 0 {
			return Report{e.agent(ctx, a, l, slices.Concat(l.Program, []string{"..."}))}
		}
		return Report{e.agent(ctx, a, l, l.Program)}
	}
	var names []string
	for _, a := range agent.All() {
		names = append(names, a.Name)
		for _, l := range a.Launches(here) {
			report = append(report, e.agent(ctx, a, l, slices.Concat(l.Program, l.Args)))
		}
	}
	if report == nil {
		return Report{{Note, "agents", "found none of " + strings.Join(names, ", ") + "; to check another client: loopproxy doctor -- COMMAND", nil}}
	}
	return report
}

// agent examines one launch, whose command may be shown as shown.
func (e *exam) agent(ctx context.Context, a agent.Agent, l agent.Launch, shown []string) Finding {
	subject, command := cmp.Or(a.Name, "client"), shellescape.QuoteCommand(shown)
	w, err := a.Wiring(l)
	if err != nil {
		return Finding{Problem, subject, fmt.Sprintf("`%s` cannot be guarded: %v", command, err), nil}
	}
	goes := fmt.Sprintf("`%s` sends to %s (from %s)", command, w.Base, w.Source)
	var p peer
	if w.MayBeProxy() {
		p = e.ask(ctx, w.Origin())
	}
	switch {
	case p.mode == config.ModeOff:
		return Finding{Problem, subject, goes + ", a loopproxy that only relays", []string{"set its mode to enforce"}}
	case p.mode == config.ModeObserve:
		return Finding{Note, subject, goes + ", a loopproxy that reports loops and cuts none (mode observe)", nil}
	case p.mode != "":
		return Finding{Fine, subject, goes + ", a running loopproxy", nil}
	case p.silence != nil && strings.Replace(w.Origin(), "localhost", "127.0.0.1", 1) == e.ownURL():
		return Finding{Problem, subject, goes + ", where no proxy is running", []string{"start it: " + e.serveCommand(e.cfg.Upstream, e.cfg.Listen)}}
	case p.silence != nil:
		return Finding{Problem, subject, fmt.Sprintf("%s, but there is %v", goes, p.silence), []string{"start that server, or correct the URL"}}
	}
	return Finding{Problem, subject, goes + ", unguarded", append([]string{"for one run: loopproxy run -- " + command}, e.mendForGood(w)...)}
}

// mendForGood puts a proxy in front of the host that the agent uses now, since its key is for no other.
func (e *exam) mendForGood(w agent.Wiring) []string {
	upstream := w.Origin()
	if w.Claim == agent.Unset || strings.HasPrefix(w.Base.String()+"/", e.cfg.Upstream+"/") {
		upstream = e.cfg.Upstream
	}
	address := e.addressFor(upstream)
	proxy := server.LocalURL(address)
	start := "for good, keep this running: " + e.serveCommand(upstream, address)
	if e.peers[proxy].mode != "" {
		start = fmt.Sprintf("for good, make sure that the proxy at %s relays to %s", proxy, upstream)
	}
	return []string{start, "and then: " + w.Mend(w.Through(proxy, upstream))}
}

// addressFor gives our own upstream the configured address, and each other one a port above it.
func (e *exam) addressFor(upstream string) string {
	if upstream == e.cfg.Upstream {
		return e.cfg.Listen
	}
	if e.addresses[upstream] == "" {
		_, own, _ := net.SplitHostPort(e.cfg.Listen) // it is a valid setting
		port, _ := strconv.Atoi(own)
		e.addresses[upstream] = net.JoinHostPort("127.0.0.1", strconv.Itoa(port+1+len(e.addresses)))
	}
	return e.addresses[upstream]
}

func (e *exam) serveCommand(upstream, address string) string {
	words := []string{"loopproxy"}
	if e.cfg.File != "" && upstream == e.cfg.Upstream { // its routes and keys are for that upstream alone
		words = append(words, "--config", e.cfg.File)
	}
	if upstream != config.Default().Upstream {
		words = append(words, "--upstream", upstream)
	}
	if address != config.Default().Listen {
		words = append(words, "--listen", address)
	}
	return shellescape.QuoteCommand(words)
}
