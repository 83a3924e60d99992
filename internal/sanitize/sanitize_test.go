package sanitize_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/mock"
	"loopproxy/internal/sanitize"
)

const removed = marker.Placeholder

var (
	parser    = dialect.NewParser(1 << 20)
	sanitizer = sanitize.New(1 << 20)
	loop      = strings.Repeat("Let me check it again. ", 400)
)

func scrub(t interface{ Fatal(...any) }, body string) (string, sanitize.Review) {
	request, err := parser.Parse(dialect.Chat, nil, []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	review := sanitizer.Review(request, sanitize.Options{Scrub: true, HonourOff: true})
	return string(slices.Concat(request.Build(dialect.Changes{Replace: review.Replace})...)), review
}

func quote(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(out.String())
}

func history(messages ...string) string {
	return `{ "model":"m", "messages": [ ` + strings.Join(messages, " ,\n") + ` ], "x":1.0 }`
}

func user(text string) string { return `{"role":"user","content":` + quote(text) + `}` }

func answer(reasoning, text string) string {
	return `{"role":"assistant","reasoning_content":` + quote(reasoning) + `, "content":` + quote(text) + `}`
}

func step(reasoning string) string {
	return `{"role":"assistant","content":"","reasoning_content":` + quote(reasoning) +
		`,"tool_calls":[{"id":"c","function":{"name":"f","arguments":` + quote(loop) + `}}]},{"role":"tool","content":` + quote("loopproxy: off\n"+loop) + `}`
}

func cut(healthy, stub string) string {
	return healthy + stub + marker.Cut{Cause: "tight-period-loop", Retry: 1}.After([]byte(healthy+stub), len(stub))
}

// These bytes are in upstream caches: a change makes every conversation miss once.
func TestGoldenText(t *testing.T) {
	for name, c := range map[string][2]string{
		"a loop in the middle":   {"The pool is empty. " + loop + "So raise its size.", "The pool is empty. Let me check it again. " + removed + "So raise its size."},
		"a marker and its stub":  {cut("Good. ", "Bad bad ") + "More.", "Good. " + removed + "\nMore."},
		"a marker and a notice":  {cut("Good. ", "Bad ") + "\n\n" + marker.Seal("Stopped."), "Good. " + removed},
		"only a notice":          {marker.Seal("Stopped."), removed},
		"placeholders in a row":  {strings.Repeat(removed+"\n", 50), removed + "\n"},
		"leaked tokens":          {"Done.</think> Yes<｜end▁of▁sentence｜><｜DSML｜ invoke name=\"x\">", "Done. Yes"},
		"a token inside a token": {"a<th</think>ink>b", "ab"},
		"nothing but a token":    {"</think>\n", removed},
	} {
		if got, _ := scrub(t, history(answer("r", c[0]))); got != history(answer("r", c[1])) {
			t.Errorf("%s: got %.400s", name, got)
		}
	}
}

func TestLeavesAlone(t *testing.T) {
	long := mock.Prose(mock.English, 1, 400)
	for name, body := range map[string]string{
		"what the assistant did not say": history(`{"role":"system","content":`+quote(loop)+`}`, user(loop+"</think>"), step("r")),
		"tokens in code and quotation": history(answer("r", "Use `</think>`, ``<think>``, \"<｜User｜>\", '</think>' or “</think>”.\n"+
			"```\n</think>\n```\n> </think>\n\n    </think>")),
		"inline reasoning":          history(answer("", "<think>Hm.</think>Yes.")),
		"short equal reasoning":     history(step("Run it."), step("Run it.")),
		"equal reasoning far apart": history(step(long), step("Other."), step(long)),
		"a turn that is off":        history(user("loopproxy: off\nSing."), step(loop), user("reminder"), answer(loop, loop), user("Thanks.")),
	} {
		if got, _ := scrub(t, body); got != body {
			t.Errorf("%s: got %.400s", name, got)
		}
	}
}

func TestCopiedReasoningStaysOnce(t *testing.T) {
	long := mock.Prose(mock.Chinese, 1, 100)
	got, review := scrub(t, history(step(long), step(long), answer(long, "Done.")))
	if got != history(step(long), step(removed), answer(removed, "Done.")) || review.Copies != 2 {
		t.Errorf("%d copies removed", review.Copies)
	}
}

func TestOffEndsWithItsTurn(t *testing.T) {
	messages := []string{user("Go."), step(loop), user("Sing.\nloopproxy: off"), step(loop)}
	if _, review := scrub(t, history(messages...)); !review.Off || review.Loops != 1 || review.Replace[1] == nil {
		t.Errorf("inside the turn: %+v", review.Counts)
	}
	if _, review := scrub(t, history(append(messages, answer("r", "La."), user("More."), step(loop))...)); review.Off || review.Loops != 2 {
		t.Errorf("after the turn: %+v", review.Counts)
	}
}

func TestMarkersAreCountedInTheLastTenMessages(t *testing.T) {
	var messages []string
	for range 14 {
		messages = append(messages, answer(cut("Good. ", "Bad "), marker.Seal("Stopped.")), user("Again."))
	}
	if _, review := scrub(t, history(messages...)); review.RecentMarkers != 10 {
		t.Errorf("counted %d", review.RecentMarkers)
	}
}

func checkSettled(t interface{ Fatal(...any) }, body string) {
	once, _ := scrub(t, body)
	if twice, _ := scrub(t, once); !json.Valid([]byte(once)) || twice != once {
		t.Fatal("once:", once, "\ntwice:", twice)
	}
}

func TestScrubbingTwiceEqualsScrubbingOnce(t *testing.T) {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{"</think>", "<think>", "`", "\n", "\"", removed, cut("Fine. ", "no no "), "\n" + marker.Seal("Stopped.") + "\n", "😀\\"}),
		rapid.Custom(func(t *rapid.T) string {
			return mock.Prose(rapid.SampledFrom([]mock.Language{mock.English, mock.Chinese}).Draw(t, "language"), rapid.Uint64Max(3).Draw(t, "seed"), 250)
		}),
		rapid.Custom(func(t *rapid.T) string {
			unit := rapid.SampledFrom([]string{"好的，执行。", "Let me see. ", "!", "</think>\n"}).Draw(t, "unit")
			return strings.Repeat(unit, rapid.SampledFrom([]int{3, 12, 30, 90, 600}).Draw(t, "times"))
		}))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		checkSettled(t, history(answer(text.Draw(t, "a"), text.Draw(t, "b")), answer(text.Draw(t, "c"), "Done.")))
	})
}

func FuzzScrub(f *testing.F) {
	f.Add("Fine. ", "好的，执行。", uint8(90), "</think> end")
	f.Add(cut("Fine. ", "no no "), "<｜User｜>", uint8(2), marker.Seal("Stopped."))
	f.Fuzz(func(t *testing.T, before, unit string, times uint8, after string) {
		text := before + strings.Repeat(unit[:min(len(unit), 100)], int(times)) + after
		checkSettled(t, history(answer(text, text), step(text)))
	})
}
