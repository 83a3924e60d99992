package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

// aroundMarker returns what the reader has before and after the one marker, which must be a paragraph of its own.
func aroundMarker(t testing.TB, text string) (ahead, after string) {
	t.Helper()
	equal(t, "markers in "+text, strings.Count(text, markerStart), 1)
	ahead = before(t, text, "\n\n"+markerStart)
	line := before(t, text[len(ahead):], "]\n\n")
	return ahead, text[len(ahead)+len(line)+len("]\n\n"):]
}

func TestARetryIsJoinedOnlyAtALineOrSentence(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct{ half, retry string }{
			"a number": {"The port to open is 80", "The port to open is 8080."},
			"a path":   {"Then delete /srv/app", "Then delete /srv/app/cache/old and restart."},
			"a word":   {"This step is un", "This step is unsafe."},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, fast(mock.Say(earlyText+c.half), mock.ThinkForever(unit)), fast(mock.Say(c.retry)))
				equal(t, "text", r.ask(s.request()).text, earlyText+c.half+"\n\n"+c.retry)
				lacks(t, "retry", words(s.history(r.sent(2))...), c.half)
			})
		}
	})
}

func TestOurWordsStayOutOfCodeFences(t *testing.T) {
	const code, rest = "Run this:\n\n~~~~sql\nCREATE TABLE runs (id integer);\nCREATE INDEX by_id ON runs (id);\n", "DROP TABLE old;\n~~~~\n\nThat is all."
	loop := fast(mock.Say(code), mock.SayForever("-- "+unit+"\n"))
	everyStream(t, func(t *testing.T, s style) {
		for name, c := range map[string]struct{ retry, want string }{
			"the retry goes on in the code": {rest, "~~~~sql\n" + rest},
			"it starts over":                {code + rest, "~~~~sql\n" + rest},
			"it goes on in prose":           {"That creates the table.", "That creates the table."},
		} {
			t.Run(name, func(t *testing.T) {
				ahead, after := aroundMarker(t, s.start(t, loop, fast(mock.Say(c.retry))).ask(s.request()).text)
				require(t, strings.HasPrefix(ahead, code) && strings.HasSuffix(ahead, "\n~~~~"), "the fence is not closed ahead of the marker:\n%s", ahead)
				equal(t, "text after the marker", after, c.want)
			})
		}
		t.Run("a notice", func(t *testing.T) {
			a := s.start(t, loop).configure(noRetries).ask(s.request())
			equal(t, "fence lines ahead of our words", strings.Count(before(t, a.text, "[loopproxy"), "\n~~~~"), 2)
			lacks(t, "notice", a.explanation(t), "~~~~")
		})
	})
}

func TestTheMarkerIsWrittenForTheReader(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		for question, want := range map[string]string{"What is next?": "began to repeat itself", "下一步做什么？": "开始不断重复"} {
			text := s.start(t, textLoop, goodAnswer).ask(s.request(user(question))).text
			ahead, after := aroundMarker(t, text)
			contains(t, "marker", text[len(ahead):], want)
			equal(t, "text after the marker", after, goodText)
		}
	})
}

func TestARetryLeavesNoEmptyBlock(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		a := s.start(t, fast(mock.Say(earlyText), mock.ThinkForever(unit)), fast(mock.Say(earlyText), mock.Call("run", goodArgs))).ask(s.request())
		a.ranGoodCall(t)
		lacks(t, "history", strings.Join(a.items, ""), `"text":""`, `"content":[]`)
	})
}

func TestASummaryThatIsCutIsClosedWithItsSoundThought(t *testing.T) {
	t.Parallel()
	event := func(name, fields string) string {
		return fmt.Sprintf("event: response.%s\ndata: {\"type\":\"response.%[1]s\",%s}\n\n", name, fields)
	}
	const place = `"item_id":"rs_1","output_index":0,"summary_index":0,`
	delta := func(text string) string { return event("reasoning_summary_text.delta", place+`"delta":`+quote(text)) }
	s := responsesStream
	got := s.start(t, fast(
		mock.Raw(event("created", `"response":{"id":"r1","store":false}`)+event("output_item.added", `"output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}`)),
		mock.Raw(event("reasoning_summary_part.added", place+`"part":{"type":"summary_text","text":""}`)+delta(earlyThought)), mock.RawForever(delta(unit)),
	), goodAnswer).post(s.request())
	equal(t, "summary parts closed", strings.Count(got.body, "event: response.reasoning_summary_part.done"), 1)
	all := events(t, got.body)
	summary := gjson.Get(all[len(all)-1].Data, "response.output.0.summary.0.text").Str
	contains(t, "summary", summary, surely(earlyThought))
	lacks(t, "summary", summary, unit+unit+unit)
}
