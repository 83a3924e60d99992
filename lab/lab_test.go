package main

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproxy/internal/mock"
	"loopproxy/live/rig"
)

var loop = strings.Repeat("The train goes on and on. ", 80)

func said(text, finish string, tokens int) completion {
	return completion{Status: 200, Text: text, Finish: finish, Tokens: tokens}
}

func relayed(c completion) result { return result{Client: c, Attempts: []completion{c}} }

func TestOnlyTheModelsOwnEndingIsAnAnswer(t *testing.T) {
	cut, cured := said(loop, "", 100), said("It is Paris.", "stop", 4)
	notice := said("The train. [loopproxy stopped this]", "stop", 0)
	for name, c := range map[string]struct {
		result
		want bool
	}{
		"a cure":                         {result{Client: said("The train. It is Paris.", "stop", 4), Attempts: []completion{cut, cured}}, true},
		"a notice":                       {result{Client: notice, Attempts: []completion{cut}}, false},
		"a notice after the model's end": {result{Client: notice, Attempts: []completion{cured}}, false},
		"an empty retry":                 {result{Client: notice, Attempts: []completion{cut, said(" ", "stop", 1)}}, false},
		"a refused retry":                {result{Client: notice, Attempts: []completion{cut, {Status: 400}}}, false},
		"the token limit":                {relayed(said("It is", "length", 2)), false},
	} {
		if c.answered() != c.want {
			t.Errorf("%s: answered is %t", name, !c.want)
		}
	}
}

func TestIntervalsAreWilsons(t *testing.T) {
	for s, want := range map[share]string{
		{0, 30}: "0/30, 0% (0–11)", {15, 30}: "15/30, 50% (33–67)", {81, 263}: "81/263, 31% (26–37)", {}: "none",
	} {
		if s.String() != want {
			t.Errorf("got %s, want %s", s, want)
		}
	}
}

func TestReportSortsByNoProxyAndFailsOnAChange(t *testing.T) {
	prompts := []prompt{{Text: "loops", Expect: "paris"}, {Text: "healthy"}, {Text: "long"}}
	healthy, long := said("Rome.", "stop", 2), relayed(said("A long tale that", "length", 1000))
	var table strings.Builder
	err := report(&table, prompts, []column{
		{"direct", []result{relayed(said(loop, "length", 1000)), relayed(healthy), long}},
		{"arm", []result{
			{Client: said("Paris.", "stop", 50), Attempts: []completion{said(loop, "", 200), {Status: 400}, said("Paris.", "stop", 50)}},
			{Client: said("Rome", "stop", 2), Attempts: []completion{healthy}},
			long,
		}},
	})
	if err == nil || !strings.Contains(err.Error(), `arm changed the answer to "healthy"`) {
		t.Errorf("got the error %v", err)
	}
	for _, want := range []string{
		"1 prompts loop, 1 end by themselves, and 1 do neither",
		"| direct | 0/1, 0% (0–79) | 0/1, 0% (0–79) | 1000, 100% (100–100) | 0 | 0 | 0/1, 0% (0–79) |",
		"| arm | 1/1, 100% (21–100) | 1/1, 100% (21–100) | 250, 25% (25–25) | 2 | 1 | 1/1, 100% (21–100) |",
	} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("no %q in\n%s", want, &table)
		}
	}
}

// before returns an experiment on a mock that says "Rome.".
func before(t *testing.T) (*experiment, *mock.Server) {
	upstream := mock.New(mock.Sequence(mock.Reply{Steps: []mock.Step{mock.Say("Rome.")}, Usage: mock.Usage{Output: 7}}))
	server := httptest.NewServer(upstream)
	t.Cleanup(server.Close)
	e, stop, err := setUp(t.Context(), options{url: server.URL + "/v1", model: rig.Model, cache: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return e, upstream
}

func expectRome(t *testing.T, e *experiment) {
	t.Helper()
	results, err := e.runArm(t.Context(), arm{}, []prompt{{Text: "Italy?"}})
	if err != nil || results[0].Client != said("Rome.", "stop", 7) || results[0].changed() {
		t.Fatalf("got %+v, %v", results, err)
	}
}

func TestARequestIsMadeOnceForEachSetting(t *testing.T) {
	e, upstream := before(t)
	for _, e.maxTokens = range []int{100, 100, 200} {
		expectRome(t, e)
	}
	if n := len(upstream.Requests()); n != 2 {
		t.Errorf("%d requests, want 2", n)
	}
}

func TestARecordingThatEndsTooSoonIsMadeAgain(t *testing.T) {
	e, _ := before(t)
	content, _ := json.Marshal(recording{Stream: []byte(`data: {"choices":[{"delta":{"content":"Ro"}}]}` + "\n\n")})
	if err := os.WriteFile(filepath.Join(e.cache, digest(e.request(prompt{Text: "Italy?"}))), content, 0o600); err != nil {
		t.Fatal(err)
	}
	expectRome(t, e)
}

func TestPromptFiles(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prompts.jsonl")
	read := func(content string) ([]prompt, error) {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return readPrompts(file, "tune")
	}
	prompts, err := read("\ufeff" + `{"half":"tune","prompt":"a"}` + "\r\n\r\n" + `{"half":"report","prompt":"b"}`)
	if err != nil || len(prompts) != 1 || prompts[0].Text != "a" {
		t.Errorf("got %v, %v", prompts, err)
	}
	if _, err := read("\n" + `{"prompt":"a"}`); err == nil || !strings.Contains(err.Error(), "prompts.jsonl:2") {
		t.Errorf("got %v, want the line named", err)
	}
}
