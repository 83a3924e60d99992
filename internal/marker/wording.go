package marker

import (
	"fmt"
	"unicode"
)

// Language is the language in which the proxy speaks.
type Language uint8

// The languages of nudges and notices.
const (
	English Language = iota
	Chinese
)

// IsChinese reports whether text is written in Chinese. Code and paths often
// outweigh the prose, so a small share of Han characters is enough.
func IsChinese(text string) bool {
	han, all := 0, 0
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			return false
		case unicode.Is(unicode.Han, r):
			han++
		}
		all++
	}
	return han >= 2 && han*7 >= all
}

func (l Language) pick(english, chinese string) string {
	if l == Chinese {
		return chinese
	}
	return english
}

// Nudge is the user message that a retry appends. With continuing set, the
// client already has the start of the answer.
func (l Language) Nudge(continuing bool) string {
	nudge := l.pick(
		"Your last attempt stopped making progress and was interrupted. Do not go over it again. "+
			"Reply with exactly one of these: one tool call, or your final answer.",
		"你上一次的输出没有进展，已被中断。不要再重复之前的内容。现在只做其中一件事：调用一次工具，或给出最终答案。")
	if continuing {
		nudge += l.pick(
			" The user has already seen the text above: go on from where it ends, without repeating it.",
			"上面的文字用户已经看到了：请从它结束的地方接着写，不要重复。")
	}
	return nudge
}

// DataNudge is the nudge where the answer is data, such as JSON or a summary.
func (l Language) DataNudge() string {
	return l.pick("Now give the requested output, complete and in the requested format, and nothing else.",
		"现在请按要求的格式给出完整的结果，不要输出其他内容。")
}

// StepNudge is the user message appended to a turn whose steps repeat.
func (l Language) StepNudge(repeats int) string {
	return fmt.Sprintf(l.pick(
		"You have repeated the same steps %d times. Unless you are deliberately waiting for something to change, "+
			"take a different approach, or stop and tell the user what is in the way.",
		"你已经把同样的步骤重复了 %d 次。除非是有意等待状态变化，否则请换一种做法，或者停下来告诉用户卡在哪里。"), repeats)
}

// Stop is what the user is told when a response is given up.
type Stop struct {
	Language   Language
	Fuse, Rule string
	Dropped    int // characters
	Retries    int
	// RetryFailure is why the last retry gave no answer, if it did not loop.
	RetryFailure string
	// CanSwitchOff is whether the operator allows "loopproxy: off".
	CanSwitchOff bool
}

// The wording keeps clear of "quota", "limit exceeded" and "context length":
// clients choose their reaction to an error by such words.
var fuseWording = map[string][2]string{
	"degenerate-loop":       {"the model was repeating itself", "模型在不断重复"},
	"thinking-only-timeout": {"the model was thinking without progress", "模型长时间思考却没有进展"},
	"thinking-volume":       {"the model reasoned past the set volume", "模型的思考量超过了设定值"},
	"hard-cap":              {"the output reached the hard cap", "输出达到了硬上限"},
}

// Explain words the stop, on one line.
func (s Stop) Explain() string {
	l, cause := s.Language, s.Fuse
	if s.Rule != "" {
		cause += ": " + s.Rule
	}
	text := fmt.Sprintf(l.pick("Stopped this answer because %s (%s); %d characters were dropped.",
		"已中止这次回答：%s（%s），丢弃了 %d 个字符。"), fuseWording[s.Fuse][l], cause, s.Dropped)
	switch {
	case s.RetryFailure != "":
		text += fmt.Sprintf(l.pick(" The retry failed: %s.", "重试失败：%s。"), s.RetryFailure)
	case s.Retries > 0:
		text += fmt.Sprintf(l.pick(" Retries made, without success: %d.", "已重试 %d 次，均未成功。"), s.Retries)
	}
	return text + l.advice(s.CanSwitchOff && s.Fuse != "hard-cap")
}

// ExplainSteps words the stop of a turn whose steps repeat.
func (l Language) ExplainSteps(repeats int, canSwitchOff bool) string {
	return fmt.Sprintf(l.pick("Stopped this turn because the same steps were repeated %d times (step-loop).",
		"已中止本轮对话：同样的步骤重复了 %d 次（step-loop）。"), repeats) + l.advice(canSwitchOff)
}

func (l Language) advice(canSwitchOff bool) string {
	advice := l.pick(" Ask again, split the task or start a new conversation.", "可以重新提问、拆分任务或新开一个对话。")
	if canSwitchOff {
		advice += l.pick(` If this output was intended, make "loopproxy: off" the first or last line of your message.`,
			"如果这正是你要的输出，请把“loopproxy: off”写在消息的第一行或最后一行。")
	}
	return advice
}

// PlainStop is said when the stop cannot be worded.
const PlainStop = "Stopped this answer because the model was not making progress."
