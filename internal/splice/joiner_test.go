package splice_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproxy/internal/fence"
	"loopproxy/internal/splice"
)

const loopUnit = "Let me check. "

// client has a joiner, and all that it has let out.
type client struct {
	splice.Joiner
	text string
}

// shown returns a client that has the whole of a text whose attempt was cut elsewhere.
func shown(text string, midWay bool) *client {
	c := &client{text: text}
	c.Cut(splice.Cut{Text: []byte(text), Sent: len(text), Healthy: len(text), FirstCopy: len(text), MidWay: midWay})
	return c
}

// looped returns a client whose text ran into a loop, of which it has the first copy.
func looped(text string) *client {
	c := &client{text: text + loopUnit}
	c.Cut(splice.Cut{Text: []byte(c.text + loopUnit + loopUnit), Sent: len(c.text), Healthy: len(c.text), FirstCopy: len(text), MidWay: true})
	return c
}

// retry returns what the client gets of a retry's text, which comes in pieces of a size.
func (c *client) retry(text string, size int) (got string) {
	c.Resume()
	for piece := range slices.Chunk([]byte(text), size) {
		got += string(c.Feed(piece))
	}
	return got + string(c.End())
}

func TestWhatARetryAdds(t *testing.T) {
	const (
		a, b = "The pool has twenty connections.\n", "Each job takes one of them.\n"
		file = "```python\nimport os\nimport sys\n"
	)
	whole := func(text string) func() *client { return func() *client { return shown(text, false) } }
	broken := func(text string) func() *client { return func() *client { return shown(text, true) } }
	loop := func(text string) func() *client { return func() *client { return looped(text) } }
	for name, c := range map[string]struct {
		client      func() *client
		retry, want string
	}{
		"goes on":                    {whole(a + b), "So use ten.", "\nSo use ten."},
		"starts over":                {whole(a + b), "\n" + a + b + "End.", "End."},
		"starts over and stops":      {whole(a + b), a + b, ""},
		"starts over and diverges":   {whole(a + b), a + "No job needs one.", "\nNo job needs one."},
		"repeats the end":            {whole(a + b), b + "End.", "End."},
		"only begins alike":          {whole("func (s *Store) GetOrder() {}\n"), "func (s *Store) GetUser() {}", "\nfunc (s *Store) GetUser() {}"},
		"quotes the middle":          {whole(a + b + a + b + b + "End.\n"), b + "Really.", "\n" + b + "Really."},
		"is a short word of it":      {whole(a), "pool", "\npool"},
		"is not a longer number":     {whole("1 "), "1024 bytes.", "\n\n1024 bytes."},
		"is not a longer word":       {whole("I"), "It is 42.", "\n\nIt is 42."},
		"says half a sentence again": {broken(a + "It costs 10"), a + "It costs 1024 dollars.", "\n\nIt costs 1024 dollars."},
		"repeats the last good line": {loop(a + b), b + "End.", "\n\nEnd."},
		"repeats the unit too":       {loop(a + b), b + loopUnit + "End.", "\n\nEnd."},
		"spaces it otherwise":        {loop(a + "\n\n" + b), a + b + "End.", "\n\nEnd."},
		"opens a second file":        {whole(file + "a()\n```\n"), file + "b()\n```", "\n" + file + "b()\n```"},
		"goes on in code":            {broken(file + "rm(pa"), "rm(path)\n```", "\n```\n\n```python\nrm(path)\n```"},
		"leaves the code":            {broken(file), "That is the file.", "```\n\nThat is the file."},
		"closes the code at once":    {broken(file), "```\n\nRun it.", "```\n\nRun it."},
		"only closes the code":       {broken(file), "```", "```"},
		"leaves it for a table":      {broken(file), "| a | 1 |\n", "```\n\n| a | 1 |\n"},
		"never closes the code":      {broken(file), "x = 1\n", "```\n\n```python\nx = 1\n```"},
	} {
		for _, size := range []int{1, 4, 1000} {
			if got := c.client().retry(c.retry, size); got != c.want {
				t.Errorf("%s, in pieces of %d: %q, want %q", name, size, got, c.want)
			}
		}
	}
}

func TestTheModelGoesOnFromAWholeLineOrSentence(t *testing.T) {
	for text, want := range map[string]string{
		"Done. Version 3.1":    "Done. ",
		"好了。接下来删除":             "好了。",
		"Run `a. b` and":       "",
		"| a. | b":             "",
		"```\nx. y\nprint(1. ": "```\nx. y\n",
	} {
		if got := string(shown(text, true).Sound()); got != want {
			t.Errorf("of %q it has %q", text, got)
		}
	}
}

func TestAnAnswerThatIsCutAnywhereAndSaidAgainLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var answer string
		var tokens []string
		for n, kind := range rapid.SliceOfN(rapid.IntRange(0, 2), 1, 8).Draw(t, "paragraphs") {
			token := fmt.Sprintf("/srv/%d/x%d0", n, n)
			tokens = append(tokens, token)
			answer += fmt.Sprintf([]string{"Look at %s first. Then go on.\n\n", "```sh\nrm -r %s\n```\n\n", "先看%s，再继续。"}[kind], token)
			if kind == 2 {
				answer += "\n"
			}
		}
		runes := []rune(answer)
		c := shown(string(runes[:rapid.IntRange(0, len(runes)).Draw(t, "cut")]), true)
		text := c.text + c.retry(answer, rapid.IntRange(1, 50).Draw(t, "size"))
		if text != string(c.Visible()) || fence.At([]byte(text)).Open() {
			t.Fatalf("the joiner has lost track, or a fence is open:\n%s", text)
		}
		for _, token := range tokens {
			ahead, _, found := strings.CutLast(text, token)
			if !found || fence.At([]byte(ahead)).Open() != strings.HasSuffix(ahead, "rm -r ") {
				t.Fatalf("%s is lost, or on the wrong side of a fence:\n%s", token, text)
			}
		}
	})
}

func TestAFenceThatARetryOpensStartsItsLine(t *testing.T) {
	const opening = "The pool has twenty connections.\n\n"
	c := looped(opening)
	retry := opening + "```sh\nls\n"
	c.retry(retry, len(retry))
	c.Cut(splice.Cut{Text: []byte(retry), Sent: len(retry), Healthy: len(retry), FirstCopy: len(retry), MidWay: true})
	if !fence.At(c.Sound()).Open() {
		t.Errorf("the model is to go on from %q, where no code is open", c.Sound())
	}
}
