package fence_test

import (
	"testing"

	"loopproxy/internal/fence"
)

func TestAt(t *testing.T) {
	for text, want := range map[string][2]string{
		"":                              {},
		"plain\n":                       {},
		"```go\nx":                      {"```go", "```"},
		"```go\r\nx\r\n```\r\n":         {},
		"```go\nx\n```":                 {},
		"1. Run:\n   ~~~~sh\n   ~~~\n":  {"   ~~~~sh", "   ~~~~"},
		"````md\n```go\nx\n```\n":       {"````md", "````"},
		"```md\n```go\n":                {"```md", "```"},
		"```inline``` is not a fence\n": {},
		"```\n~~~\n":                    {"```", "```"},
	} {
		s := fence.At([]byte(text))
		if got := [2]string{s.Opening(), s.Closing()}; got != want || s.Open() != (want[0] != "") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
