package sanitize_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
	"loopproxy/internal/mock"
	"loopproxy/internal/receipt"
	"loopproxy/internal/sanitize"
)

var ask, thanks = user("Fix it."), user("Thanks.")

// These bytes are in upstream caches: a change makes every such conversation miss once.
func TestText(t *testing.T) {
	for name, c := range map[string][2]string{
		"a loop in the middle":     {"The pool is empty. " + loop + "So raise its size.", "The pool is empty. " + unit + "So raise its size."},
		"a marker and its stub":    {cut("Good. ", "Bad bad ") + "\n\nMore.", "Good.\n\nMore."},
		"a marker and a notice":    {cut("Good. ", "Bad ") + "\n\n" + notice, "Good."},
		"a cut in a fence":         {cut("```sh\nls\n", "ls\nls") + "\n\n```sh\npwd\n```", "```sh\nls\n```\n\n```sh\npwd\n```"},
		"a stub that ends a fence": {cut("```\nls\n", "ls\n```\n") + "\n\nMore.", "```\nls\n```\n\nMore."},
		"a stub that opens one":    {cut("Good.\n", "```\nls\n") + "\n\nMore.", "Good.\n\nMore."},
		"a released marker":        {"Plan. 好的好的\n[loopproxy cut: tight-period-loop, retry 1, stub 4 #fb99c313]\nMore.", "Plan.\n\nMore."},
		"only a notice":            {notice, ""},
		"tokens on their own line": {"Done.\n</think>\nYes.\n<｜end▁of▁sentence｜> <｜User｜>\r\nNo.", "Done.\nYes.\nNo."},
		"a flood of tokens":        {"Done.\n" + strings.Repeat("</think>", 900), "Done.\n"},
		"a loop in think tags":     {"<think>Hm. " + strings.Repeat(unit, 30) + "</think>Yes.", "<think>Hm. " + unit + "</think>Yes."},
	} {
		if got, _ := scrub(t, ask, answer("r", c[0]), thanks); got != join(ask, answer("r", c[1]), thanks) {
			t.Errorf("%s: got %.400s", name, got)
		}
	}
}

func numbered(format string, n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, format, i+1)
	}
	return lines.String()
}

func TestLeavesAlone(t *testing.T) {
	long := mock.Prose(mock.English, 1, 400)
	said := func(text string) []string { return []string{ask, answer("", text), thanks} }
	thought := func(text string) []string { return []string{ask, step(text)} }
	for name, items := range map[string][]string{
		"what others said":      {`{"role":"system","content":` + quote(loop) + `}`, user(loop + "\n</think>"), step("r"), `{"role":"tool","content":` + quote(loop) + `}`},
		"a prefill":             {ask, answer(loop, "<think>\n"+loop)},
		"a call that closed":    {ask, stepWith("r", `{"text":"`+strings.Repeat(loop, 8)+"\n\"}")},
		"a short broken call":   {ask, stepWith("r", `{"text":"`+long)},
		"input that is no JSON": {ask, stepWith("r", "*** Begin Patch\n"+strings.Repeat(loop, 8))},

		"tags explained":           said("It opens with <think> and closes with </think>, and <｜User｜> comes next."),
		"a regular expression":     said("PAT = re.compile(r'<think>(.*?)</think>(.*)')"),
		"examples":                 said("<think>Find it.</think><search>x</search>\n<think>\nFound.\n</think>\nOslo"),
		"a tag the template began": said("Two and two.\n</think>\n\nFour."),
		"an empty thought":         said("<think></think>\nFour."),
		"tags in code":             {ask, answer("r", "```\n</think>\n```\n> </think>\n\n    </think>"), thanks},
		"a format that is shown":   {ask, answer("r", "Like this:\n<think>\nwhy\n</think>\nwhat"), thanks},
		"a token that was asked":   {user("What follows <｜User｜>?"), answer("r", "After\n<｜User｜>\nthe question."), thanks},
		"a token as the answer":    said("<｜end▁of▁sentence｜>"),
		"a quoted marker":          said("Your log has:" + strings.TrimPrefix(cut("Good. ", "Bad "), "Good. Bad ")),
		"less than a cut needs":    said(strings.Repeat(unit, 30)),
		"a list that ends":         said(numbered("Day %d: water the seedlings and turn the trays.\n", 90)),

		"a verdict on each case": thought(numbered("Is %d a square that we have met? No.\n", 30)),
		"verdicts in a list":     thought("The answers are\n" + strings.Repeat("True\nFalse\nFalse\nTrue\nTrue\n", 3) + "in that order."),
		"fillers in a fence":     thought("It printed\n```\n" + strings.Repeat("OK.\nDone.\nDone.\n", 6) + "```"),
		"a turn split in two":    {ask, answer(long, "Reading."), step(long)},
		"a chain gone over again": thought(strings.Repeat("From the top, then, to be sure of it: what do we have?\nAda leads to Bo. Bo leads to Cy. Cy leads to Di. Di leads to Ed. Ed leads to Flo. "+
			"Flo leads to Gus. Gus leads to Hal. Hal leads to Ivy. Ivy leads to Jo. Jo leads to Kim.\n", 2)),
		"labelled verdicts":         thought(strings.Repeat("Suppose a typo. A true. B false. C false. D true.\n", 4)),
		"short equal reasoning":     {ask, step("Run it."), step("Run it."), step("Run it.")},
		"equal reasoning far apart": {ask, step(long), step(long), step("Other."), step(long), step(long), answer("", "Done."), ask, step(long)},
		"a turn that is off":        {user("loopproxy: off\nSing."), step(loop), user("reminder"), answer(loop, loop), thanks},
	} {
		if got, review := scrub(t, items...); got != join(items...) || review.Scrubs != (receipt.Scrubs{}) {
			t.Errorf("%s: %+v, got %.400s", name, review.Scrubs, got)
		}
	}
}

func TestTheRoutesSettingsDecide(t *testing.T) {
	without := func(channel detect.Channel, rules ...detect.Rule) sanitize.Options {
		options := defaults
		for _, rule := range rules {
			options.Detect[channel].Disabled[channel] = options.Detect[channel].Disabled[channel].With(rule)
		}
		return options
	}
	low := defaults
	low.Detect[detect.Text].Sensitivity = detect.Low
	for name, c := range map[string]struct {
		item    string
		options sanitize.Options
	}{
		"a count":         {answer("r", numbered("Day %d: water the seedlings and turn the trays.\n", 900)), without(detect.Text, detect.CounterLoop)},
		"a token":         {answer("r", "Done.\n</think>\nYes."), without(detect.Text, detect.TokenLeak)},
		"fillers":         {step(amongFillers([]string{"OK.\n", "Go.\n"}, 8)), without(detect.Reasoning, detect.SparseRepeat)},
		"one filler":      {step(strings.Repeat("Go on.\n", 900)), without(detect.Reasoning, detect.TightPeriod)},
		"low sensitivity": {answer("r", strings.Repeat(unit, 60)), low},
		"no scrub":        {answer(loop, cut("Good. ", "Bad")), sanitize.Options{}},
	} {
		if _, review := scrub(t, ask, c.item, thanks); len(review.Replace) != 1 {
			t.Errorf("%s stays by default", name)
		}
		if _, review := scrubWith(t, sanitizer, chat.Dialect, c.options, ask, c.item, thanks); len(review.Replace) != 0 {
			t.Errorf("%s is scrubbed", name)
		}
	}
}

func TestWhatWasAskedForStays(t *testing.T) {
	lines := answer("r", strings.Repeat("I will close the gate.\n", 300))
	asked := user("Write 'I will close the gate.' 300 times.")
	// The same message, in turn, after each prompt: only what came before it counts.
	for range 2 {
		if _, review := scrub(t, asked, lines, thanks); len(review.Replace) != 0 {
			t.Error("it was scrubbed")
		}
		if _, review := scrub(t, ask, lines, asked); len(review.Replace) != 1 {
			t.Error("a later request kept it")
		}
	}
}

func TestTheSameThoughtInEachAttemptStaysOnce(t *testing.T) {
	thought := mock.Prose(mock.English, 1, 400) + ". "
	if got, _ := scrub(t, ask, step(strings.Repeat(cut(thought, "So so ")+"\n\n", 4))); strings.Count(got, thought[:40]) != 1 {
		t.Errorf("got %s", got)
	}
}

func TestTheTextOfEachAttemptIsJudgedAlone(t *testing.T) {
	part := strings.Repeat(unit, 30)
	if got, _ := scrub(t, ask, answer("r", cut(part, "")+"\n\n"+part), thanks); strings.Count(got, strings.TrimSpace(unit)) != 60 {
		t.Errorf("got %.400s", got)
	}
}

var sentences = []string{"The window is set in the worker's file.", "它的单位是小时，而脚本按天来算。", "Then the process must restart.", "先把旧值记下来。"}

func amongFillers(fillers []string, run int) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, uint64(run)))
	for _, sentence := range sentences {
		text.WriteString(sentence + "\n")
		for range run {
			text.WriteString(fillers[random.IntN(len(fillers))])
		}
	}
	return text.String()
}

func TestFillersGoAndSentencesStay(t *testing.T) {
	for _, fillers := range [][]string{
		{"好。\n", "改。\n", "发。\n"},
		{"好的。", "执行。", "嗯，继续。"},
		{"OK. ", "Go. ", "Let me do it. ", "Now! "},
		{"Let me make the edit now.\n", "I will do it.\n", "Hmm…\n"},
		{"Okay.\r\n\r\n", "Writing.\r\n\r\n"},
	} {
		for _, run := range []int{5, 8, 40, 400} {
			got, review := scrub(t, ask, step(amongFillers(fillers, run)))
			for _, sentence := range append(sentences, fillers...) {
				if n := strings.Count(got, strings.TrimSpace(sentence)); n != 1 || review.Loops == 0 {
					t.Errorf("runs of %d: %q is there %d times in %.300s", run, sentence, n, got)
				}
			}
		}
	}
}

func TestSentencesInsideALooseLoopStay(t *testing.T) {
	pool := []string{"Let me make the edit to the file now. ", "I will call the tool to do just that. ", "Time to write the change, as planned. "}
	got, _ := scrub(t, ask, step(amongFillers(pool, 60)))
	for _, sentence := range sentences {
		if !strings.Contains(got, sentence) || len(got) > 1000 {
			t.Errorf("%q in %.1200s", sentence, got)
		}
	}
}

func TestACallThatNeverClosedLosesItsLoop(t *testing.T) {
	for _, unit := range []string{unit, `print(\"again\")\n`} {
		got, review := scrub(t, ask, stepWith("r", `{"command":"cat <<EOF\n`+strings.Repeat(unit, 5000)))
		if !strings.Contains(got, "cat <<EOF") || len(got) > 400 || review.Loops != 1 {
			t.Errorf("got %.600s", got)
		}
	}
}

func TestWhatEndsUpEmpty(t *testing.T) {
	long := "First this. " + mock.Prose(mock.English, 1, 400)
	marker, allLoop := cut("", ""), cut("", "Hm, so. Hm, so. ")
	inChat, inMessages, inResponses := chat.Dialect, messages.Dialect, responses.Dialect
	echoed := func(text string) string {
		return `{"role":"assistant","content":"Yes.","reasoning":` + quote(text) + `,"reasoning_details":[{"text":` + quote(text) + `}]}`
	}
	for name, c := range map[string]struct {
		dialect    *dialect.Dialect
		signed     bool
		sent, want string
	}{
		"a stub keeps a sentence":       {inChat, false, step(allLoop), step("Hm, so.")},
		"and so does its echo":          {inChat, false, echoed(allLoop), echoed("Hm, so.")},
		"a marker borrows from text":    {inChat, false, answer(marker, "Done. Bye."), answer("Done.", "Done. Bye.")},
		"or from the call":              {inChat, false, step("[repeated output removed]"), step(`shell {"command":"ls"}`)},
		"copies keep a sentence":        {inChat, false, join(step(long), step(long), answer(long, "So."), step(long)), join(step(long), step(long), answer("First this.", "So."), step("First this."))},
		"a notice between users":        {inChat, false, answer("", notice), answer("", "")},
		"a notice after a result":       {inChat, false, join(step("r"), answer(marker, notice)), step("r")},
		"a notice in a list":            {inChat, false, message(textBlock(notice)), `{"role":"assistant","content":""}`},
		"one block of two":              {inMessages, false, message(thinking(allLoop), thinking("Again."), textBlock(marker), textBlock("Yes.")), message(thinking("Again."), textBlock("Yes."))},
		"the only thinking":             {inMessages, false, join(message(thinking(allLoop), toolUse), toolResult), join(message(thinking("Hm, so."), toolUse), toolResult)},
		"the only block":                {inMessages, false, join(message(textBlock(notice)), ask), ask},
		"a string":                      {inMessages, false, join(`{"role":"assistant","content":`+quote(notice)+`}`, ask), ask},
		"one item of two":               {inResponses, false, join(reasoningItem(allLoop), reasoningItem("Again."), outputItem(notice)), reasoningItem("Again.")},
		"the only reasoning":            {inResponses, false, join(reasoningItem(marker), functionCall), join(reasoningItem("shell {}"), functionCall)},
		"signed, with our marker":       {inMessages, true, join(message(thinking(cut("Good. ", "Bad")), thinking("Again."), toolUse), toolResult), join(message(thinking("Again."), toolUse), toolResult)},
		"signed, ahead of a call":       {inMessages, true, join(message(thinking(loop), toolUse), toolResult), join(message(thinking(loop), toolUse), toolResult)},
		"signed, ahead of an answer":    {inMessages, true, message(thinking(loop), textBlock(loop)), message(textBlock(unit))},
		"signed, ahead of a notice":     {inMessages, true, join(message(thinking("Hm."), textBlock(notice)), ask), ask},
		"signed, and a copy":            {inMessages, true, join(message(thinking(long)), ask, message(thinking(long)), ask, message(thinking(long), textBlock("Yes."))), join(message(thinking(long)), ask, message(thinking(long)), ask, message(thinking(long), textBlock("Yes.")))},
		"signed, and tied to a message": {inResponses, true, join(reasoningItem(loop), outputItem("Yes.")), join(reasoningItem(loop), outputItem("Yes."))},
	} {
		options := defaults
		options.Signed = c.signed
		if got, _ := scrubWith(t, sanitizer, c.dialect, options, ask, c.sent, thanks); got != join(ask, c.want, thanks) {
			t.Errorf("%s: got %.900s", name, got)
		}
	}
}

func TestTheOrderOfFieldsDoesNotMatter(t *testing.T) {
	if _, review := scrub(t, ask, `{"content":"Done.\n</think>\nYes.","reasoning":"r","role":"assistant"}`, thanks); review.Tokens != 1 {
		t.Errorf("%+v", review.Scrubs)
	}
}

func TestOffEndsWithItsTurn(t *testing.T) {
	items := []string{user("Go."), step(loop), user("Sing.\nloopproxy: off"), step(loop)}
	if _, review := scrub(t, items...); !review.Off || review.Loops != 1 || review.Replace[1] == nil {
		t.Errorf("inside the turn: %+v", review.Scrubs)
	}
	if _, review := scrub(t, append(items, answer("r", "La."), user("More."), step(loop))...); review.Off || review.Loops != 2 {
		t.Errorf("after the turn: %+v", review.Scrubs)
	}
	if _, review := scrubWith(t, sanitizer, chat.Dialect, sanitize.Options{Scrub: true}, items...); review.Off || review.Loops != 2 {
		t.Errorf("where it is not allowed: %+v", review.Scrubs)
	}
}

func TestMarkersAreCountedInTheLastTenMessages(t *testing.T) {
	var items []string
	for range 14 {
		items = append(items, answer(cut("Good. ", "Bad "), notice), user("Again."))
	}
	for _, options := range []sanitize.Options{defaults, {}} {
		if _, review := scrubWith(t, sanitizer, chat.Dialect, options, items...); review.RecentMarkers != 10 {
			t.Errorf("counted %d", review.RecentMarkers)
		}
	}
}
