package steps

import (
	"fmt"
	"slices"
	"strings"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
)

// Verdict is what to do about a turn. It holds none of the request's memory.
type Verdict struct {
	// Rounds is how often the last step has been taken, the first time included. It may be 0 for a new one.
	Rounds int
	// At most one of Nudge and Stop is set.
	Nudge, Stop bool

	calls string // conversation text, for the model alone
}

// NudgeText is the user message that follows the history.
func (v Verdict) NudgeText(language marker.Language) string {
	if language == marker.Chinese {
		return fmt.Sprintf("你已经把同样的步骤重复了 %d 次，没有得到新的信息。%s\n如果是有意等待状态变化或逐项处理，请继续；"+
			"否则请换一种做法，或者停下来告诉用户卡在哪里。", v.Rounds, v.calls)
	}
	return fmt.Sprintf("You have repeated the same steps %d times, and they bring nothing new.%s\n"+
		"If you are deliberately waiting for a change or working through a list, carry on. "+
		"Otherwise take a different approach, or stop and tell the user what is in the way.", v.Rounds, v.calls)
}

// StopText says on one line why the turn was stopped. It quotes no call, since clients choose their reaction to an error by its words.
func (v Verdict) StopText(language marker.Language) string {
	if language == marker.Chinese {
		return fmt.Sprintf("已中止本轮对话：同样的步骤重复了 %d 次，没有新的进展 (step-loop)。", v.Rounds)
	}
	return fmt.Sprintf("Stopped this turn because the same steps were repeated %d times with nothing new (step-loop).", v.Rounds)
}

// quoteCalls lists the last few calls of a cycle, a line each.
func quoteCalls(cycle []span) string {
	const maxCalls, maxRunes = 4, 120
	var lines []string
	for _, s := range cycle[max(0, len(cycle)-maxCalls):] {
		for _, call := range s.callTexts() {
			line := []rune(strings.Join(strings.Fields(call[:min(len(call), 8*maxRunes)]), " "))
			if len(line) > maxRunes {
				line = append(line[:maxRunes], '…')
			}
			if quoted := "\n- " + string(line); len(lines) < maxCalls && !slices.Contains(lines, quoted) {
				lines = append(lines, quoted)
			}
		}
	}
	return strings.Join(lines, "")
}

func (s span) callTexts() (texts []string) {
	plain := func(v rawjson.Value) string {
		if v.IsString() {
			return v.Text()
		}
		return string(v)
	}
	for _, item := range s.items {
		for _, c := range item.Calls {
			texts = append(texts, plain(item.Raw.At(c.Name))+" "+plain(item.Raw.At(c.Arguments)))
		}
	}
	if !s.hasCall {
		texts = append(texts, string(writtenAction(textOf(s.items, dialect.Assistant))))
	}
	return texts
}
