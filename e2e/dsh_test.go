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
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"loopproxy/internal/marker"
	"loopproxy/internal/mock"
)

// sessionLog returns the events that DSH stored, as a JSON array.
func sessionLog(u *user) gjson.Result {
	u.t.Helper()
	paths, err := filepath.Glob(filepath.Join(u.home, ".dsh/sessions/*/session-*/session*.jsonl.zstd"))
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
	forEach(t, dshs, func(t *testing.T, c client) {
		cut := func(prompts ...string) (scene, result) {
			s := newScene(t, mock.Sequence(endlessReasoning(t), answers), "LOOPPROXY_RECOVERY_MAX_RETRIES=0")
			r := c.talk(s.user, prompts...)
			s.wantCut(s.wantAttempts(len(prompts))[0])
			s.wantMetric(1, "loopproxy_trips_total")
			wantCompletedTurns(t, sessionLog(s.user), int64(len(prompts)))
			return s, r
		}
		_, r := cut(task)
		wantNotice(t, r)

		s, r := cut(task, followUp)
		wantAnswer(t, r)
		stored := storedText(sessionLog(s.user), "reasoning")
		message := gjson.GetBytes(s.attempts()[1].Body, `messages.#(role=="assistant")`)
		sent := message.Get("reasoning_content").Str + message.Get(`content.#(type=="thinking").thinking`).Str
		t.Logf("DSH stored this reasoning:\n%s\nIts next request reached the model with:\n%s", stored, sent)
		if sent == "" || rounds(sent) > 3 || len(marker.Find([]byte(sent))) > 0 {
			t.Errorf("the reasoning was not scrubbed: %d rounds remain", rounds(sent))
		}
	})
}

func TestDSHFinishesItsTaskAfterThreeLoops(t *testing.T) {
	const loops = ladder - 1
	forEach(t, dshs, func(t *testing.T, c client) {
		replies := append(slices.Repeat([]mock.Reply{thinksInLoop}, loops), c.shell.runs(logged("check")), answers)
		s := newScene(t, mock.Sequence(replies...))
		wantAnswer(t, c.talk(s.user, task))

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

// DSH takes the first line of the answer for the title, or else keeps the start of the prompt.
func TestDSHTitleIsNeverOursOrALoop(t *testing.T) {
	forEach(t, dshs, func(t *testing.T, c client) {
		loop, trips := mock.Script(mock.SayForever(refrain)), 1
		if c.name == dshRC8.name { // it asks for 64 tokens, too few to cut
			loop, trips = mock.Reply{Steps: []mock.Step{mock.Say(strings.Repeat(refrain, 6))}, Finish: "length"}, 0
		}
		titleAsked := make(chan mock.Request, ladder)
		upstream := startUpstreamWithTitles(t, func(mock.Request) mock.Reply {
			<-(<-titleAsked).Done()
			return mock.Script(mock.Think(plan), mock.Pause(time.Second), mock.Say(answer)) // DSH drops a title that comes after its exit
		}, func(r mock.Request) mock.Reply {
			titleAsked <- r
			return loop
		})
		s := sceneAround(upstream, "LOOPPROXY_RECOVERY_MAX_RETRIES=0")
		wantAnswer(t, c.talk(s.user, task))

		s.wantMetric(trips, "loopproxy_trips_total")
		titles := sessionLog(s.user).Get(`#(type=="session/title")#.data.title`)
		if len(titles.Array()) == 0 || containsAny(titles.Raw, "loopproxy", "Wait") {
			t.Errorf("the titles are %s, want only DSH's own", titles)
		}
	})
}
