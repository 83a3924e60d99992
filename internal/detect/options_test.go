package detect

import (
	"slices"
	"strings"
	"testing"
)

func TestSensitivityOrdersTheCuts(t *testing.T) {
	for _, s := range samples(t, "loops") {
		low := stream(s.channel, Options{Sensitivity: Low}, s.text).cut
		normal := stream(s.channel, Options{}, s.text).cut
		high := stream(s.channel, Options{Sensitivity: High}, s.text).cut
		if high < 0 || high > normal || low >= 0 && low <= normal {
			t.Errorf("%s: cut at %d (low), %d (normal), %d (high)", s.name, low, normal, high)
		}
	}
}

func TestLowSensitivityStillCuts(t *testing.T) {
	for _, name := range []string{"reasoning/short-unit", "reasoning/shuffled", "text/short-unit-zh", "reasoning/counter", "tool_args/one-line"} {
		s := load(t, "loops", name)
		if got := verdictOn(s.channel, Options{Sensitivity: Low}, s.text); got.State != Loop {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestDisabledRuleIsNeverReported(t *testing.T) {
	for _, s := range samples(t, "loops") {
		want := verdictOn(s.channel, Options{}, s.text)
		var here, elsewhere Options
		here.Disabled[s.channel] = RuleSet(0).With(want.Rule)
		elsewhere.Disabled[(s.channel+1)%3] = allOff().Disabled[0]
		if o := stream(s.channel, here, s.text); o.State == Loop || o.doubts.Has(want.Rule) {
			t.Errorf("%s without %s: %+v", s.name, want.Rule, o)
		}
		if got := verdictOn(s.channel, elsewhere, s.text); got != want {
			t.Errorf("%s with another channel's rules off: got %v, want %v", s.name, got, want)
		}
		if o := stream(s.channel, allOff(), s.text); o.cut >= 0 || o.firstDoubt >= 0 {
			t.Errorf("%s with every rule off: %+v", s.name, o)
		}
	}
}

func TestDisablingTheNamedRuleLetsTheTextThrough(t *testing.T) {
	for _, c := range loopCases(t) {
		for _, s := range c.samples() {
			opts := s.options()
			opts.Disabled[s.channel] = RuleSet(0).With(verdictOn(s.channel, opts, s.text).Rule)
			if got := verdictOn(s.channel, opts, s.text); got.State == Loop {
				t.Errorf("%s: cut as %s instead", s.name, got.Rule)
			}
		}
	}
}

func TestAnotherLoopIsCutAfterOneThatWasLetThrough(t *testing.T) {
	opts := Options{Disabled: [3]RuleSet{Reasoning: RuleSet(0).With(CounterLoop)}}
	text := slices.Concat(load(t, "loops", "reasoning/counter").text, english(t, 2000), repeat("Go on. ", 200))
	if got := verdictOn(Reasoning, opts, text); got.State != Loop || got.Rule != TightPeriod {
		t.Errorf("got %v", got)
	}
}

func TestDisablingThePeriodRuleLetsAnExactLoopThrough(t *testing.T) {
	opts := Options{Disabled: [3]RuleSet{Reasoning: RuleSet(0).With(TightPeriod)}, UnitRepeats: 3}
	for _, unit := range []string{"好的，执行。", "Go. ", "Let me open the file. "} {
		if o := stream(Reasoning, opts, repeat(unit, 1000)); o.cut >= 0 || o.firstDoubt >= 0 {
			t.Errorf("%q: %+v", unit, o)
		}
	}
}

func TestUnitRepeats(t *testing.T) {
	const before = "Then:"
	forty := "the quick brown fox jumps over a lazy 狗。"
	for _, c := range []struct {
		name, unit     string
		channel        Channel
		times, repeats int
		cut            bool
	}{
		{"shortest unit", "好的执行", Reasoning, 3, 3, true},
		{"one time short", "好的执行", Reasoning, 2, 3, false},
		{"unit too short", "好的。", Reasoning, 3, 3, false},
		{"longest unit", forty, Text, 3, 3, true},
		{"unit too long", forty + "x", Text, 3, 3, false},
		{"higher count", "abcd", Text, 8, 8, true},
		{"under a higher count", "abcd", Text, 7, 8, false},
		{"arguments", "abcd", ToolArgs, 9, 3, false},
		{"off", "abcd", Reasoning, 9, 0, false},
	} {
		text := before + strings.Repeat(c.unit, c.times)
		o := stream(c.channel, Options{UnitRepeats: c.repeats}, []byte(text))
		want := Verdict{Loop, TightPeriod, len(before + c.unit)}
		if c.cut && (o.Verdict != want || o.cut != len(text)) || !c.cut && o.State == Loop {
			t.Errorf("%s: %+v", c.name, o)
		}
	}
}

func TestNames(t *testing.T) {
	var names []string
	for _, rule := range Rules() {
		names = append(names, rule.String())
		if got, err := ParseRule(" " + strings.ToUpper(rule.String())); got != rule || err != nil {
			t.Errorf("%s parses as %v, %v", rule, got, err)
		}
	}
	const want = "tight-period-loop char-collapse-loop sentence-recycle gram-recycle sparse-repeat counter-loop token-leak"
	if got := strings.Join(names, " "); got != want || Rule(0).String() != "" {
		t.Errorf("rules: %s", got)
	}
	for name, want := range map[string]Channel{"reasoning": Reasoning, "text": Text, "tool_args": ToolArgs} {
		if got, err := ParseChannel(name); got != want || err != nil || want.String() != name {
			t.Errorf("%s parses as %v, %v", name, got, err)
		}
	}
	for name, want := range map[string]Sensitivity{"low": Low, "normal": 0, "high": High} {
		if got, err := ParseSensitivity(name); got != want || err != nil || want.String() != name {
			t.Errorf("%s parses as %v, %v", name, got, err)
		}
	}
}

func TestUnknownNamesListTheChoices(t *testing.T) {
	_, rule := ParseRule("")
	_, channel := ParseChannel("thinking")
	_, sensitivity := ParseSensitivity("max")
	for choice, err := range map[string]error{"token-leak": rule, "tool_args": channel, "normal": sensitivity} {
		if err == nil || !strings.Contains(err.Error(), choice) {
			t.Errorf("want an error that offers %s, got %v", choice, err)
		}
	}
}
