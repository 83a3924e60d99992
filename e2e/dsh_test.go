//go:build e2e

package e2e

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

// sessionLog returns the events that DSH stored, as a JSON array.
func sessionLog(u *user) gjson.Result {
	u.t.Helper()
	paths, err := filepath.Glob(filepath.Join(u.home, ".dsh/sessions/*/session-*/session.jsonl.zstd"))
	if len(paths) != 1 {
		u.t.Fatalf("want one session log, got %q (error: %v)", paths, err)
	}
	file, err := os.Open(paths[0])
	must(u.t, err)
	defer file.Close()
	decoder, err := zstd.NewReader(file)
	must(u.t, err)
	defer decoder.Close()
	lines, err := io.ReadAll(decoder)
	must(u.t, err)
	return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(string(lines)), "\n", ",") + "]")
}

// storedText joins the blocks of one type, "reasoning" or "text", of all stored assistant messages.
func storedText(log gjson.Result, blockType string) string {
	var text strings.Builder
	for _, block := range log.Get(`#(type=="assistant/message")#.data.message.content|@flatten`).Array() {
		if block.Get("type").Str == blockType {
			text.WriteString(block.Get("text").Str)
		}
	}
	return text.String()
}

// wantCompletedTurns checks that DSH took every answer as it came, with no retry of its own.
func wantCompletedTurns(t *testing.T, log gjson.Result, turns int64) {
	t.Helper()
	ends := log.Get(`#(type=="turn/end")#.data.reason`)
	if ends.Get("#").Int() != turns || ends.Get(`#(kind!="completed")`).Exists() {
		t.Errorf("the turns ended %s, want %d completed", ends, turns)
	}
	if retry := log.Get(`#(type=="llm/retry")`); retry.Exists() {
		t.Errorf("DSH retried: %s", retry)
	}
}

// rounds measures a loop without knowing its text: how often the commonest run of 32 characters occurs.
func rounds(text string) int {
	const window = 32
	runes, seen, most := []rune(text), map[string]int{}, 0
	for i := 0; i+window <= len(runes); i++ {
		run := string(runes[i : i+window])
		seen[run]++
		most = max(most, seen[run])
	}
	return most
}

// endlessReasoning is the built-in loop, or the text of the file that E2E_LOOP_FILE names, over and over.
func endlessReasoning(t *testing.T) mock.Reply {
	path := os.Getenv("E2E_LOOP_FILE")
	if path == "" {
		return thinksInLoop
	}
	text, err := os.ReadFile(path)
	must(t, err)
	if len(text) == 0 {
		t.Fatalf("E2E_LOOP_FILE: %s is empty", path)
	}
	return mock.Script(mock.ThinkForever(string(text)))
}

// Headless DSH prints only its last text, so the notice and the next request take a run each.
func TestDSHLoopIsCut(t *testing.T) {
	t.Parallel()
	cut := func(t *testing.T, prompts ...string) (scene, result) {
		t.Parallel()
		s := newScene(t, mock.Sequence(endlessReasoning(t), answers), "LOOPPROXY_RECOVERY_MAX_RETRIES=0")
		r := dsh.talk(s.user, prompts...)
		s.wantCut(s.wantAttempts(len(prompts))[0])
		s.wantMetric(1, "loopproxy_trips_total")
		wantCompletedTurns(t, sessionLog(s.user), int64(len(prompts)))
		return s, r
	}
	t.Run("notice is printed", func(t *testing.T) {
		_, r := cut(t, task)
		wantNotice(t, r)
	})
	t.Run("next request is clean", func(t *testing.T) {
		s, r := cut(t, task, followUp)
		wantAnswer(t, r)
		stored := storedText(sessionLog(s.user), "reasoning")
		sent := gjson.GetBytes(s.attempts()[1].Body, `messages.#(role=="assistant").reasoning_content`).Str
		t.Logf("DSH stored this reasoning:\n%s\nIts next request reached the model with:\n%s", stored, sent)
		if sent == "" || strings.Contains(stored, sent) || rounds(sent) > 3 {
			t.Errorf("the reasoning was not scrubbed: %d rounds remain", rounds(sent))
		}
	})
}

func TestDSHFinishesItsTaskAfterLoops(t *testing.T) {
	t.Parallel()
	for _, loops := range []int{1, 3} {
		t.Run(strconv.Itoa(loops), func(t *testing.T) {
			t.Parallel()
			replies := append(slices.Repeat([]mock.Reply{thinksInLoop}, loops), dsh.shell.runs(logged("check")), answers)
			s := newScene(t, mock.Sequence(replies...))
			wantAnswer(t, dsh.talk(s.user, task))

			s.wantRan("check")
			s.wantCut(s.wantAttempts(loops + 2)[:loops]...)
			s.wantNoLoop()
			s.wantMetric(1, "loopproxy_recoveries_total", `outcome="recovered"`, `level="`+strconv.Itoa(loops)+`"`)
			log := sessionLog(s.user)
			wantCompletedTurns(t, log, 1)
			stored := storedText(log, "reasoning")
			t.Logf("DSH stored this reasoning:\n%s", stored)
			if !strings.Contains(stored, plan) || strings.Count(stored, refrain) > loops*stubRounds {
				t.Errorf("want the healthy reasoning and a stub, got %d rounds of the loop", strings.Count(stored, refrain))
			}
			if text := storedText(log, "text"); text != answer {
				t.Errorf("DSH stored the text %q, want only the answer", text)
			}
		})
	}
}

func TestRunWrapsDSH(t *testing.T) {
	t.Parallel()
	// The base URL that DSH would have used becomes the upstream.
	wrapped := func(t *testing.T, script func(mock.Request) mock.Reply) (*user, *upstream) {
		t.Parallel()
		upstream := startUpstream(t, script)
		u := newUser(t, upstream.url+"/v1")
		u.wrapper = []string{binary, "run", "--"}
		return u, upstream
	}
	t.Run("recovers", func(t *testing.T) {
		u, upstream := wrapped(t, mock.Sequence(thinksInLoop, dsh.shell.runs(logged("check")), answers))
		r := dsh.talk(u, task)

		if r.exit != 0 || r.stdout != answer+"\n" {
			t.Errorf("want exit status 0 and only DSH's answer on stdout, got %s", r)
		}
		if strings.Count(r.stderr, "\n") != 1 || !strings.Contains(r.stderr, "1 recovered") {
			t.Errorf("want one line on stderr that counts the recovery, got %q", r.stderr)
		}
		u.wantRan("check")
		if path := upstream.wantAttempts(3)[0].Path; path != "/v1/chat/completions" {
			t.Errorf("the path is %s, want the base URL's own path kept", path)
		}
	})
	t.Run("passes on a failure", func(t *testing.T) {
		u, upstream := wrapped(t, mock.Sequence(thinksInLoop))
		u.wrapper = append([]string{"env", "LOOPPROXY_ENDING=error"}, u.wrapper...)
		wantFailure(t, dsh.talk(u, task))
		upstream.wantAttempts(ladder)
	})
}
