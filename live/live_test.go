//go:build live

// Package live puts loopproxy before real servers with a real model, and calls it with the official SDKs.
package live

import (
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/provider"
	"loopproxy/live/rig"
)

var proxyFlag = flag.String("proxy", "", "the loopproxy to test (default: one built from the tree)")

// tokenLimit is where a loop would end if nothing cut it.
const tokenLimit = 1500

// policies are the ways in which a cut can go on, each with what the client must then see.
var policies = []struct {
	name, config string
	check        func(*testing.T, call, guarded)
}{
	{"notice", "  max_retries: 0", checkNotice},
	{"error", "  max_retries: 0\nending: error", checkError},
	{"ladder", "", checkLadder},
}

func TestServers(t *testing.T) {
	installation, err := rig.Install(t.Context(), "python")
	must(t, err)
	binary, err := rig.Binary(t.Context(), *proxyFlag, t.TempDir())
	must(t, err)
	for _, name := range []string{rig.LlamaCpp, rig.Ollama} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, installation, binary, name)
			t.Run("healthy", s.testHealthy)
			prompt := s.loopingPrompt(t)
			t.Run("loop", func(t *testing.T) { s.testLoops(t, prompt) })
			t.Run("rung", func(t *testing.T) { s.testRungs(t, prompt) })
		})
	}
}

func (s stage) testHealthy(t *testing.T) {
	for _, dialect := range dialects {
		for _, mode := range modes {
			t.Run(dialect+"/"+mode, func(t *testing.T) {
				c := call{Dialect: dialect, Mode: mode, Prompt: "What is the capital of Spain?", MaxTokens: tokenLimit}
				want, got := s.direct(t, c), s.guarded(t, "", c)
				if usable := s.mode(dialect, mode) == mode; usable != strings.Contains(want.Text, "Madrid") {
					t.Fatalf("the SDK should work with no proxy: %t, but got %+v", usable, want)
				}
				if got.outcome != want || got.trips != 0 || len(got.exchanges) != 1 {
					t.Errorf("got %+v after %d trips and %d requests, want %+v", got.outcome, got.trips, len(got.exchanges), want)
				}
			})
		}
	}
}

func (s stage) testLoops(t *testing.T, prompt string) {
	for p, policy := range policies {
		for d, dialect := range dialects {
			for m, mode := range modes {
				// The short form has each policy, dialect and mode once.
				if testing.Short() && (p != d || (p+d)%len(modes) != m) {
					continue
				}
				c := call{Dialect: dialect, Mode: s.mode(dialect, mode), Prompt: prompt, MaxTokens: tokenLimit}
				t.Run(policy.name+"/"+dialect+"/"+c.Mode, func(t *testing.T) {
					got := s.guarded(t, policy.config, c)
					checkCut(t, c, got)
					policy.check(t, c, got)
				})
			}
		}
	}
}

// testRungs tries each remedy of the default ladder alone, since a cure hides the rungs above it.
func (s stage) testRungs(t *testing.T, prompt string) {
	for r, remedy := range provider.Choose(s.server.Name, &url.URL{}).Ladder {
		if remedy == provider.LowerEffort {
			continue // this model does not think
		}
		for d, dialect := range dialects {
			if testing.Short() && dialect != "chat" {
				continue
			}
			c := call{Dialect: dialect, Mode: s.mode(dialect, modes[(r+d+1)%len(modes)]), Prompt: prompt, MaxTokens: tokenLimit}
			t.Run(string(remedy)+"/"+dialect+"/"+c.Mode, func(t *testing.T) {
				got := s.guarded(t, fmt.Sprintf("  max_retries: 1\n  ladder: [%s]", remedy), c)
				checkCut(t, c, got)
				if len(got.exchanges) == 1 && dialect != "chat" {
					checkNotice(t, c, got) // both servers take fewer parameters in the other dialects
				} else {
					checkLadder(t, c, got)
				}
			})
		}
	}
}

// checkCut holds for every loop: it is cut, the server stops, it accepts each retry, and the SDK reads the rest.
func checkCut(t *testing.T, c call, got guarded) {
	t.Logf("cuts: %d, requests: %d, lengths in the server's log: %v, limit: %d", got.trips, len(got.exchanges), got.generations, tokenLimit)
	if got.Crash != "" {
		t.Errorf("the SDK failed: %s", got.Crash)
	}
	if got.trips == 0 || len(got.exchanges) == 0 || !got.exchanges[0].Abandoned {
		t.Fatalf("the loop was not cut: %+v", got.outcome)
	}
	checkReceipt(t, c, got)
	mayReachLimit := 0
	for i, exchange := range got.exchanges {
		if exchange.Status != http.StatusOK {
			t.Errorf("the server refused request %d with %d: %s\n%s", i+1, exchange.Status, exchange.Response, exchange.Request)
		} else if !exchange.Abandoned {
			mayReachLimit++
		}
	}
	// Our prompts, with no answer, are shorter than this.
	const promptTokens = 50
	if !slices.ContainsFunc(got.generations, func(n int) bool { return n > promptTokens }) {
		t.Error("the server's log does not show the loop")
	}
	if atLimit := slices.DeleteFunc(got.generations, func(n int) bool { return n < tokenLimit }); len(atLimit) > mayReachLimit {
		t.Errorf("the server went on generating after the cut: %v tokens", atLimit)
	}
}

var receiptComment = regexp.MustCompile(`(?m)^: loopproxy (.*)$`)

// checkReceipt makes sure that what the SDK has read included the receipt, and that it counts what the server saw.
func checkReceipt(t *testing.T, c call, got guarded) {
	attempts := got.reply.Header.Get("X-Loopproxy-Attempts")
	if comment := receiptComment.FindSubmatch(got.reply.Response); c.Mode != "body" && comment != nil {
		attempts = gjson.GetBytes(comment[1], "attempts.#").Raw
	}
	if attempts != strconv.Itoa(len(got.exchanges)) {
		t.Errorf("the receipt has %q attempts, and the server saw %d", attempts, len(got.exchanges))
	}
}

var ordinaryFinish = map[string]string{"chat": "stop", "messages": "end_turn", "responses": "completed"}

func checkNotice(t *testing.T, c call, got guarded) {
	if c.Mode == "body" {
		checkError(t, c, got) // a body has no notice
	} else if got.Finish != ordinaryFinish[c.Dialect] || !strings.Contains(got.Text, "loopproxy") {
		t.Errorf("want a notice and an ordinary ending, got %+v", got.outcome)
	}
}

func checkError(t *testing.T, _ call, got guarded) {
	if !strings.Contains(got.Error, "loop") && got.Finish != "incomplete" {
		t.Errorf("want a failure that names the loop, got %+v", got.outcome)
	}
}

// checkLadder does not ask for a cure, which is the model's affair and the lab's question.
func checkLadder(t *testing.T, c call, got guarded) {
	if len(got.exchanges) < 2 {
		t.Fatalf("no retry: %+v", got.outcome)
	}
	if got.trips == len(got.exchanges) {
		checkNotice(t, c, got)
	} else if got.Error != "" || got.Finish == "" || got.Text == "" {
		t.Errorf("the last attempt was not cut, so want an answer, got %+v", got.outcome)
	}
}
