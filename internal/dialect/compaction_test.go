package dialect

import (
	"net/http"
	"testing"
)

func TestCompactionIsKnownByItsHeader(t *testing.T) {
	cases := []struct {
		name, header, value string
		want                bool
	}{
		{"DSH", "x-deepseek-harness-compact", "1", true},
		{"DSH, switched off", "x-deepseek-harness-compact", "0", false},
		{"Claude Code, automatic", "x-claude-code-compaction", "auto", true},
		{"Claude Code, manual", "x-claude-code-compaction", "manual", true},
		{"Claude Code, the step after", "x-claude-code-context-compacted", "auto", false},
		{"Codex", "x-codex-turn-metadata", `{"window_number":0,"request_kind":"compaction","turn_trigger":"exec"}`, true},
		{"Codex, a turn", "x-codex-turn-metadata", `{"request_kind":"turn","agent_name":"compaction"}`, false},
		{"Codex, on every request", "x-codex-beta-features", "remote_compaction_v2", false},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			header := http.Header{}
			header.Set(c.header, c.value)
			if got := isCompaction(header, []byte("Go on.")); got != c.want {
				t.Errorf("isCompaction = %t, want %t", got, c.want)
			}
		})
	}
}

func TestCompactionIsKnownByItsPrompt(t *testing.T) {
	const claudeCode = "CRITICAL: Respond with TEXT ONLY. Do NOT call any tools.\n\n- Do NOT use Read"
	cases := []struct {
		name, text string
		want       bool
	}{
		{"DSH", "You are now acting as a compaction engine for this AI coding assistant.", true},
		{"Claude Code", claudeCode, true},
		{"Claude Code, merged with the user's message", "Fix the build.\n" + claudeCode, true},
		{"Codex", "You are performing a CONTEXT CHECKPOINT COMPACTION. Create a handoff summary", true},
		{"opencode", "Here is the conversation so far:\n\n<conversation>\n[User]: hello", true},
		{"no text", "", false},
		{"a user who wants a summary", "Summarise the conversation so far.", false},
		{"a pasted chat", "Here is the conversation so far:\n\nA: hello\nB: hi", false},
		{"a quotation", `Why does Codex send "You are performing a CONTEXT CHECKPOINT COMPACTION."?`, false},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := isCompaction(nil, []byte(c.text)); got != c.want {
				t.Errorf("isCompaction = %t, want %t", got, c.want)
			}
		})
	}
}
