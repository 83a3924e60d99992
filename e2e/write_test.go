//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"loopproxy/internal/mock"
)

// writeTool is an agent's tool for writing files. Its arguments are the opening, with the file's path in place of %s,
// then the content, then the closing.
type writeTool struct{ name, opening, closing string }

func (w writeTool) begin(path, content string) mock.Step {
	return mock.Call(w.name, fmt.Sprintf(w.opening, path)+content)
}

// The model writes a page, long enough for the agent to be shown it, and then loops. Its second try is sound.
func TestLoopingWriteIsDoneAgain(t *testing.T) {
	// Longer than a call is ever held for an agent that asks again.
	const heldWhole = 3 * time.Second
	page := strings.Join(strings.Fields(mock.Prose(mock.English, 1, 3000)), " ")
	forEach(t, agents, func(t *testing.T, c client) {
		var script atomic.Pointer[func(mock.Request) mock.Reply] // it names files in the scene's home
		s := newScene(t, func(r mock.Request) mock.Reply { return (*script.Load())(r) })
		wire := s.tapped()
		cut, good := filepath.Join(s.home, "project/cut.md"), filepath.Join(s.home, "project/good.md")
		asksAgain, wait := c.name != claudeCode.name, heldWhole
		if asksAgain {
			wait = patience
		}
		looping := mock.Script(mock.Think(plan), c.write.begin(cut, page), mock.Do(func() { wire.await(`cut\.md`, wait) }),
			mock.Args(strings.Repeat(refrain, 5000)+c.write.closing))
		looping.DeltaChars = 200
		script.Store(new(mock.Sequence(looping,
			mock.Script(mock.Think("Once more."), c.write.begin(good, page+c.write.closing), c.shell.call(logged("check"))),
			answers)))
		wantAnswer(t, c.talk(s.user, task))

		if written, err := os.ReadFile(good); strings.TrimSpace(string(written)) != page {
			t.Errorf("the file holds %q (error: %v)", written, err)
		}
		if _, err := os.Stat(cut); err == nil {
			t.Error("the looping call was run")
		}
		s.wantRan("check")
		last := s.wantAttempts(3)[2]
		if n := strings.Count(forModel(last), page[:200]); n != 1 || holds(last, "cut.md") {
			t.Errorf("the history holds the page %d times, want it once and no cut call", n)
		}
		s.wantNoLoop()
		if wire.saw(`cut\.md`) != asksAgain {
			t.Errorf("that the agent was shown the healthy start is %t", !asksAgain)
		}
		s.wantMetric(map[bool]int{true: 1}[asksAgain], "loopproxy_request_outcomes_total", `outcome="handed-back"`)
		s.wantMetric(1, "loopproxy_request_outcomes_total", `outcome="recovered"`)
	})
}
