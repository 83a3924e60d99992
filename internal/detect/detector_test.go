package detect

import (
	"bytes"
	"slices"
	"testing"
	"unicode/utf8"
)

func TestEachRuleNamesItsShape(t *testing.T) {
	for name, want := range map[string]Rule{
		"reasoning/short-unit":        TightPeriod,
		"reasoning/tiny-fragments-zh": CharCollapse,
		"reasoning/emoji":             CharCollapse,
		"reasoning/shuffled":          SentenceRecycle,
		"reasoning/long-cycle":        GramRecycle,
		"reasoning/filler-zh":         SparseRepeat,
		"reasoning/counter":           CounterLoop,
		"text/control-tokens":         TokenLeak,
	} {
		s := load(t, "loops", name)
		if got := verdictOn(s.channel, Options{}, s.text); got.State != Loop || got.Rule != want {
			t.Errorf("%s: got %v, want %s", name, got, want)
		}
	}
}

func TestLookAlikesPass(t *testing.T) {
	for _, s := range samples(t, "healthy") {
		if o := stream(s.channel, Options{}, s.text); o.State == Loop || o.stall >= 0 {
			t.Errorf("%s: stalled, or cut by %s at %d of %d", s.name, o.Rule, o.cut, len(s.text))
		}
	}
}

func TestOrdinaryTextIsNeverSuspect(t *testing.T) {
	for _, text := range [][]byte{english(t, 100_000), chinese(t, 100_000), load(t, "healthy", "text/answer").text} {
		if o := stream(Reasoning, Options{Sensitivity: High}, text); o.firstDoubt >= 0 || o.Verdict != (Verdict{}) {
			t.Errorf("got %+v", o)
		}
	}
}

func TestSuspectComesWellBeforeTheCut(t *testing.T) {
	for _, s := range samples(t, "loops") {
		if o := stream(s.channel, Options{}, s.text); o.firstDoubt < 0 || o.cut-o.firstDoubt < 100 {
			t.Errorf("%s: suspect at %d, cut at %d", s.name, o.firstDoubt, o.cut)
		}
	}
}

func TestSuspectTurnsHealthyAgain(t *testing.T) {
	d := New(Reasoning, Options{})
	if got := d.Write(repeat("Let me open the file. ", 8)); got != Suspect {
		t.Fatalf("after the repeats: %s", got)
	}
	if d.Write(english(t, 400)); d.Verdict() != (Verdict{}) {
		t.Errorf("after new text: %v", d.Verdict())
	}
}

func TestProgressStopsOnlyAfterALongStretchOfChatter(t *testing.T) {
	paragraphs := append(english(t, 4000), "\n\n"...)
	d := New(Text, Options{})
	if d.Write(slices.Concat(paragraphs, paragraphs)); !d.Progressing() {
		t.Error("a second draft is no progress")
	}
	if state := d.Write(paragraphs); state != Suspect || d.Progressing() {
		t.Errorf("a third copy is %s, and progress", state)
	}
	if d.Write(chinese(t, 500)); !d.Progressing() {
		t.Error("new text is no progress")
	}
}

func TestOnsetFollowsTheFirstCopy(t *testing.T) {
	const before = "The cause is plain now.\n\n"
	for _, unit := range []string{"Go.\n\n", "好的，执行。", "Let me open the file. ", "round and about ", "北南", "a, b, c, ", "z"} {
		for _, channel := range []Channel{Reasoning, Text} {
			got := verdictOn(channel, Options{}, append([]byte(before), repeat(unit, 13_000/len(unit))...))
			if want := (Verdict{Loop, TightPeriod, len(before + unit)}); got != want {
				t.Errorf("%q in %s: got %v, want %v", unit, channel, got, want)
			}
		}
	}
}

func TestLongPeriodsAfterLongText(t *testing.T) {
	text := english(t, 300_000)
	for _, period := range []int{500, 5_000, 30_000} {
		loop := slices.Concat(text, bytes.Repeat(text[len(text)-period:], 4))
		got := verdictOn(Reasoning, Options{}, loop)
		if got.State != Loop || got.Rule != GramRecycle || got.Onset < len(text) || got.Onset > len(text)+8 {
			t.Errorf("period %d from %d: got %v", period, len(text), got)
		}
		if twice := verdictOn(Reasoning, Options{}, loop[:len(text)+period]); twice.State == Loop {
			t.Errorf("period %d: cut at the second copy", period)
		}
	}
}

func TestArgumentsNeedTheMostEvidence(t *testing.T) {
	text := repeat("Rebuild the cache. ", 1000)
	reasoning, visible, arguments := stream(Reasoning, Options{}, text), stream(Text, Options{}, text), stream(ToolArgs, Options{}, text)
	if reasoning.cut < 0 || visible.cut < 2*reasoning.cut || arguments.cut < 2*visible.cut {
		t.Errorf("cut at %d, %d and %d", reasoning.cut, visible.cut, arguments.cut)
	}
}

func TestWindowsLineEndsChangeNoVerdict(t *testing.T) {
	for _, s := range slices.Concat(samples(t, "loops"), samples(t, "healthy")) {
		want := verdictOn(s.channel, Options{}, s.text)
		got := verdictOn(s.channel, Options{}, bytes.ReplaceAll(s.text, []byte("\n"), []byte("\r\n")))
		if (got.State == Loop) != (want.State == Loop) || want.State == Loop && got.Rule != want.Rule {
			t.Errorf("%s: got %v, want %v", s.name, got, want)
		}
	}
}

func TestLoopIsFinalUntilReset(t *testing.T) {
	s := load(t, "loops", "reasoning/shuffled")
	d := New(s.channel, Options{UnitRepeats: 50})
	d.Write(s.text)
	want := d.Verdict()
	if d.Write(english(t, 20_000)); want.State != Loop || d.Verdict() != want {
		t.Errorf("after more text: got %v, want %v", d.Verdict(), want)
	}
	if d.Reset(); d.Write(english(t, 200_000)) != Healthy {
		t.Errorf("after Reset: %v", d.Verdict())
	}
	d.Reset()
	if d.Write(s.text); d.Verdict() != want {
		t.Errorf("the same text after Reset: got %v, want %v", d.Verdict(), want)
	}
}

// onBoundary reports whether decoding text from its start passes through offset.
func onBoundary(text []byte, offset int) bool {
	i := 0
	for i < offset && i < len(text) {
		_, size := utf8.DecodeRune(text[i:])
		i += size
	}
	return i == offset
}
