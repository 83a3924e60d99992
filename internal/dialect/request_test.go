package dialect

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/rawjson"
)

func TestForPath(t *testing.T) {
	for path, want := range map[string]Dialect{
		"//chat/completions": Chat, "/v1/chat//completions/": Chat, "/anthropic/v1/messages": Messages, "/responses": Responses,
		"/beta/completions": nil, "/v1/messages/count_tokens": nil, "/v1/responses/compact": nil, "/": nil,
	} {
		if got := ForPath(path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

func TestBuild(t *testing.T) {
	more := []rawjson.Value{rawjson.Value(`"more"`)}
	for _, c := range []struct {
		dialect    Dialect
		changes    Changes
		body, want string
	}{
		{Chat, Changes{Append: more}, ` {"messages" : [ 1 ] , "z":1e3} `, ` {"messages" : [ 1 ,"more"] , "z":1e3} `},
		{Chat, Changes{Stream: true}, `{"stream":false}`, `{"stream":true,"stream_options":{"include_usage":true}}`},
		{Chat, Changes{LowerEffort: true}, `{"reasoning_effort":"max"}`, `{"reasoning_effort":"high"}`},
		{Chat, Changes{LowerEffort: true}, `{"reasoning_effort":"medium"}`, `{"reasoning_effort":"low"}`},
		{Chat, Changes{LowerEffort: true}, `{"reasoning_effort":"none"}`, `{"reasoning_effort":"none"}`},
		{Chat, Changes{DropPrivate: true, Model: "b"}, `{"dsh_a":1,"dsh_b":2,"model":"a","dsh_c":3}`, `{"model":"b"}`},
		{Chat, Changes{CleanContext: true}, `{"reasoning_effort":"max","messages":[{"role":"assistant","reasoning_content":"r"}]}`,
			`{"messages":[{"role":"assistant"}],"thinking":{"type":"disabled"}}`},
		{Messages, Changes{LowerEffort: true}, `{"output_config":{"x":1}}`, `{"output_config":{"x":1,"effort":"low"}}`},
		{Messages, Changes{CleanContext: true, Append: more}, `{"messages":[{"role":"assistant","content":[{"type":"thinking"}]}]}`,
			`{"messages":["more"],"thinking":{"type":"disabled"}}`},
		{Responses, Changes{Append: more}, `{"input":"hi"}`,
			`{"input":[{"type":"message","role":"user","content":[{"type":"input_text","text":"hi"}]},"more"]}`},
	} {
		request, err := NewParser(0).Parse(c.dialect, nil, []byte(c.body))
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Concat(request.Build(c.changes)...); string(got) != c.want {
			t.Errorf("%s became %s", c.body, got)
		}
	}
}

func TestWantsData(t *testing.T) {
	for body, dialect := range map[string]Dialect{
		`{"response_format":{"type":"json_object"}}`:                              Chat,
		`{"messages":[{"role":"assistant","content":"a","prefix":true}]}`:         Chat,
		`{"messages":[{"role":"system","content":"You are a title generator."}]}`: Chat,
		`{"system":[{"text":"You are a title generator. Be brief."}]}`:            Messages,
		`{"output_config":{"format":{"type":"json_schema"}}}`:                     Messages,
		`{"text":{"format":{"type":"json_schema"}}}`:                              Responses,
	} {
		if request, err := NewParser(0).Parse(dialect, nil, []byte(body)); err != nil || !request.WantsData {
			t.Errorf("%s: not data, %v", body, err)
		}
	}
}

func TestCodexResultsAreComparedWithoutTheirRunHeader(t *testing.T) {
	result := func(chunk, output string) string {
		return `{"type":"function_call_output","output":"Chunk ID: ` + chunk + `\nWall time: 0.` + chunk + ` seconds\nOutput:\n` + output + `"}`
	}
	request, err := NewParser(0).Parse(Responses, nil, []byte(`{"input":[`+result("1", "a")+","+result("2", "a")+","+result("2", "b")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	if items := request.Items; items[0].Results != items[1].Results || items[1].Results == items[2].Results {
		t.Error("only the output may tell results apart")
	}
}

func TestPromptTokensDoNotCountImagesOrEscapes(t *testing.T) {
	for _, text := range []string{strings.Repeat("ab", 1000), strings.Repeat("好", 1000), strings.Repeat(`\u597d`, 1000)} {
		body := `{"messages":[{"role":"user","content":[{"text":"` + text + `"},{"image_url":{"url":"` + strings.Repeat("A", 9999) + `"}}]}]}`
		if request, _ := NewParser(0).Parse(Chat, nil, []byte(body)); request.PromptTokens() != 600 {
			t.Errorf("%.12s…: %d tokens", text, request.PromptTokens())
		}
	}
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"dsh_session_log":1,"messages":[{"role":"assistant","reasoning_content":"r","content":[{"type":"thinking","thinking":"t"},{"type":"text","text":"a"}]},{"role":"user","content":"u"}],"reasoning_effort":"max"}`), uint8(255))
	f.Add([]byte(`{"input":[{"type":"reasoning","content":[{"text":"r"}]},{"type":"x_call","call_id":"c"},{"type":"x_output"}],"reasoning":{}}`), uint8(7))
	parser := NewParser(1 << 20)
	f.Fuzz(func(t *testing.T, body []byte, bits uint8) {
		for _, dialect := range dialects {
			request, err := parser.Parse(dialect, nil, body)
			if err != nil {
				continue
			}
			if !json.Valid(body) || !bytes.Equal(slices.Concat(request.Build(Changes{})...), body) {
				t.Fatal("accepted what is not JSON, or changed it unasked")
			}
			changes := Changes{Stream: bits&1 > 0, LowerEffort: bits&2 > 0, CleanContext: bits&4 > 0, DropPrivate: bits&8 > 0}
			if bits&16 > 0 {
				changes.Append = append(dialect.NewStream("", nil).Replay("r", "t"), request.UserMessage("u"))
			}
			if built := slices.Concat(request.Build(changes)...); !json.Valid(built) {
				t.Fatalf("%s built %s", dialect.Name(), built)
			}
		}
	})
}

func TestMultitudesOfTinyValuesAreNotIndexed(t *testing.T) {
	items := func(n int) string { return `{"messages":[` + strings.Repeat("{},", n-1) + `{}]}` }
	fields := func(n int) string { return "{" + strings.Repeat(`"a":0,`, n-1) + `"a":0}` }
	for body, want := range map[string]error{items(maxItems): nil, items(maxItems + 1): ErrNotJSON, fields(maxFields): nil, fields(maxFields + 1): ErrNotJSON} {
		if _, err := NewParser(0).Parse(Chat, nil, []byte(body)); !errors.Is(err, want) {
			t.Errorf("%.20s… of %d bytes: %v", body, len(body), err)
		}
	}
}
