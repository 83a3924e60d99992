package detect

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"
)

// without returns text with each span replaced by a bar.
func without(text []byte, spans []Span) string {
	var out strings.Builder
	at := 0
	for _, span := range spans {
		out.Write(text[at:span.Start])
		out.WriteByte('|')
		at = span.End
	}
	return out.String() + string(text[at:])
}

func TestFindKeepsTheFirstCopyAndTheGoodText(t *testing.T) {
	const before = "I know the cause.\n\n"
	for unit, after := range map[string]string{
		"Let me open the file. ": "Let me write the fix instead.",
		"Go.\n\n":                "**Good**, that worked.",
		"好的，执行。":                 "好的，已经改完了。",
		"北南":                     "化学", // 北 and 化 share two bytes
		"round and about ":       "round two begins.",
	} {
		text := slices.Concat([]byte(before), repeat(unit, 300), []byte(after))
		if got, want := without(text, Find(Reasoning, text, Options{})), before+unit+"|"+after; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFindKeepsOneSentenceBetweenTwoLoops(t *testing.T) {
	loop := repeat("Let me open the file. ", 50)
	text := slices.Concat(loop, []byte("It is empty. "), loop, []byte("Let me op"))
	const want = "Let me open the file. |It is empty. Let me open the file. |"
	if got := without(text, Find(Reasoning, text, Options{})); got != want {
		t.Errorf("got %q", got)
	}
}

func TestFindEndsEveryShapeAtTheGoodText(t *testing.T) {
	for _, s := range samples(t, "loops") {
		for _, after := range [][]byte{[]byte("The fix is ready."), chinese(t, 3000), nil} {
			text := slices.Concat(s.text, after)
			spans := Find(s.channel, text, Options{})
			if len(spans) != 1 {
				t.Errorf("%s: spans %v", s.name, spans)
			} else if left := len(s.text) - spans[0].End; left < 0 || left > maxFragment+lookahead {
				t.Errorf("%s and %d bytes: the loop ends at %d, the span at %d", s.name, len(after), len(s.text), spans[0].End)
			}
		}
	}
}

func TestFindLeavesHealthyTextAlone(t *testing.T) {
	for _, s := range append(samples(t, "healthy"), sample{name: "empty"}) {
		if spans := Find(s.channel, s.text, Options{}); spans != nil {
			t.Errorf("%s: %v", s.name, spans)
		}
	}
}

func TestFindIsTheSameFromManyGoroutines(t *testing.T) {
	var wg sync.WaitGroup
	for _, s := range samples(t, "loops") {
		text := slices.Concat(english(t, 10_000), s.text)
		original, want := bytes.Clone(text), Find(s.channel, text, Options{})
		wg.Go(func() {
			if got := Find(s.channel, text, Options{}); !slices.Equal(got, want) || !bytes.Equal(text, original) {
				t.Errorf("%s: got %v, want %v", s.name, got, want)
			}
		})
	}
	wg.Wait()
}
