package detect

import (
	"fmt"
	"slices"
	"strings"
)

// Channel is the part of a response that a text belongs to.
type Channel uint8

// The channels, from the one that needs the least evidence to the one that needs the most.
const (
	Reasoning Channel = iota
	Text
	ToolArgs
)

var channelNames = []string{"reasoning", "text", "tool_args"}

func (c Channel) String() string { return nameOf(channelNames, int(c)) }

// ParseChannel is the inverse of Channel.String. It ignores letter case.
func ParseChannel(name string) (Channel, error) {
	i, err := parseName("channel", channelNames, name)
	return Channel(i), err
}

// Rule names the shape of a loop. The zero value is no rule.
type Rule uint8

// The rules.
const (
	TightPeriod     Rule = iota + 1 // a short unit, nearly exact
	CharCollapse                    // a few characters in tiny fragments
	SentenceRecycle                 // a pool of sentences in any order
	GramRecycle                     // a long or drifting cycle
	SparseRepeat                    // a filler that crowds out the text
	CounterLoop                     // only a number changes
	TokenLeak                       // the model's control tokens, over and over
)

var ruleNames = []string{
	"tight-period-loop", "char-collapse-loop", "sentence-recycle", "gram-recycle",
	"sparse-repeat", "counter-loop", "token-leak",
}

func (r Rule) String() string { return nameOf(ruleNames, int(r)-1) }

// ParseRule is the inverse of Rule.String. It ignores letter case.
func ParseRule(name string) (Rule, error) {
	i, err := parseName("rule", ruleNames, name)
	if err != nil {
		return 0, err
	}
	return Rule(i + 1), nil
}

// Rules lists every rule.
func Rules() []Rule {
	return []Rule{TightPeriod, CharCollapse, SentenceRecycle, GramRecycle, SparseRepeat, CounterLoop, TokenLeak}
}

// RuleNames lists the name of every rule, in the order of Rules.
func RuleNames() []string { return slices.Clone(ruleNames) }

// RuleSet is a set of rules. The zero value is empty.
type RuleSet uint16

// With returns the set with r added.
func (s RuleSet) With(r Rule) RuleSet { return s | 1<<r }

// Has reports whether r is in the set.
func (s RuleSet) Has(r Rule) bool { return s&(1<<r) != 0 }

// Sensitivity scales the evidence that every rule needs. The zero value is Normal.
type Sensitivity int8

// The sensitivities. Low cuts later and High sooner.
const (
	Low Sensitivity = iota - 1
	Normal
	High
)

var sensitivityNames = []string{"low", "normal", "high"}

func (s Sensitivity) String() string { return nameOf(sensitivityNames, int(s-Low)) }

// ParseSensitivity is the inverse of Sensitivity.String. It ignores letter case.
func ParseSensitivity(name string) (Sensitivity, error) {
	i, err := parseName("sensitivity", sensitivityNames, name)
	if err != nil {
		return Normal, err
	}
	return Low + Sensitivity(i), nil
}

// scale returns n at the sensitivity: Low needs twice the evidence and High two thirds.
func (s Sensitivity) scale(n int) int {
	switch {
	case s < Normal:
		return n * 2
	case s > Normal:
		return n * 2 / 3
	}
	return n
}

// State is what the detector makes of the text so far.
type State uint8

// The states. Suspect may turn Healthy again; Loop is final.
const (
	Healthy State = iota
	Suspect
	Loop
)

func (s State) String() string { return nameOf([]string{"healthy", "suspect", "loop"}, int(s)) }

func nameOf(names []string, i int) string {
	if i < 0 || i >= len(names) {
		return ""
	}
	return names[i]
}

func parseName(kind string, names []string, name string) (int, error) {
	i := slices.Index(names, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, fmt.Errorf("unknown %s %q: use one of %s", kind, name, strings.Join(names, ", "))
	}
	return i, nil
}
