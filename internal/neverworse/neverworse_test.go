// Package neverworse tests the first promise: no user is worse off than with no proxy.
//
// A seed makes a scenario: a client, a host, and what the model does on each attempt. The client
// talks to the host through the proxy, in memory and on a fake clock, and a judge compares what it
// got with what the model wrote and with a direct connection. Only this file imports the product.
package neverworse

import (
	"flag"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"loopproxy/internal/config"
	"loopproxy/internal/proxy"
	"loopproxy/internal/receipt"
)

var (
	cases       = flag.Uint64("cases", 2000, "how many scenarios to run")
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first; the others follow it")
	maxFailures = flag.Int64("failures", 3, "stop after this many")
	showWire    = flag.Bool("wire", false, "print the bytes that the client of a failing scenario got")
)

func TestNeverWorse(t *testing.T) {
	debug.SetGCPercent(1000) // little is live, so that collecting would take a third of the time
	var begun atomic.Uint64
	var failures atomic.Int64
	for worker := range runtime.GOMAXPROCS(0) {
		t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
			t.Parallel()
			for n := begun.Add(1); n <= *cases && failures.Load() < *maxFailures; n = begun.Add(1) {
				var report string
				synctest.Test(t, func(t *testing.T) { report = run(t, newScenario(*firstSeed+n-1)) })
				if report != "" {
					failures.Add(1)
					t.Error(report)
				}
			}
		})
	}
}

// These lie beyond the default run: a restored answer, a retry's own fence, and a gateway's end for a dead host.
func TestRareScenarios(t *testing.T) {
	for _, seed := range []uint64{61696, 64526, 71707, 73941, 76026, 232901} {
		synctest.Test(t, func(t *testing.T) {
			if report := run(t, newScenario(seed)); report != "" {
				t.Error(report)
			}
		})
	}
}

// run returns the report on a scenario that breaks a promise.
func run(t *testing.T, s *scenario) string {
	upstream, log := newHost(s), &ledger{}
	cfg := config.Default()
	cfg.Upstream, cfg.Provider, cfg.Recovery.Ladder = "http://upstream.test", s.provider, s.ladder
	if s.output == endsInError {
		cfg.Ending = config.EndingError
	}
	p, err := proxy.New(cfg, proxy.Options{Transport: upstream, Observers: []receipt.Observer{log}})
	if err != nil {
		t.Fatalf("seed %d: %v", s.seed, err)
	}
	turn := converse(s, upstream, func(r *http.Request) (*delivery, record) { return deliver(p, r), log.last })
	faults := judge(s, turn)
	if len(faults) == 0 {
		return ""
	}
	return fmt.Sprintf("seed %d: %s\n%v\n%v\nagain: go test ./internal/neverworse -seed %[1]d -cases 1 -wire",
		s.seed, strings.Join(faults, "\nand: "), s, turn)
}

// ledger keeps what the operator was told of the latest request.
type ledger struct{ last record }

func (*ledger) Begun(*receipt.Receipt)        {}
func (*ledger) AttemptEnded(*receipt.Receipt) {}

func (l *ledger) Done(r *receipt.Receipt) {
	l.last = record{id: r.ID, outcome: string(r.Outcome), steps: r.Steps.Action, resumed: r.Resumes != "", status: r.Status, faults: len(r.Faults)}
	for _, attempt := range r.Attempts {
		fuse := ""
		for _, trip := range attempt.Trips {
			fuse = trip.Fuse
		}
		l.last.fuses = append(l.last.fuses, fuse)
	}
}
