package dialects_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
	"loopproxy/internal/dialects"
	"loopproxy/internal/rawjson"
)

func TestForPath(t *testing.T) {
	for path, want := range map[string]*dialect.Dialect{
		"//chat/completions": chat.Dialect, "/v1/chat//completions/": chat.Dialect, "/anthropic/v1/messages": messages.Dialect, "/responses": responses.Dialect,
		"/beta/completions": nil, "/v1/messages/count_tokens": nil, "/v1/responses/compact": nil, "/": nil,
	} {
		if got := dialects.ForPath(path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestBuild(t *testing.T) {
	more := []rawjson.Value{rawjson.Value(`"more"`)}
	for _, c := range []struct {
		dialect    *dialect.Dialect
		changes    dialect.Changes
		body, want string
	}{
		{chat.Dialect, dialect.Changes{Append: more}, ` {"messages" : [ 1 ] , "z":1e3} `, ` {"messages" : [ 1 ,"more"] , "z":1e3} `},
		{chat.Dialect, dialect.Changes{Stream: true}, `{"stream":false}`, `{"stream":true,"stream_options":{"include_usage":true}}`},
		{chat.Dialect, dialect.Changes{Effort: "high"}, `{"reasoning_effort":"max"}`, `{"reasoning_effort":"high"}`},
		{chat.Dialect, dialect.Changes{Effort: "low"}, `{"reasoning":{"max_tokens":9}}`, `{"reasoning":{"effort":"low"}}`},
		{chat.Dialect, dialect.Changes{DropPrivate: true, Model: "b"}, `{"dsh_a":1,"dsh_b":2,"model":"a","dsh_c":3}`, `{"model":"b"}`},
		{chat.Dialect, dialect.Changes{StopThinking: true, DropReasoning: true, Fields: map[string]string{"thinking.type": `"disabled"`}}, `{"reasoning_effort":"max","messages":[{"role":"assistant","reasoning_content":"r"}]}`,
			`{"messages":[{"role":"assistant"}],"thinking":{"type":"disabled"}}`},
		{messages.Dialect, dialect.Changes{Effort: "low"}, `{"output_config":{"x":1}}`, `{"output_config":{"x":1,"effort":"low"}}`},
		{messages.Dialect, dialect.Changes{StopThinking: true, DropReasoning: true, Append: more}, `{"messages":[{"role":"assistant","content":[{"type":"thinking"}]},{"role":"user"}]}`,
			`{"messages":[{"role":"user"},"more"],"thinking":{"type":"disabled"}}`},
		{responses.Dialect, dialect.Changes{Append: more}, `{"input":"hi"}`,
			`{"input":[{"type":"message","role":"user","content":[{"type":"input_text","text":"hi"}]},"more"]}`},
	} {
		request, err := dialect.NewParser(0).Parse(c.dialect, []byte(c.body))
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Concat(request.Build(c.changes)...); string(got) != c.want {
			t.Errorf("%s became %s", c.body, got)
		}
	}
}

func TestPromptTokensDoNotCountImagesOrEscapes(t *testing.T) {
	for _, text := range []string{strings.Repeat("ab", 1000), strings.Repeat("好", 1000), strings.Repeat(`\u597d`, 1000)} {
		body := `{"messages":[{"role":"user","content":[{"text":"` + text + `"},{"image_url":{"url":"` + strings.Repeat("A", 9999) + `"}}]}]}`
		if request, _ := dialect.NewParser(0).Parse(chat.Dialect, []byte(body)); request.PromptTokens() < 590 || request.PromptTokens() > 610 {
			t.Errorf("%.12s…: %d tokens", text, request.PromptTokens())
		}
	}
}

func TestAHistoryThatGrowsAndBranchesIsSplitWhereItsOwnItemsEnd(t *testing.T) {
	long := `{"role":"assistant","content":"` + strings.Repeat("a", 40<<10) + `"}`
	choices := rapid.SampledFrom([]string{`{"role":"user"}`, `{"role":"tool"}`, `{"role":"user","a":{}}`, `{}`, `1`, `12`, `"}"`, long})
	rapid.Check(t, func(t *rapid.T) {
		parser := dialect.NewParser(1 << 20)
		var items []string
		for range 6 {
			items = append(items[:len(items)-rapid.IntRange(0, len(items)).Draw(t, "dropped")], rapid.SliceOfN(choices, 20, 60).Draw(t, "added")...)
			request, err := parser.Parse(chat.Dialect, []byte(`{"messages":[`+strings.Join(items, ", ")+`]}`))
			if err != nil || !slices.EqualFunc(request.Items, items, func(got dialect.Item, want string) bool {
				return string(got.Raw) == want && (got.Role == dialect.User) == strings.Contains(want, "user")
			}) {
				t.Fatalf("the items differ, or %v", err)
			}
		}
	})
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"dsh_session_log":1,"messages":[{"role":"assistant","reasoning_content":"r","content":[{"type":"thinking","thinking":"t"},{"type":"text","text":"a"}]},{"role":"user","content":"u"}],"reasoning_effort":"max"}`), uint8(255))
	f.Add([]byte(`{"input":[{"type":"reasoning","content":[{"text":"r"}]},{"type":"x_call","call_id":"c"},{"type":"x_output"}],"reasoning":{}}`), uint8(7))
	parser := dialect.NewParser(1 << 20)
	f.Fuzz(func(t *testing.T, body []byte, bits uint8) {
		for _, d := range dialects.All {
			request, err := parser.Parse(d, body)
			if err != nil {
				continue
			}
			if !bytes.Equal(slices.Concat(request.Build(dialect.Changes{})...), body) {
				t.Fatal("changed a request unasked")
			}
			changes := dialect.Changes{Stream: bits&1 > 0, Effort: []string{"", "low"}[bits>>1&1], StopThinking: bits&4 > 0, DropReasoning: bits&32 > 0, DropPrivate: bits&8 > 0}
			if bits&16 > 0 {
				changes.Append = append(d.History.AssistantMessage("r", "t", dialect.Facts{}), d.UserMessage("u"))
			}
			if built := slices.Concat(request.Build(changes)...); !json.Valid(built) && json.Valid(body) {
				t.Fatalf("%s built %s", d.Name, built)
			}
		}
	})
}

func TestMultitudesOfTinyValuesAreNotIndexed(t *testing.T) {
	const maxItems, maxFields = 50_000, 1_000
	items := func(n int) string { return `{"messages":[` + strings.Repeat("{},", n-1) + `{}]}` }
	fields := func(n int) string { return "{" + strings.Repeat(`"a":0,`, n-1) + `"a":0}` }
	for body, want := range map[string]error{items(maxItems): nil, items(maxItems + 1): dialect.ErrNotJSON, fields(maxFields): nil, fields(maxFields + 1): dialect.ErrNotJSON} {
		if _, err := dialect.NewParser(0).Parse(chat.Dialect, []byte(body)); !errors.Is(err, want) {
			t.Errorf("%.20s… of %d bytes: %v", body, len(body), err)
		}
	}
}

func TestWantsData(t *testing.T) {
	for _, c := range []struct {
		dialect *dialect.Dialect
		body    string
		want    bool
	}{
		{chat.Dialect, `{"response_format":{"type":"json_object"}}`, true},
		{chat.Dialect, `{"messages":[{"role":"assistant","content":"a","prefix":true}]}`, true},
		{chat.Dialect, `{"guided_choice":["yes","no"]}`, true},
		{chat.Dialect, `{"tool_choice":{"type":"function"}}`, true},
		{chat.Dialect, `{"response_format":{"type":"text"},"grammar":"","guided_json":null,"tool_choice":"auto","logprobs":false}`, false},
		{messages.Dialect, `{"output_config":{"format":{"type":"json_schema"}}}`, true},
		{messages.Dialect, `{"output_config":{"effort":"low"}}`, false},
		{responses.Dialect, `{"text":{"format":{"type":"json_schema"}}}`, true},
		{responses.Dialect, `{"text":{"format":{"type":"text"}}}`, false},
	} {
		if request, err := dialect.NewParser(0).Parse(c.dialect, []byte(c.body)); err != nil || request.WantsData != c.want {
			t.Errorf("%s: want %t, %v", c.body, c.want, err)
		}
	}
}

func TestSystemText(t *testing.T) {
	for body, d := range map[string]*dialect.Dialect{
		`{"messages":[{"role":"system","content":"Be brief."}]}`: chat.Dialect,
		`{"system":[{"text":"Be brief."}]}`:                      messages.Dialect,
		`{"instructions":"Be brief."}`:                           responses.Dialect,
	} {
		if request, err := dialect.NewParser(0).Parse(d, []byte(body)); err != nil || strings.TrimSpace(string(request.SystemText())) != "Be brief." {
			t.Errorf("%s: not found, %v", body, err)
		}
	}
}
