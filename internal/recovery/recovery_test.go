package recovery_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/attempt"
	"loopproxy/internal/config"
	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/plan"
	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
	"loopproxy/internal/recovery"
	"loopproxy/internal/reply"
	"loopproxy/internal/route"
)

func parse(t *testing.T, fields string, messages ...string) *dialect.Request {
	t.Helper()
	request, err := dialect.NewParser(0).Parse(chat.Dialect, []byte(`{`+fields+`"stream":true,"messages":[`+strings.Join(messages, ",")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func user(text string) string { return `{"role":"user","content":"` + text + `"}` }

type conversation struct{ request *dialect.Request }

func (c conversation) Language() marker.Language { return recovery.LanguageOf(c.request) }
func (c conversation) Links() []string           { return recovery.LinksOf(c.request) }

// newLadder plans for the default settings. It has no transport, and sends nothing.
func newLadder(t *testing.T, request *dialect.Request, markers int, remedies ...string) *recovery.Ladder {
	t.Helper()
	cfg := config.Default()
	cfg.Recovery.Ladder = remedies
	routes, err := route.NewTable(cfg, nil)
	if err != nil {
		t.Fatal(err)
	}
	p := plan.New(&http.Request{}, request, routes.Default, plan.Facts{Mode: cfg.Mode, RecentMarkers: markers})
	return recovery.NewLadder(p, conversation{request}, dialect.Changes{}, false)
}

// cut is an attempt whose reasoning went wrong after a healthy part.
func cut(fuse, healthy string) *attempt.Result {
	result := &attempt.Result{Kind: attempt.Cut, Trip: &guard.Trip{Fuse: fuse, Channel: dialect.Reasoning, Onset: len(healthy)}}
	result.Trip.Texts[dialect.Reasoning] = []byte(healthy + "again and again")
	result.Reasoning.Add(result.Trip.Text())
	return result
}

func TestLadder(t *testing.T) {
	const loop, stall, volume = receipt.FuseLoop, receipt.FuseStall, receipt.FuseVolume
	for name, c := range map[string]struct {
		prompt  string
		markers int
		fuses   []string
		want    string
	}{
		"climbs, then gives up":         {"hi", 5, []string{loop, loop, loop, loop}, "[nudge lower-effort clean]"},
		"silence is not the model":      {"hi", 0, []string{stall, loop, stall, loop}, "[resample nudge resample]"},
		"volume gets one retry":         {"hi", 0, []string{volume, loop}, "[nudge]"},
		"also after a loop":             {"hi", 0, []string{loop, volume, volume}, "[nudge lower-effort]"},
		"a large prompt is only nudged": {strings.Repeat("好", 340_000), 0, []string{loop, loop, loop}, "[nudge nudge nudge]"},
		"six recent cuts":               {"hi", 6, []string{loop}, "[]"},
	} {
		ladder := newLadder(t, parse(t, "", user(c.prompt)), c.markers)
		var got []provider.Remedy
		for _, fuse := range c.fuses {
			if ladder.After(cut(fuse, "Hm."), reply.Shown{}) == recovery.Retry {
				got = append(got, ladder.Try().Remedy)
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

// nextBody returns the retry that follows a loop.
func nextBody(ladder *recovery.Ladder, request *dialect.Request, healthy, shown string) string {
	ladder.After(cut(receipt.FuseLoop, healthy), reply.Shown{Sound: shown, Any: shown != ""})
	return string(slices.Concat(request.Build(ladder.Try().Changes)...))
}

func TestTheSecondRetryKeepsOnlyAHealthyHead(t *testing.T) {
	for healthy, head := range map[int]int{1000: 240, 241: 240, 239: 0} {
		request := parse(t, "", user("hi"))
		ladder := newLadder(t, request, 0)
		for _, want := range []int{healthy, head, 0} {
			if got := strings.Count(nextBody(ladder, request, strings.Repeat("é", healthy), ""), "é"); got != want {
				t.Errorf("of %d characters, %s kept %d", healthy, ladder.Try().Remedy, got)
			}
		}
	}
}

func TestDeepSeekContinuesOnItsBetaPathAndWithoutTools(t *testing.T) {
	for fields, want := range map[string]string{"": "continue /beta true", `"tools":[{"type":"function"}],`: "nudge  false"} {
		request := parse(t, fields, user("hi"))
		ladder := newLadder(t, request, 0, "continue", "nudge")
		isPrefill := strings.HasSuffix(nextBody(ladder, request, "Hm.", "One. "), `"content":"One. ","prefix":true}]}`)
		if got := fmt.Sprintf("%s %s %t", ladder.Try().Remedy, ladder.Try().Root, isPrefill); got != want {
			t.Errorf("with {%s}: %s", fields, got)
		}
	}
}

func TestANudgeRepeatsTheLinksThatTheHostMayFetch(t *testing.T) {
	for fields, want := range map[string]int{"": 1, `"tools":[{"type":"web_fetch"}],`: 2} {
		request := parse(t, fields, user("Read https://docs.example/a?b=1 now"))
		if got := strings.Count(nextBody(newLadder(t, request, 0), request, "Hm.", ""), "https://docs.example/a?b=1"); got != want {
			t.Errorf("with {%s}: %d links", fields, got)
		}
	}
}

func TestLanguage(t *testing.T) {
	for text, want := range map[string]marker.Language{
		"修复 main.go 里的错误":                     marker.Chinese,
		`\u4fee\u590d\u5b83`:                  marker.Chinese,
		"What does 你好 mean in this sentence?": marker.English,
	} {
		if got := recovery.LanguageOf(parse(t, "", user(text), user("<system-reminder>English.</system-reminder>"))); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
