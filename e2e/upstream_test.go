//go:build e2e

package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"loopproxy/internal/mock"
)

// What the user and the scripted model say.
const (
	task     = "Run the check and report."
	followUp = "Please go on."
	plan     = "The user wants the check run, so the shell is the place to start. "
	refrain  = "Wait, let me look at that once more. "
	answer   = "The check has passed."
)

// stubRounds is the most of a loop that may reach a client before holding begins.
const stubRounds = 6

var (
	answers      = mock.Script(mock.Think("That is all there is to do."), mock.Say(answer))
	thinksInLoop = mock.Script(mock.Think(plan), mock.ThinkForever(refrain))
)

// shellTool is a client's tool for running commands.
type shellTool struct {
	name string
	// opening is its JSON arguments, up to the first character of the command.
	opening string
}

const describedCommand = `{"description":"Run the check","command":"`

func (s shellTool) call(command string) mock.Step { return mock.Call(s.name, s.opening+command+`"}`) }

// endlessCall would run command if anyone closed its JSON.
func (s shellTool) endlessCall(command string) mock.Step {
	return mock.CallForever(s.name, s.opening+command+" # ", refrain)
}

// runs is a healthy step that runs command.
func (s shellTool) runs(command string) mock.Reply {
	return mock.Script(mock.Think("I will use the shell."), s.call(command))
}

// upstream is a scripted DeepSeek. Requests for a title, which race with the
// first step, are answered apart from the script.
type upstream struct {
	t      *testing.T
	url    string
	server *mock.Server
}

func startUpstream(t *testing.T, script func(mock.Request) mock.Reply) *upstream {
	return startUpstreamWithTitles(t, script, mock.Sequence(mock.Script(mock.Say("A title"))))
}

func startUpstreamWithTitles(t *testing.T, script, titles func(mock.Request) mock.Reply) *upstream {
	server := mock.New(func(r mock.Request) mock.Reply {
		switch {
		case r.Dialect == "":
			return mock.Failure(http.StatusNotFound, "Not Found")
		case asksForTitle(r):
			return titles(r)
		}
		return script(r)
	})
	listener := httptest.NewServer(server)
	t.Cleanup(func() {
		listener.Close()
		for _, r := range server.Requests() {
			if r.Refusal != "" {
				t.Errorf("DeepSeek would refuse request %d: %s", r.N, r.Refusal)
			}
		}
	})
	return &upstream{t: t, url: listener.URL, server: server}
}

func isAttempt(r mock.Request) bool { return r.Dialect != "" && !asksForTitle(r) }

// asksForTitle knows the agents' prompts by other words than the proxy does.
func asksForTitle(r mock.Request) bool {
	return containsAny(forModel(r),
		"Generate the session title",                  // DSH
		"Write the title in the predominant language", // Claude Code
		"You output ONLY a thread title")              // opencode
}

// forModel is a request's body without the copy of DSH's session log, which no model reads.
func forModel(r mock.Request) string {
	body, _ := sjson.Delete(string(r.Body), "dsh_session_log") // it fails only on a bad path
	return body
}

func holds(r mock.Request, text string) bool { return strings.Contains(forModel(r), text) }

// attempts returns the model calls so far, titles apart.
func (u *upstream) attempts() []mock.Request {
	return slices.DeleteFunc(u.server.Requests(), func(r mock.Request) bool { return !isAttempt(r) })
}

// wantAttempts returns the attempts, after checking their number: one too many is a retry that costs money.
func (u *upstream) wantAttempts(want int) []mock.Request {
	u.t.Helper()
	attempts := u.attempts()
	if len(attempts) != want {
		u.t.Fatalf("the upstream got %d attempts, want %d", len(attempts), want)
	}
	return attempts
}

// wantCut checks that the proxy hung up on each of these attempts.
func (u *upstream) wantCut(attempts ...mock.Request) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	defer cancel()
	for _, r := range attempts {
		if outcome, err := r.Wait(ctx); err != nil || !outcome.ClosedEarly {
			u.t.Errorf("the connection of request %d was not closed (error: %v)", r.N, err)
		}
	}
}

// wantNoLoop checks that no request brought the loop back to the model. Its first round is not yet a loop.
func (u *upstream) wantNoLoop() {
	u.t.Helper()
	for _, r := range u.attempts() {
		if holds(r, refrain+refrain) {
			u.t.Errorf("request %d holds %d rounds of the loop", r.N, strings.Count(forModel(r), refrain))
		}
	}
}
