package terminal

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestHarmless(t *testing.T) {
	for text, want := range map[string]string{
		"好的， plain 😀":          "好的， plain 😀",
		"a\r\n\tb":             `a\u000d\n\tb`,
		"\x1b]0;title\x07":     `\u001b]0;title\u0007`,
		"\u009b2J\x7f":         `\u009b2J\u007f`,
		"\u202eevil\U000e0041": `\u202eevil\udb40\udc41`,
		"\x9b2J":               "\ufffd2J",
	} {
		if got := Harmless(text); got != want {
			t.Errorf("Harmless(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestHarmless_KeepsTheMeaningOfJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		encoded, _ := json.Marshal(text)
		line := Harmless(string(encoded))
		var decoded string
		if err := json.Unmarshal([]byte(line), &decoded); err != nil || decoded != text || strings.ContainsFunc(line, unicode.IsControl) {
			t.Fatalf("%q became %q (%v)", text, line, err)
		}
	})
}
