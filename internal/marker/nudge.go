package marker

import (
	"fmt"
	"strings"

	"loopproxy/internal/receipt"
)

// Nudge is the user message that a retry appends.
type Nudge struct {
	Language Language
	// Cause is a fuse, and Retry counts from 1.
	Cause string
	Retry int
	// Continuing is set if the client has the start of the answer, and Data if the answer is a program's input.
	Continuing, Data bool
	// Links are those of the user's own last message. A host fetches none but those of the last.
	Links []string
}

// Text words the nudge. Each retry's differs from the last, since gateways cache.
func (n Nudge) Text() string {
	l, text := n.Language, n.request()
	if n.Continuing {
		text += l.pick(" The user has already seen the text above: go on from where it ends, without repeating it.",
			"上面的文字用户已经看到了：请从它结束的地方接着写，不要重复。")
	}
	if n.Retry > 1 {
		text += fmt.Sprintf(l.pick(" This is attempt %d, so keep it short and direct.", "这已经是第 %d 次尝试，请简短、直接。"), n.Retry+1)
	}
	if len(n.Links) > 0 {
		text += l.pick("\nThe links that were given: ", "\n之前给出的链接：") + strings.Join(n.Links, " ")
	}
	return text
}

func (n Nudge) request() string {
	switch l := n.Language; {
	case n.Data:
		return l.pick("Now give the requested output, complete and in the requested format, and nothing else.",
			"现在请按要求的格式给出完整的结果，不要输出其他内容。")
	case n.Cause == receipt.FuseEmpty:
		return l.pick("Your last turn ended with no answer and no tool call. If work remains, make the next call. Otherwise give your answer, "+
			"unless you were asked to stay silent.",
			"你上一次既没有给出回答，也没有调用工具。如果还有事要做，请调用工具；否则请给出回答，除非你被要求保持沉默。")
	case n.Cause == receipt.FuseLeakedCall:
		return l.pick("Your last tool call was malformed and did not run. Make it again, as a proper tool call.",
			"你上一次的工具调用格式有误，没有执行。请重新正确地调用一次。")
	case n.Cause == receipt.FuseStall:
		return l.pick("Your last attempt was interrupted by a network fault.", "你上一次的输出因网络故障而中断。")
	default:
		return l.pick("Your last attempt stopped making progress and was interrupted. Do not go over it again. "+
			"Reply with exactly one of these: one tool call, or your final answer.",
			"你上一次的输出没有进展，已被中断。不要再重复之前的内容。现在只做其中一件事：调用一次工具，或给出最终答案。")
	}
}
