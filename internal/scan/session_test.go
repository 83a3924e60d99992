package scan

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// interruptedSession is a log that DSH 0.1.0-rc.8 wrote against a scripted upstream, less its prompts: an attempt that
// the network dropped, a retry that ends in a tool call, and a step that loops until it is interrupted.
func interruptedSession(t testing.TB) string {
	t.Helper()
	return string(check(os.ReadFile("testdata/interrupted.jsonl")))
}

// laterSession has the shapes of format 2 and later: a failed attempt, then a message that a plugin has shortened.
func laterSession(reasoning string) string {
	stream := fmt.Sprintf(`[{"type":"reasoning-chunks","index":0,"texts":[%q]},`+
		`{"type":"chunk","chunk":{"type":"tool-call-delta","index":1,"argumentsDelta":"{}"}}]`, reasoning)
	return `{"type":"session","version":3}` + "\n" +
		`{"type":"assistant/attempt","seq":1,"data":{"turn":2,"step":5,"stream":` + stream + "}}\n" +
		`{"type":"assistant/message","seq":2,"data":{"message":{"content":[{"type":"reasoning","text":"short"}]},"stream":` + stream + "}}\n"
}

func TestSession_FindsALoopThatExistsOnlyAsChunks(t *testing.T) {
	results := scanClean(t, inFrames(interruptedSession(t)))
	if got, want := outline(results), "reasoning reasoning text tool_args reasoning!"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	for i, text := range []string{
		"The first attempt is dropped by the network.", "The user wants a word echoed, so I will call bash.",
		"Running it.", `{"description":"x","command":"echo GOOD"}`,
	} {
		if results[i].Chars != len(text) {
			t.Errorf("passage %d has %d characters, want those of %q", i, results[i].Chars, text)
		}
	}
	if last := results[4]; string(last.ID) != `"turn 1, step 2"` || last.Line != 34 {
		t.Errorf("the loop is misplaced: %+v", last)
	}
}

func TestSession_TornLastFrameKeepsWhatCameBefore(t *testing.T) {
	frames := inFrames(interruptedSession(t))
	results, faults := scanJSON(t, frames[:len(frames)-20], Stdin)
	if !strings.HasSuffix(outline(results), "reasoning!") || !strings.HasPrefix(faults, "stdin:40: the file is cut short") {
		t.Errorf("got %s, %s", outline(results), faults)
	}
}

func TestSession_LaterFormats(t *testing.T) {
	results := scanClean(t, laterSession(loop))
	if got, want := outline(results), "reasoning! tool_args reasoning! tool_args"; got != want || string(results[0].ID) != `"turn 2, step 5"` {
		t.Errorf("got %s, want %s: %+v", got, want, results)
	}
}

func TestSession_MessageWithoutChunksIsReadAndOtherRolesAreNot(t *testing.T) {
	content := fmt.Sprintf(`"content":[{"type":"reasoning","text":%q},{"type":"text","text":"Done."}]`, loop)
	var log string
	for _, kind := range []string{"assistant/message", "tool/result", "assistant/message", "user/message"} {
		log += fmt.Sprintf(`{"type":%q,"seq":1,"data":{%s,"message":{%[2]s}}}`+"\n", kind, content)
	}
	if got, want := outline(scanClean(t, log)), "reasoning! text reasoning! text"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
