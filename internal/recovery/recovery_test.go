package recovery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/recovery"
)

func parse(t *testing.T, messages ...string) *dialect.Request {
	t.Helper()
	request, err := dialect.NewParser(0).Parse(dialect.Chat, nil, []byte(`{"messages":[`+strings.Join(messages, ",")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func user(text string) string { return `{"role":"user","content":"` + text + `"}` }

func TestLadder(t *testing.T) {
	loop, silent, volume := recovery.Cut{}, recovery.Cut{Silent: true}, recovery.Cut{Volume: true}
	for name, c := range map[string]struct {
		prompt  string
		markers int
		cuts    []recovery.Cut
		want    []recovery.Level
	}{
		"climbs, then gives up":     {"hi", 5, []recovery.Cut{loop, loop, loop, loop}, []recovery.Level{1, 2, 3}},
		"silence is not the model":  {"hi", 0, []recovery.Cut{silent, loop, silent, loop}, []recovery.Level{0, 1, 0}},
		"volume gets one retry":     {"hi", 0, []recovery.Cut{volume, loop}, []recovery.Level{1}},
		"also after a loop":         {"hi", 0, []recovery.Cut{loop, volume, volume}, []recovery.Level{1, 2}},
		"a large prompt stays on 1": {strings.Repeat("好", 340_000), 0, []recovery.Cut{loop, loop, loop}, []recovery.Level{1, 1, 1}},
		"six recent cuts":           {"hi", 6, []recovery.Cut{loop}, nil},
	} {
		request, ladder := parse(t, user(c.prompt)), recovery.NewLadder(recovery.Settings{MaxRetries: 3}, dialect.Changes{}, c.markers)
		var got []recovery.Level
		for _, cut := range c.cuts {
			if try, ok := ladder.Next(request, dialect.Chat.NewStream("", nil), cut); ok {
				got = append(got, try.Level)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: levels %v", name, got)
		}
	}
}

func TestTheSecondRetryKeepsOnlyAHealthyHead(t *testing.T) {
	for healthy, want := range map[int]int{1000: 240, 240: 240, 239: 0} {
		request, ladder := parse(t, user("hi")), recovery.NewLadder(recovery.Settings{MaxRetries: 3}, dialect.Changes{}, 0)
		cut := recovery.Cut{Reasoning: strings.Repeat("é", healthy), Looped: true}
		for _, want := range []int{healthy, want, 0} {
			try, _ := ladder.Next(request, dialect.Chat.NewStream("", nil), cut)
			if got := strings.Count(string(slices.Concat(request.Build(try.Changes)...)), "é"); got != want {
				t.Errorf("of %d characters, level %d kept %d", healthy, try.Level, got)
			}
		}
	}
}

func TestStepLoops(t *testing.T) {
	long := strings.Repeat("I will look at it. ", 20)
	for name, c := range map[string]struct {
		step func(n int) (text, arguments, result any)
		want []int
	}{
		"the same step":      {func(int) (_, _, _ any) { return "", 1, 1 }, []int{5, 10, 20, 40}},
		"a cycle of two":     {func(n int) (_, _, _ any) { return "", n % 2, 1 }, []int{10, 20, 40}},
		"a cycle of four":    {func(n int) (_, _, _ any) { return "", n % 4, 1 }, []int{20, 40}},
		"a cycle of five":    {func(n int) (_, _, _ any) { return "", n % 5, 1 }, nil},
		"a changing result":  {func(n int) (_, _, _ any) { return "Checking.", 1, n }, nil},
		"the same long text": {func(n int) (_, _, _ any) { return long, n, n }, []int{5, 10, 20, 40}},
	} {
		messages := []string{user("Go.")}
		var got []int
		for n := 1; n <= 45; n++ {
			text, arguments, result := c.step(n)
			messages = append(messages, fmt.Sprintf(`{"role":"assistant","content":"%v","tool_calls":[{"id":"c%d","function":{"name":"f","arguments":"%v"}}]},
				{"role":"tool","tool_call_id":"c%[2]d","content":"%[4]v"}`, text, n, arguments, result), user(fmt.Sprint("reminder ", n)))
			if recovery.FindStepLoop(parse(t, messages...)).Nudge {
				got = append(got, n)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: nudged at %v", name, got)
		}
		if loop := recovery.FindStepLoop(parse(t, append(messages, `{"role":"assistant","content":"Done."}`, user("More."))...)); loop.Repeats != 0 {
			t.Errorf("%s: an answer did not end the turn", name)
		}
	}
}

func TestOverlap(t *testing.T) {
	const shown = "func (s *Store) GetOrder() {}\nThe pool has twenty connections. Each job takes"
	for name, c := range map[string][2]string{
		"goes on":                  {" one of them.", " one of them."},
		"starts over":              {"\n" + shown + " one.", " one."},
		"starts over and stops":    {shown, ""},
		"starts over and diverges": {"func (s *Store) GetOrder() {}\nThe pool has ten.", "The pool has ten."},
		"repeats the end":          {"twenty connections. Each job takes one.", " one."},
		"only begins alike":        {"func (s *Store) GetUser() {}", "func (s *Store) GetUser() {}"},
		"quotes the middle":        {"The pool has twenty connections. Really.", "The pool has twenty connections. Really."},
		"is a short word of it":    {"pool", "pool"},
	} {
		for _, size := range []int{1, 4, 1000} {
			overlap, got := recovery.NewOverlap(recovery.Shown{Text: shown, Core: shown}), ""
			for piece := range slices.Chunk([]byte(c[0]), size) {
				got += string(overlap.Feed(piece))
			}
			if got += string(overlap.Settle()); got != c[1] || overlap.Dropped() != len(c[0])-len(got) {
				t.Errorf("%s, in pieces of %d: %q", name, size, got)
			}
		}
	}
}

func TestOverlapAfterALoopInTheText(t *testing.T) {
	const a, b, unit = "The first line is here.\n", "The second line follows it.\n", "Let me check. "
	const file = "```python\nimport os\nimport sys\n"
	looped := func(shown recovery.Shown, text string) recovery.Shown { return shown.Add([]byte(text+unit), len(text)) }
	var none recovery.Shown
	for name, c := range map[string]struct {
		shown       recovery.Shown
		retry, want string
	}{
		"repeats the last good line": {looped(none, a+b), b + "End.", "End."},
		"repeats the unit too":       {looped(none, a+b), b + unit + "End.", "End."},
		"starts over twice":          {looped(looped(none, a), b), a + b + "End.", "End."},
		"spaces it otherwise":        {looped(none, a+"\n\n"+b), a + b + "End.", "End."},
		"finishes the sentence":      {looped(none, "The count defaults to three "), "The count defaults to three tries.", "tries."},
		"is not a longer number":     {none.Add([]byte("1 "), 0), "1024 bytes.", "1024 bytes."},
		"is not a longer word":       {none.Add([]byte("I"), 0), "It is 42.", "It is 42."},
		"opens a second file":        {looped(none, file+"a()\n```\n"), file + "b()\n```", file + "b()\n```"},
	} {
		overlap := recovery.NewOverlap(c.shown)
		if got := string(overlap.Feed([]byte(c.retry))) + string(overlap.Settle()); got != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestLanguage(t *testing.T) {
	for text, want := range map[string]marker.Language{
		"修复 main.go 里的错误":                     marker.Chinese,
		`\u4fee\u590d\u5b83`:                  marker.Chinese,
		"What does 你好 mean in this sentence?": marker.English,
	} {
		if got := recovery.LanguageOf(parse(t, user(text), user("<system-reminder>English.</system-reminder>"))); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
