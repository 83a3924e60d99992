package dialect

import (
	"bytes"
	"net/http"
	"strings"
)

// summaryPrompts are how the agents' instructions to summarise begin. Each has
// the newline in front that tells it from a quotation inside a sentence.
var summaryPrompts = [...]string{
	"\nYou are now acting as a compaction engine",                // DSH, on routes where it sends no header
	"\nCRITICAL: Respond with TEXT ONLY. Do NOT call any tools.", // Claude Code
	"\nYou are performing a CONTEXT CHECKPOINT COMPACTION.",      // Codex, behind a gateway that drops its header
	"\nHere is the conversation so far:\n\n<conversation>",       // opencode
}

// isCompaction reports whether a request asks for the summary that will replace
// an agent's history. lastUserText is one text block of the last user message.
//
// A miss could turn a notice into the summary, whereas a false match only makes
// a cut end as an error, so any one sign is enough.
func isCompaction(header http.Header, lastUserText []byte) bool {
	if hasCompactionHeader(header) {
		return true
	}
	for _, prompt := range summaryPrompts {
		if bytes.HasPrefix(lastUserText, []byte(prompt[1:])) || bytes.Contains(lastUserText, []byte(prompt)) {
			return true
		}
	}
	return false
}

func hasCompactionHeader(header http.Header) bool {
	return header.Get("X-Deepseek-Harness-Compact") == "1" ||
		// Sent to a custom base URL only with CLAUDE_CODE_GATEWAY_HINT_HEADERS=1.
		header.Get("X-Claude-Code-Compaction") != "" ||
		strings.Contains(header.Get("X-Codex-Turn-Metadata"), `"request_kind":"compaction"`)
}
