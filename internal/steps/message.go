package steps

import (
	"bytes"

	"loopproxy/internal/dialect"
)

// addMessage adds what an item says in the user's name to a hash, apart from its numbers and from known reminders.
func addMessage(sum uint64, item dialect.Item) uint64 {
	for _, part := range item.Parts {
		if text := bytes.TrimSpace(item.Raw.At(part.Span).AppendText(nil)); len(text) > 0 && !isReminder(text) {
			sum = mix(sum, shapeOf(text, nil))
		}
	}
	if attachments := attachmentsOf(item.Raw.Get("content")); attachments != 0 {
		sum = mix(sum, attachments)
	}
	return sum
}

// isReminder knows what agents put between steps. It need not know them all: the turn tells others by their return.
func isReminder(text []byte) bool {
	if hasPrefix(text, "You are repeating the exact same tool call", "Repeated tool call detected") { // DSH
		return true
	}
	for len(text) > 0 {
		reminder, rest, closed := bytes.Cut(text, []byte("</system-reminder>"))
		// Claude Code and opencode wrap what the user types during a turn in the same tag.
		if !closed || !hasPrefix(reminder, "<system-reminder>") || contains(reminder, "user sent") {
			return false
		}
		text = bytes.TrimSpace(rest)
	}
	return true
}
