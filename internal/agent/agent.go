// Package agent is the table of the clients that we know: how to tell their requests, where they
// find their upstream, and how to point them elsewhere for one run.
package agent

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

// Agent is one client. The zero value is a client that we do not know.
type Agent struct {
	// Name is also that of its program.
	Name string
	// NeverAsksAgain is set if a broken connection ends its turn, so that its calls must be held whole.
	NeverAsksAgain bool
	// ReadsLastMessage is set if it takes only the last message of a response for the answer.
	ReadsLastMessage bool

	signs         []sign // any of them names the agent
	sessionHeader string
	chores        []chore

	// aliases are patterns for the other names of its program, and of its packages.
	aliases []string
	// folder is where it keeps the user's settings.
	folder func(Launch) string
	wiring func(Launch) (Wiring, error)
	// starts lists the arguments of each way to start it that has settings of its own. Nil means one, with none.
	starts func(Launch) [][]string
}

// sign is a header that holds a text, in any letter case.
type sign struct{ header, holds string }

// chore is a request that an agent makes for itself. Any one field is enough to know it.
type chore struct {
	sign sign
	// system is how a line of the system prompt opens, and prompt how one of the last user message does.
	system, prompt string
}

var agents = []Agent{dsh, claude, codex, opencode}

// All returns the table.
func All() []Agent { return slices.Clone(agents) }

// Identify returns the agent that sent a request.
func Identify(header http.Header) Agent {
	for _, a := range agents {
		if slices.ContainsFunc(a.signs, func(s sign) bool { return s.in(header) }) {
			return a
		}
	}
	return Agent{}
}

// Conversation returns the id that the client gives its conversation, if any.
func Conversation(header http.Header) string {
	for _, a := range agents {
		if id := header.Get(a.sessionHeader); id != "" {
			return id
		}
	}
	return ""
}

// IsChore reports whether a request asks for a title, or for the summary that will replace a history.
//
// A miss could make our notice the summary, whereas a false match only makes a cut end as an error.
// So any agent's sign is enough, which also serves behind a gateway that drops headers.
func IsChore(header http.Header, system, lastUserText []byte) bool {
	return slices.ContainsFunc(agents, func(a Agent) bool {
		return slices.ContainsFunc(a.chores, func(c chore) bool {
			return c.sign.in(header) || opensLine(system, c.system) || opensLine(lastUserText, c.prompt)
		})
	})
}

func opensLine(text []byte, opening string) bool {
	return opening != "" && (bytes.HasPrefix(bytes.TrimSpace(text), []byte(opening)) || bytes.Contains(text, []byte("\n"+opening)))
}

func (s sign) in(header http.Header) bool {
	value := header.Get(s.header)
	return value != "" && strings.Contains(strings.ToLower(value), s.holds)
}
