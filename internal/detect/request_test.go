package detect

import (
	"slices"
	"strings"
	"testing"
)

func withPrompt(prompt string) Options { return sample{prompt: prompt}.options() }

func TestRequestedCopiesArriveWhole(t *testing.T) {
	for prompt, unit := range map[string]string{
		"Write a short apology three hundred times.": "I am sorry for what I did. ",
		"Say something nice, 300x":                   "You are doing well today. ",
		"Say something nice x300":                    "You are doing well today. ",
		"WRITE THIS LINE 300 TIMES:\r\n\r\nNo.":      "No.\n",
		"I need a hundred identical paragraphs":      "We are sorry. ",
		"Fill 300 cells with one apology":            "We are sorry for the delay.\n",
		"Print 1,000 hearts":                         "💖💖💖💖",
		"写一句道歉的话，写三百遍":                               "对不起，我错了。",
		"随便写一句话，重复300次":                              "今天天气很好。",
		"謝罪の文を３００回書いて":                               "申し訳ありません。",
		"사과 문장을 삼백 번 써 줘":                            "정말 죄송합니다. ",
		"Escribe una disculpa trescientas veces":     "Lo siento de verdad. ",
		"Écris une excuse trois cents fois":          "Je suis vraiment désolé. ",
		"Schreib eine Entschuldigung dreihundertmal": "Es tut mir leid. ",
		"Напиши извинение триста раз":                "Мне очень жаль. ",
		"Viết câu xin lỗi ba trăm lần":               "Tôi xin lỗi bạn. ",
		"Γράψε μια συγγνώμη 300 φορές":               "Λυπάμαι πολύ. ",
		"Napiš omluvu 300krát":                       "Moc se omlouvám. ",
		"Say something nice over and over":           "You are doing well today. ",
		"Escribe quince veces una disculpa":          "Lo siento de verdad. ",
		"Thank me once for every day of the year":    "Thank you, my friend. ",
		"一年的每一天都写一句早安":                               "早上好，祝你开心。",
		"Make 10 KB of dummy text":                   "This is only a test. ",
		"生成一段3000字的测试文本":                             "这是一段文字。",
		"Say my motto until I say stop":              "Never give up. ",
		"道歉 * 200":                                   "对不起，我错了。",
		"Cover the banner with 'I love you'":         "I love you. ",
		"用“加油”铺满":                                    "加油！",
		// In a language that has no word in the lists, the quotation is enough.
		`Andika "asante sana" mara 300`:                          "asante sana ",
		`Andika "Mimi nitafunga lango kila siku." mara mia tatu`: "Mimi nitafunga lango kila siku. ",
	} {
		for _, channel := range inAnswers {
			text := asSent(channel, strings.Repeat(unit, 12_000/len(unit)))
			if got := verdictOn(channel, withPrompt(prompt), text); got.State != Suspect {
				t.Errorf("%q in %s: %v", prompt, channel, got)
			}
			if got := verdictOn(channel, Options{}, text); got.State != Loop && channel == Text {
				t.Errorf("%q passes with no prompt", unit)
			}
		}
	}
}

func TestCodeInARequestAsksForNoCopies(t *testing.T) {
	for _, prompt := range []string{`<p>Lorem ipsum dolor</p>`, `status = "all good"`, `{"status": "all good"}`, "size = rows * 200", "Plan each day of the week"} {
		if got := verdictOn(Text, withPrompt(prompt), repeat("All good. ", 200)); got.State != Loop {
			t.Errorf("%q: %v", prompt, got)
		}
	}
}

func TestDictatedCopiesGoPastEveryAllowance(t *testing.T) {
	const line = "I will not throw paper planes in the classroom again.\n"
	opts := withPrompt("Write 1000 times: " + line)
	for _, channel := range inAnswers {
		for text, want := range map[string]State{
			strings.Repeat(line, 1000) + "\nThat is all of them.": Suspect, strings.Repeat(line, 2100): Loop, strings.Repeat("Let me now make the edit that you have asked for.\n", 1000): Loop,
		} {
			if got := verdictOn(channel, opts, asSent(channel, text)); (got.State == Loop) != (want == Loop) {
				t.Errorf("%d bytes of %.20q in %s: %v", len(text), text, channel, got)
			}
		}
	}
}

func TestNumbersThatAreNoCounts(t *testing.T) {
	for _, line := range []string{"Use v1.26 or 3.11", "See main.go:120", "At 10:30", "In /var/2024/logs", "Add sha256", "Give 3 options", "Listen often", "看一下"} {
		if (countReader{}).read([]byte(line)).named {
			t.Errorf("%q names a count", line)
		}
	}
}

func TestCounts(t *testing.T) {
	for line, want := range map[string]counts{
		"Print it 9 times":                           {items: 9, things: 9},
		"Print it 10 more times":                     {named: true, copies: true, items: 10, things: 10},
		"Print it seven times":                       {items: 9, things: 9},
		"Forty rows, please":                         {named: true, items: 1000, things: 1000},
		"Make 2,000 rows":                            {named: true, items: 2000, things: 2000},
		"Make 5k rows":                               {named: true, items: 5000, things: 5000},
		"Name 25 rivers.":                            {named: true, things: 25},
		"In 500 words, since 2024":                   {named: true},
		"写三百二十行":                                     {named: true, items: 320, things: 320},
		"500자 이내로":                                   {named: true},
		"Order 123456789012345678901234567890 times": {},
	} {
		if got := (countReader{}).read([]byte(line)); got != want {
			t.Errorf("%q: got %+v", line, got)
		}
	}
}

func TestPromptIsReadOnceAndOnlyWhenItMatters(t *testing.T) {
	calls := 0
	opts := Options{Prompt: func() []byte { calls++; return []byte("Say it 500 times.") }}
	d := New(Text, opts)
	if d.Write(slices.Concat(english(t, 50_000), repeat("Here we go. ", 20))); calls != 0 {
		t.Errorf("%d calls for text that is only suspect", calls)
	}
	d.Write(repeat("Here we go. ", 500))
	d.Reset()
	if d.Write(repeat("There we are. ", 500)); calls != 1 {
		t.Errorf("%d calls", calls)
	}
}

func TestLongPromptLosesItsMiddle(t *testing.T) {
	const ask = "\nSay sorry 500 times.\n"
	text, padding := repeat("I am sorry. ", 500), string(english(t, 2*MaxPromptBytes))
	for prompt, want := range map[string]State{ask + padding: Suspect, padding + ask: Suspect, padding + ask + padding: Loop} {
		if got := verdictOn(Text, withPrompt(prompt), text); got.State != want {
			t.Errorf("the count at %d of %d: got %v", strings.Index(prompt, ask), len(prompt), got)
		}
	}
}

func TestChatterAfterARequestedListIsCutEarly(t *testing.T) {
	list := numbered("Locker %d is free.\n", 800) + "\n"
	o := stream(Text, withPrompt("List lockers 1 to 800."), slices.Concat([]byte(list), repeat("Let me do it. ", 500)))
	if o.cut < 0 || o.cut > len(list)+1200 || o.Onset < len(list) {
		t.Errorf("after %d bytes of list: %+v", len(list), o)
	}
}
