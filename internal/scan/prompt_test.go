package scan

import (
	"strings"
	"testing"
)

func TestRecords_PromptAddsPatience(t *testing.T) {
	var input string
	for _, prompt := range []any{"Apologise 200 times.", "Apologise.", nil, []string{"no string"}} {
		input += jsonLine(map[string]any{"channel": "text", "prompt": prompt, "text": strings.Repeat("I am very sorry. ", 200)})
	}
	if got := outline(scanClean(t, input)); got != "text text! text! text!" {
		t.Errorf("got %s", got)
	}
}
