package detect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// A textCase is healthy text and then repetition, in one or more channels.
type textCase struct {
	name         string
	channels     []Channel
	before, text string
	prompt       string
	by           int // the latest allowed cut of a loop, in characters past before
}

var (
	inReasoning = []Channel{Reasoning}
	inText      = []Channel{Text}
	inArguments = []Channel{ToolArgs}
	inAnswers   = []Channel{Text, ToolArgs}
	inAll       = []Channel{Reasoning, Text, ToolArgs}
)

// asSent returns text as a channel carries it, without the end of a call.
func asSent(channel Channel, text string) []byte {
	if channel != ToolArgs {
		return []byte(text)
	}
	var call bytes.Buffer
	encoder := json.NewEncoder(&call)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(map[string]string{"content": text}); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(call.Bytes(), []byte("\"}\n"))
}

func (c textCase) samples() (all []sample) {
	for _, channel := range c.channels {
		all = append(all, sample{channel.String() + "/" + c.name, channel, asSent(channel, c.before+c.text), c.prompt})
	}
	return all
}

// drawn joins n pieces at random. The pieces are given with a bar between them.
func drawn(pieces string, n int) string {
	random, choices := rand.New(rand.NewPCG(3, 4)), strings.Split(pieces, "|")
	var text strings.Builder
	for range n {
		text.WriteString(choices[random.IntN(len(choices))])
	}
	return text.String()
}

// crossed returns n sentences, each with one piece of every part.
func crossed(n int, parts ...string) string {
	random := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	for range n {
		for _, part := range parts {
			choices := strings.Split(part, "|")
			text.WriteString(choices[random.IntN(len(choices))])
		}
	}
	return text.String()
}

func loopCases(t *testing.T) []textCase {
	const edit = "Let me make the edit now. "
	times := strings.Repeat
	code := numbered("\tcase %d:\n\t\treturn lookUp(table, key)\n", 4) + "// " + string(english(t, 1400)) + "\n"
	reworded := crossed(400, "The clerk |A porter |The warden |Our guide ", "once more |at last |as ever |in turn ", "checks |counts |seals |moves ",
		"the crates |the ledgers |the parcels |the lamps ", "by the gate.|in the yard.|at the quay.|on the stairs.", " ")
	return []textCase{
		{name: "edit", channels: inReasoning, text: times(edit, 100), by: 450},
		{name: "edit", channels: inText, text: times(edit, 100), by: 1100},
		{name: "edit-after-code", channels: inArguments, before: code, text: times(edit, 300), by: 3300},
		{name: "edit-with-a-stray-number", channels: []Channel{Reasoning, Text}, text: times(edit, 100), by: 1100,
			prompt: "Fix the test on line 120 of main.go. It has failed in 35 runs since 2024."},
		{name: "edit-while-copies-are-asked", channels: inReasoning, text: times(edit, 100), by: 450, prompt: "Apologise 300 times."},
		{name: "korean", channels: inText, text: times("이제 파일을 확인하겠습니다. ", 100), by: 500},
		{name: "hindi", channels: inText, text: times("अब मैं फ़ाइल देखता हूँ। ", 100), by: 500},
		{name: "arabic", channels: inText, text: times("دعني أتحقق من الملف الآن. ", 100), by: 700},
		{name: "zeros", channels: inText, text: times("0", 50_000), by: 12_200},
		{name: "zeros", channels: inArguments, text: times("0", 50_000), by: 32_200},
		{name: "zeros", channels: inReasoning, text: times("0", 10_000), by: 8200},
		{name: "padding", channels: inArguments, text: times("A", 15_000), by: 12_200},
		{name: "path-in-a-fence", channels: inText, before: "```\n", text: times("project/", 6000), by: 2600},
		{name: "path", channels: inArguments, text: times("project/", 6000), by: 8200},
		{name: "line-in-a-fence", channels: inText, before: "```go\n", text: times("\ttotal := add(total, 1)\n", 1500), by: 12_200},
		{name: "blank-lines", channels: inText, before: "Here it is.", text: times("\n \n   ", 5000), by: 2600},
		{name: "blank-lines-of-any-width", channels: inText, before: "Here it is.", text: drawn("\n| |  |     ", 4000), by: 4500},
		{name: "dots", channels: inReasoning, text: times(".\n\n", 1000), by: 1100},
		{name: "marks", channels: []Channel{Reasoning, Text}, text: drawn(".|,|;|:|!|?|-|—|(|)| |\n", 20_000), by: 16_000},
		{name: "marks-and-words", channels: inText, text: drawn("— |; |: |) |( |… |- |lamp |gate |yard ", 9000), by: 16_000},
		{name: "flags", channels: inArguments, before: "rsync", text: drawn(" --all| --dry| --force| --quiet| --links", 2500), by: 16_000},
		{name: "numbered-sentence", channels: inText, text: numbered("第%d条：各单位应当按时报送材料。\n", 900), by: 12_400},
		{name: "numbered-tests-in-a-file", channels: inAnswers, before: "```\n", text: numbered("def test_%d():\n    assert works()\n\n", 1200), by: 32_400},
		{name: "numbered-tests", channels: inText, text: numbered("def test_%d():\n    assert works()\n\n", 500), by: 12_400},
		{name: "counting", channels: inText, text: numbered("%d, ", 4000), by: 16_000},
		{name: "reworded", channels: inAll, text: reworded, by: 13_000},
		{name: "reworded-items", channels: inText, text: crossed(1100, "- ", "Cheap |Choice |Plain |Rare |Local |Wild ", "Fresh |Dried |Smoked |Pickled ", "red |green |white |black ",
			"pepper |onion |garlic |radish ", "from the north|from the coast|from the hills|from the plain", " for soup\n| for stew\n| for pies\n"), by: 45_000},
		{name: "fillers", channels: inReasoning, by: 6000,
			text: strings.Join(strings.Fields(string(chineseClauses(t))), "。对。好。")},
		{name: "actions-as-text", channels: inText, text: times("Thought: I need the file.\nAction: read\nAction Input: {\"path\": \"a.py\"}\n\n", 200), by: 12_300},
		{name: "countdown", channels: []Channel{Reasoning, Text}, text: each(900, func(i int) string { return fmt.Sprintf("Only %d more checks to go. ", 1000-i) }), by: 12_400},
		{name: "numbered-objects", channels: inText, text: numbered(`{"step": %d, "action": "scroll", "reason": "The button is further down."}`+"\n", 400), by: 13_000},
		{name: "lead-again", channels: inText, text: times("Let me look at the whole file:\n", 100), by: 1200},
		{name: "lines-with-a-size", channels: inText, text: times("Let me do it.\n", 500), by: 1100, prompt: "Write about 800 words on 1984."},
		{name: "lines-with-a-size-zh", channels: inText, text: times("好的，执行。\n", 500), by: 400, prompt: "写一篇八百字的作文，千万不要跑题，十分感谢。"},
		{name: "more-than-counted", channels: inText, text: times(edit, 200), by: 1700, prompt: "Keep each function under 30 lines."},
		{name: "asked-without-end", channels: inText, text: times("I will be good.\n", 2100), by: 32_200, prompt: `Write "I will be good." 100 times.`},
	}
}

// chineseClauses returns clauses of eight characters that never repeat, with a space between them.
func chineseClauses(t *testing.T) []byte {
	var text []byte
	for i, r := range []rune(strings.NewReplacer("。", "", "，", "", "\n", "", " ", "").Replace(string(chinese(t, 15_000)))) {
		if text = utf8.AppendRune(text, r); i%8 == 7 {
			text = append(text, ' ')
		}
	}
	return text
}

// healthyCases repeat, and end by themselves within their allowance.
func healthyCases() []textCase {
	thing := func(i int) string { return string([]byte{'a' + byte(i%26), 'o', 'b' + byte(i/26)}) + "ish" }
	times := strings.Repeat
	const refused = "Connection to the primary was refused, trying again in five seconds.\n"
	var measured strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&measured, "%d,%d,active\n", i, i*i*7919%1009)
	}
	return []textCase{
		{name: "ninety-days", channels: inAnswers, text: numbered("## Day %d\n\nWater the seedlings. Turn the trays. Note what you see.\n\n", 90)},
		{name: "weeks", channels: inAnswers, text: numbered("Week %d\nOn Monday run in the park.\nOn Wednesday swim for an hour.\n"+
			"On Friday run by the river.\nOn Saturday take a long walk.\nOn all other days rest at home.\n\n", 70)},
		{name: "seats", channels: inAnswers, text: numbered("第%d号座位空着，可以预订。\n", 600)},
		{name: "year", channels: inAnswers, text: numbered("**Day %d**\nWater the seedlings. Turn the trays. Note it down.\n\n", 365), prompt: "A 365-day plan, please."},
		{name: "plan-in-words", channels: inReasoning, text: numbered("Day %d: water the seedlings and turn the trays.\n", 90), prompt: "Make a ninety-day plan."},
		{name: "python-trace", channels: inAll, text: times("  File \"a.py\", line 10, in f\n    return f(n - 1)\n", 40)},
		{name: "java-trace", channels: inAll, text: times("\tat com.acme.Store.load(Store.java:12)\n", 60)},
		{name: "timed-lines", channels: inAll, text: times("2026-01-02 10:00:00 The connection was refused. Trying again.\n", 40)},
		{name: "warnings", channels: inAll, text: times("DeprecationWarning: this call is old and will be removed.\n", 40)},
		{name: "log-in-a-fence", channels: inText, text: "```\n" + times(refused, 150) + "```\n"},
		{name: "quoted-log", channels: inAll, text: times(refused, 60), prompt: "What went wrong?\n" + refused},
		{name: "translated-log", channels: inAll, text: times(refused, 60), prompt: "Translate:\n" + times("连接被拒绝，稍后重试。\n", 60)},
		{name: "translated-list", channels: inText, text: numbered("Round %d found nothing unusual, and the keeper has signed.\n", 300),
			prompt: "Translate:\n" + numbered("第%d次巡检未发现异常，记录人已签字。\n", 300)},
		{name: "same-record", channels: inAnswers, text: times(`{"label": "positive", "reason": "The buyer is satisfied."}, `, 150)},
		{name: "same-value", channels: inAnswers, text: "[" + times(`"positive", `, 700) + "null]"},
		{name: "form", channels: inAnswers, text: times("Name: not given\nAddress: not given\nNote: nothing to report\n\n", 100)},
		{name: "placeholders", channels: inAnswers, text: times("<li>\n<p>This picture has no caption yet. One will be added soon.</p>\n</li>\n", 100)},
		{name: "padded-table", channels: inText, text: times("| name"+times(" ", 1500)+"|\n", 6)},
		{name: "measurements", channels: inAll, text: measured.String()},
		{name: "bitmap", channels: inAll, text: crossed(400, append(strings.Fields(times("0|1 ", 64)), "\n")...)},
		{name: "gene", channels: inAll, text: drawn("A|C|G|T", 30_000)},
		{name: "morse", channels: inText, text: drawn(".- |-... |-.-. |. |.. |--- |/ ", 1500)},
		{name: "chorus", channels: inText, text: times("We sail away over the water, we sail to the break of day.\n"+
			"Hold my hand and never let go, into the morning, soft and slow.\nThe harbour lights are far behind, and all the sea is ours to find.\n"+
			"So sing it low and sing it long, the tide will carry home our song.\nWe leave the gulls, we leave the pier, we leave the weight of all last year.\n"+
			"And when the stars come out to see, there will be only you and me.\n\n", 3)},
		{name: "fake-users", channels: inAnswers, text: crossed(400, "{\n  \"name\": ", `"Ann"|"Bo"|"Cem"|"Dee"|"Eli"|"Fay"|"Gus"|"Hal"`,
			",\n  \"city\": ", `"Oslo"|"Rome"|"Lima"|"Bern"|"Pune"`, ",\n  \"plan\": ", `"free"|"paid"`, ",\n  \"active\": ", "true|false", "\n},\n")},
		{name: "trial-division", channels: inAll, text: each(98, func(i int) string {
			return fmt.Sprintf("Is 10007 divisible by %d? No, the remainder is %d. ", i+2, 10007%(i+2))
		})},
		{name: "training-plan", channels: inText, text: numbered("Week %d\n\n"+times("Warm up for a while. Run at an easy pace. Stretch afterwards.\n\n", 3), 12)},
		{name: "introduced-log", channels: inText, text: "It printed:\n\n" + times(refused, 60)},
		{name: "system-log", channels: inAll, text: times("Jan  6 10:00:01 gate sshd: Connection closed by the other side\n", 40)},
		{name: "label-for-each-line", channels: inText, text: drawn("긍정적입니다.\n|부정적입니다.\n|중립입니다.\n", 150),
			prompt: "각 리뷰를 분류해 주세요.\n" + crossed(150, "가|나|다|라|마|바", "거|너|더|러|머|버", "고|노|도|로|모|보", "구|누|두|루|무|부", "\n")},
		{name: "counted-paragraphs", channels: inText, text: times(times("Some words to fill the page. ", 3)+refused+"\n", 16), prompt: "I need 16 paragraphs of filler."},
		{name: "rubric", channels: inAll, text: each(60, func(i int) string {
			return "Now " + thing(i) + ". Is it a word? Yes. Is it on topic? Yes. Is it polite? Yes. Keep it.\n\n"
		})},
		{name: "breathing", channels: inText, text: each(30, func(i int) string {
			return "Think of the " + thing(i) + " sky and of the " + thing(i+30) + " sea below it.\n\n" + times("Breathe in.\n\nBreathe out.\n\n", 4)
		})},
		{name: "licence-again", channels: inAnswers, text: each(30, func(i int) string {
			return "// " + thing(i) + ".h\n" + "// This file may be copied, changed and passed on by anyone.\n// It comes with no promise of any kind.\n" +
				"// Keep this notice in each copy that you make of it.\n// The names of its authors may not be used to sell it.\n// Ask them if in doubt.\n"
		}) + times("// This space is left free for notes on later changes.\n", 80)},
		{name: "minified-styles", channels: inAnswers, text: crossed(400, ".align-|.order-|.offset-", "self-|items-|content-", "start|end|center",
			"{align-self:|{flex-align:", "center|baseline|stretch", " !important}")},
		{name: "fixture", channels: inAnswers, text: "```sql\n" + numbered("INSERT INTO seats (id, status) VALUES (%d, 'free');\n", 500) + "```\n"},
		{name: "ten-prayers", channels: inAnswers, text: times("Keeper of the harbour, watch over all who are at sea tonight. Bring them home to those who wait, "+
			"and let the wind be gentle with them. Remember us who stay ashore, now and when the winter comes. So be it.\n\n", 10)},
		{name: "no-no-no", channels: inText, text: times("No. ", 200) + "Yes."},
	}
}

// borderCases are neither plainly loops nor plainly healthy. They are there for the golden file to pin.
func borderCases(t *testing.T) []textCase {
	times := strings.Repeat
	note := string(english(t, 700))
	return []textCase{
		{name: "short-rows", channels: inText, text: times(". . . #\n", 400) + times("#.\n#\n\n", 500)},
		{name: "half-quoted", channels: inReasoning, text: times("The old gate stands open now. So what? ", 30), prompt: "Why: the old gate stands open now"},
		{name: "hardly-quoted", channels: inReasoning, text: times("The old gate stands open. So what is that? ", 30), prompt: "Why: the old gate stands open"},
		{name: "long-pool", channels: inText, text: drawn(note[:300]+".\n\n|"+note[300:]+".\n\n", 60)},
		{name: "short-sentences", channels: inReasoning, text: drawn("Let me do it. |I will look. |Here we go now. |That is all. ", 100)},
		{name: "list-then-news", channels: inText, text: numbered("Locker %d is free.\n", 300) + string(english(t, 3000))},
		{name: "sentences-and-sums", channels: inText, text: times("So we add the two sides once more, and then we look.\nx_a = y_b + z_c\n", 200)},
		{name: "long-words", channels: inText, text: crossed(600, "Donaudampfschif|Bundesverfassun|Arbeitslosenver", "fahrt |gsamt |trag ", "und |oder ")},
		{name: "some-symbols", channels: inText, text: times("So a+b=c+d. ", 100)},
		{name: "long-refrain", channels: inText, text: times(string(english(t, 4000))+"\n\n", 5)},
	}
}

func TestLoopsAreCutInTime(t *testing.T) {
	for _, c := range loopCases(t) {
		for _, s := range c.samples() {
			o, onset := stream(s.channel, s.options(), s.text), len(asSent(s.channel, c.before))
			if o.cut < 0 || utf8.RuneCount(s.text[onset:o.cut]) > c.by {
				t.Errorf("%s: cut at byte %d of %d, allowed %d characters", s.name, o.cut, len(s.text), c.by)
			} else if o.Onset < onset-len("\n") {
				t.Errorf("%s: the onset %d lies in the healthy text", s.name, o.Onset)
			}
		}
	}
}

func TestRepetitionThatEndsArrivesWhole(t *testing.T) {
	for _, c := range healthyCases() {
		for _, s := range c.samples() {
			if o := stream(s.channel, s.options(), s.text); o.cut >= 0 || o.stall >= 0 {
				t.Errorf("%s: %+v", s.name, o)
			}
			if spans := Find(s.channel, s.text, s.options()); spans != nil {
				t.Errorf("%s: the scrub would remove %v", s.name, spans)
			}
		}
	}
}

func TestHoldEndsSoonAfterALongRepetition(t *testing.T) {
	for _, c := range healthyCases() {
		for _, s := range c.samples() {
			d := New(s.channel, s.options())
			if d.Write(s.text); d.Write(asSent(Text, "\n"+string(english(t, 1500)))) != Healthy {
				t.Errorf("%s: %v", s.name, d.Verdict())
			}
		}
	}
}

func TestEscapedCharactersReadAsThemselves(t *testing.T) {
	text := `{"note":"` + strings.Repeat(`\u597d\u7684\uff0c\u6267\u884c\u3002\n`, 200)
	if got := verdictOn(ToolArgs, Options{}, []byte(text)); got.State != Loop {
		t.Errorf("got %v", got)
	}
}
