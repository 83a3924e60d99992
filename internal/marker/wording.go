package marker

import (
	"fmt"
	"unicode"

	"loopproxy/internal/receipt"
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
	receipt.FuseLoop:       {"the model was repeating itself", "模型在不断重复"},
	receipt.FuseTimeout:    {"the model was thinking without progress", "模型长时间思考却没有进展"},
	receipt.FuseVolume:     {"the model reasoned past the set volume", "模型的思考量超过了设定值"},
	receipt.FuseHardCap:    {"the output reached the hard cap", "输出达到了硬上限"},
	receipt.FuseEmpty:      {"the model gave no answer", "模型没有给出回答"},
	receipt.FuseLeakedCall: {"the model garbled a tool call", "模型的工具调用格式有误"},
	receipt.FuseStall:      {"the model stopped responding", "模型停止了响应"},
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
	return text + l.Advice(s.CanSwitchOff && s.Fuse != receipt.FuseHardCap)
}

// Advice follows the reason for a stop.
func (l Language) Advice(canSwitchOff bool) string {
	advice := l.pick(" Ask again, split the task or start a new conversation.", "可以重新提问、拆分任务或新开一个对话。")
	if canSwitchOff {
		advice += l.pick(` If this output was intended, make "loopproxy: off" the first or last line of your message.`,
			"如果这正是你要的输出，请把“loopproxy: off”写在消息的第一行或最后一行。")
	}
	return advice
}

// PlainStop is said when the stop cannot be worded.
const PlainStop = "Stopped this answer because the model was not making progress."
