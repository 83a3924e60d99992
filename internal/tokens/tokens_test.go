package tokens_test

import (
	"strings"
	"testing"

	"loopproxy/internal/tokens"
)

func TestEstimatesGoByCharactersHoweverTheyAreSpelled(t *testing.T) {
	for spelled, want := range map[string]int{"a": 3000, "好": 6000, `\u597d`: 6000} {
		if got := tokens.InJSON([]byte(strings.Repeat(spelled, 10_000))); got < want*9/10 || got > want*11/10 {
			t.Errorf("10,000 times %s: got %d tokens, want about %d", spelled, got, want)
		}
	}
}

func TestACountDoesNotDependOnTheSplit(t *testing.T) {
	text := []byte("ten letters，十个汉字也在这里头呢")
	for at := range text {
		var c tokens.Count
		c.Add(text[:at])
		if c.Add(text[at:]); c.Chars != 22 || c.Tokens() != 9 {
			t.Errorf("split at %d: got %d characters and %d tokens, want 22 and 9", at, c.Chars, c.Tokens())
		}
	}
}
