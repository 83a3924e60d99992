// Package agent is the table of the clients that we know.
package agent

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

// Agent is one client. The zero value is a client that we do not know.
type Agent struct {
	Name string
	// NeverAsksAgain is set if a broken connection ends its turn, so that its calls must be held whole.
	NeverAsksAgain bool
	// ReadsLastMessage is set if it takes only the last message of a response for the answer.
	ReadsLastMessage bool

	signs         []sign // any of them names the agent
	sessionHeader string
	compaction    chore
	title         chore
}

// sign is a header that holds a text, in any letter case.
type sign struct{ header, holds string }

// chore is a request that an agent makes for itself. Any one field is enough to know it.
type chore struct {
	sign sign
	// system is how the system prompt opens, and prompt how a line of the last user message does.
	system, prompt string
}

var agents = []Agent{
	{
		Name:          "dsh",
		signs:         []sign{{"User-Agent", "deepseek-harness"}},
		sessionHeader: "X-Deepseek-Harness-Session-Id",
		compaction:    chore{sign: sign{"X-Deepseek-Harness-Compact", "1"}, prompt: "You are now acting as a compaction engine"},
		title:         chore{system: "Create a concise title for"},
	},
	{
		Name:          "claude",
		signs:         []sign{{"User-Agent", "claude-cli"}},
		sessionHeader: "X-Claude-Code-Session-Id",
		compaction:    chore{sign: sign{"X-Claude-Code-Compaction", ""}, prompt: "CRITICAL: Respond with TEXT ONLY. Do NOT call any tools."},
	},
	{
		Name:             "codex",
		ReadsLastMessage: true,
		signs:            []sign{{"Originator", "codex"}},
		sessionHeader:    "Session-Id",
		compaction: chore{sign: sign{"X-Codex-Turn-Metadata", `"request_kind":"compaction"`},
			prompt: "You are performing a CONTEXT CHECKPOINT COMPACTION."},
	},
	{
		Name:          "opencode",
		signs:         []sign{{"User-Agent", "opencode"}},
		sessionHeader: "X-Session-Id",
		compaction:    chore{prompt: "Here is the conversation so far:\n\n<conversation>"},
		title:         chore{system: "You are a title generator."},
	},
}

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
		return a.compaction.matches(header, system, lastUserText) || a.title.matches(header, system, lastUserText)
	})
}

func (c chore) matches(header http.Header, system, user []byte) bool {
	return c.sign.in(header) ||
		c.system != "" && bytes.HasPrefix(bytes.TrimSpace(system), []byte(c.system)) ||
		c.prompt != "" && (bytes.HasPrefix(user, []byte(c.prompt)) || bytes.Contains(user, []byte("\n"+c.prompt)))
}

func (s sign) in(header http.Header) bool {
	value := header.Get(s.header)
	return value != "" && strings.Contains(strings.ToLower(value), s.holds)
}
