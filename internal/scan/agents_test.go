package scan

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The files in testdata's folders were written by the real agents against a scripted model, and have lost
// their prompts and paths. This is where each agent keeps a session, by its name.
var places = map[string]string{
	"dsh-rc8":     ".dsh/sessions/project/%s/session.jsonl.zstd",
	"dsh":         ".dsh/sessions/project/v4-%s/session.v4.jsonl.zstd",
	"claude-code": ".claude/projects/project/%s.jsonl",
	"codex":       ".codex/sessions/2027/01/06/rollout-%s.jsonl",
}

const databasePlace = ".local/share/opencode/opencode.db"

func recorded(agent, name string) string {
	packed := check(os.ReadFile(check(filepath.Glob(filepath.Join("testdata", agent, name+".*")))[0]))
	return string(check(io.ReadAll(check(gzip.NewReader(bytes.NewReader(packed))))))
}

// openDatabase makes opencode's database in a home, and leaves it open as a running opencode would.
func openDatabase(t testing.TB, home, script string) *sql.DB {
	path := filepath.Join(home, databasePlace)
	check(0, os.MkdirAll(filepath.Dir(path), 0o700))
	db := check(sql.Open("sqlite", path))
	t.Cleanup(func() { db.Close() })
	check(db.Exec("PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;" + script))
	return db
}

func homeWith(t *testing.T, agent, name string) string {
	if place, ok := places[agent]; ok {
		return makeTree(t, map[string]string{fmt.Sprintf(place, name): recorded(agent, name)})
	}
	home := t.TempDir()
	openDatabase(t, home, recorded(agent, name)).Close()
	return home
}

func noVariables(string) string { return "" }

func scanHome(t *testing.T, home string, asJSON bool) (totals Totals, stdout, stderr string) {
	var out, faults bytes.Buffer
	opts := options("", &out, &faults)
	opts.JSON = asJSON
	totals = check(RunAgents(t.Context(), home, noVariables, opts))
	return totals, out.String(), faults.String()
}

func sessionsIn(t *testing.T, home string) (reports []sessionReport, faults string) {
	_, stdout, faults := scanHome(t, home, true)
	for line := range strings.Lines(stdout) {
		reports = append(reports, sessionReport{})
		check(0, json.Unmarshal([]byte(line), &reports[len(reports)-1]))
	}
	return reports, faults
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestAgents_EachFindingInEachAgentsOwnFiles(t *testing.T) {
	for _, agent := range []string{"dsh-rc8", "dsh", "claude-code", "codex", "opencode"} {
		asks, callTokens := 1, 25
		switch agent {
		case "claude-code": // it asks once more after an empty answer
			asks = 2
		case "codex": // its calls have no description
			callTokens = 16
		}
		for name, want := range map[string]tally{
			"healthy":        {Responses: 3},
			"loop":           {Responses: 2, Loops: 2, cost: cost{Output: 6636}},
			"repeated-steps": {Responses: 13, Stuck: 1, cost: cost{Output: 11 * callTokens}},
			"empty-answer":   {Responses: asks, Empty: asks, cost: cost{Output: asks * 17}},
			"through-proxy":  {Responses: 3, PastCuts: 6, PastStops: 1},
		} {
			reports, faults := sessionsIn(t, homeWith(t, agent, name))
			if len(reports) != 1 || faults != "" || !reports[0].Complete {
				t.Fatalf("%s, %s: %+v, %s", agent, name, reports, faults)
			}
			got := reports[0].tally
			if (got.Input > 0) != (want.Stuck+want.Empty > 0) || 20*max(got.Output-want.Output, want.Output-got.Output) > want.Output {
				t.Errorf("%s, %s: lost %+v, want about %d of output", agent, name, got.cost, want.Output)
			}
			if got.cost = want.cost; got != want {
				t.Errorf("%s, %s: got %+v, want %+v", agent, name, got, want)
			}
		}
	}
}

func TestAgents_Report(t *testing.T) {
	home := makeTree(t, map[string]string{
		fmt.Sprintf(places["dsh"], "a"):         inFrames(recorded("dsh", "loop")),
		fmt.Sprintf(places["dsh-rc8"], "b"):     inFrames(recorded("dsh-rc8", "through-proxy")),
		fmt.Sprintf(places["claude-code"], "c"): recorded("claude-code", "repeated-steps"),
		".claude/projects/project/memory/a.md":  loop,
		".dsh/sessions/project/b/session.lock":  "1",
	})
	openDatabase(t, home, recorded("opencode", "empty-answer"))
	totals, stdout, faults := scanHome(t, home, false)
	if totals.Cuts != 2 || totals.Stuck != 1 || totals.Empty != 1 || faults != "" {
		t.Errorf("%+v, %s", totals, faults)
	}
	wantIn(t, stdout, "DSH: 2 loops; ", "Claude Code: 1 stuck turn; ", "11 of 12 steps brought nothing new; it would have been nudged after 5 steps",
		"opencode: 1 empty answer; 17 output and 2,451 input tokens lost", "already made 6 cuts and 1 stop",
		"leaves no trace in Claude Code or opencode.", "Codex has no sessions in ")
}

func TestAgents_VariablesMoveTheirFolders(t *testing.T) {
	root := makeTree(t, map[string]string{
		"d/sessions/p/s/session.jsonl":         recorded("dsh-rc8", "loop"),
		"c/projects/p/s/subagents/agent.jsonl": recorded("claude-code", "loop"),
		"x/archived_sessions/rollout-1.jsonl":  recorded("codex", "loop"),
	})
	openDatabase(t, filepath.Join(root, "o #1%"), recorded("opencode", "loop"))
	env := map[string]string{
		"DSH_HOME": "~/d", "CLAUDE_CONFIG_DIR": filepath.Join(root, "c"), "CODEX_HOME": filepath.Join(root, "x"),
		"XDG_DATA_HOME": filepath.Join(root, "o #1%/.local/share"),
	}
	if totals := check(RunAgents(t.Context(), root, func(name string) string { return env[name] }, options("", io.Discard, io.Discard))); totals.Cuts != 8 {
		t.Errorf("got %+v", totals)
	}
	if _, err := RunAgents(t.Context(), root, noVariables, options("", io.Discard, io.Discard)); err == nil || !strings.Contains(err.Error(), ".codex") {
		t.Errorf("with no sessions: %v", err)
	}
}

func TestAgents_AForkedSessionCountsOnce(t *testing.T) {
	files := map[string]string{}
	for agent, place := range places {
		for _, name := range []string{"loop", "repeated-steps"} {
			files[fmt.Sprintf(place, name)], files[fmt.Sprintf(place, name+"-fork")] = recorded(agent, name), recorded(agent, name)
		}
	}
	if totals, _, _ := scanHome(t, makeTree(t, files), false); totals.Cuts != 2*len(places) || totals.Stuck != len(places) {
		t.Errorf("got %+v", totals)
	}
}

func TestAgents_AnUnknownFormatIsNamedOnceAndIsNotClean(t *testing.T) {
	changed := func(agent, from, to string) string { return strings.ReplaceAll(recorded(agent, "healthy"), from, to) }
	for want, c := range map[string]struct{ place, content string }{
		"DSH's session format 5":              {places["dsh"], changed("dsh", `"version":4`, `"version":5`)},
		"DSH's sessions in *.bin files":       {".dsh/sessions/p/%s/session.v5.bin", "\x00\x01"},
		"DSH's log with responses in records": {places["dsh"], changed("dsh", "assistant/message", "model/reply")},
		`Claude Code's blocks of type "idea"`: {places["claude-code"], changed("claude-code", `"type":"thinking"`, `"type":"idea"`)},
		"Claude Code's log with responses":    {places["claude-code"], changed("claude-code", `"type":"assistant"`, `"type":"reply"`)},
		"Codex's log with responses":          {places["codex"], changed("codex", "response_item", "history_item")},
		"Codex's log with records of a new":   {places["codex"], `{"kind":1,"text":"a"}` + "\n" + `{"kind":2}`},
	} {
		home := makeTree(t, map[string]string{fmt.Sprintf(c.place, "a"): c.content, fmt.Sprintf(c.place, "b"): c.content})
		totals, stdout, faults := scanHome(t, home, false)
		if wantIn(t, faults, "unknown format, here and in 1 other file: "+want); totals.Faults != 1 || strings.Contains(stdout, "No loops") {
			t.Errorf("%s: %+v\n%s", want, totals, stdout)
		}
		reports, _ := sessionsIn(t, home)
		for _, report := range reports {
			if report.Complete || report.Empty > 0 {
				t.Errorf("%s: %+v", want, report)
			}
		}
	}
	for want, script := range map[string]string{
		"without opencode's tables": "CREATE TABLE other (a)",
		"table session_message":     recorded("opencode", "healthy") + "INSERT INTO session_message VALUES ('m', 's', 'assistant', 1, 1, 1, '{}')",
		"messages that are not":     recorded("opencode", "healthy") + "UPDATE part SET data = x'00ff'",
	} {
		home := t.TempDir()
		openDatabase(t, home, script)
		_, _, faults := scanHome(t, home, false)
		wantIn(t, faults, want)
	}
	_, _, faults := scanHome(t, makeTree(t, map[string]string{".local/share/opencode/storage/message/s/m.json": "{}"}), false)
	wantIn(t, faults, "opencode's sessions as an earlier release kept them")
}

func TestDatabase_IsLeftAsItWasAndDamageIsReported(t *testing.T) {
	path := filepath.Join(homeWith(t, "opencode", "loop"), databasePlace)
	before := check(os.ReadFile(path))
	results, faults := scanJSON(t, "", filepath.Dir(path))
	if got := outline(results); got != "reasoning tool_args reasoning! text!" || faults != "" {
		t.Errorf("got %s, %s", got, faults)
	}
	if files := check(os.ReadDir(filepath.Dir(path))); len(files) != 1 || !bytes.Equal(before, check(os.ReadFile(path))) {
		t.Errorf("the folder now has %v", files)
	}
	check(0, os.WriteFile(path, before[:len(before)/2], 0o600))
	if _, faults = scanJSON(t, "", path); !strings.Contains(faults, "malformed") {
		t.Errorf("half a database gave %q", faults)
	}
}

func TestSession_AResponseThatDidNotEndByItselfIsNoEmptyAnswer(t *testing.T) {
	for agent, ending := range map[string][2]string{
		"dsh":         {`"kind":"stop"`, `"kind":"max-tokens"`},
		"dsh-rc8":     {`"kind":"stop"`, `"kind":"aborted"`},
		"claude-code": {"end_turn", "max_tokens"},
		"codex":       {"task_complete", "turn_aborted"},
	} {
		log := strings.ReplaceAll(recorded(agent, "empty-answer"), ending[0], ending[1])
		if totals := check(Run(t.Context(), []string{Stdin}, options(log, io.Discard, io.Discard))); totals.FoundAny() || totals.Passages == 0 {
			t.Errorf("%s: %+v", agent, totals)
		}
	}
}
