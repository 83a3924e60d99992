package chat

import (
	"bytes"
	"strings"

	"loopproxy/internal/dialect"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// thinkTags finds reasoning in content that opens with a think tag, as hosts
// without a reasoning parser send it. A tag may span deltas.
type thinkTags struct {
	phase   thinkPhase
	matched int // bytes of the awaited tag seen so far
	carry   []byte
}

type thinkPhase uint8

const (
	beforeContent thinkPhase = iota
	inThinkTags
	inPlainText
)

func (t *thinkTags) relabel(event *dialect.Event) {
	if t.phase == inPlainText {
		return
	}
	if t.phase == beforeContent && t.carry == nil && hasReasoningApart(event) {
		t.phase = inPlainText
		return
	}
	for i, delta := range event.Deltas {
		if delta.Channel != dialect.Text || t.phase == beforeContent && !t.decide(event, i) {
			continue
		}
		if t.phase == inThinkTags {
			t.splitAtClose(event, i)
		}
		return
	}
}

// hasReasoningApart reports whether a field has reasoning that is no copy of the content. A tag is then part of the answer.
func hasReasoningApart(event *dialect.Event) bool {
	return !strings.Contains(event.TextOf(dialect.Text), strings.TrimSpace(event.TextOf(dialect.Reasoning)))
}

// decide reports whether the content so far shows if it opens with a tag.
func (t *thinkTags) decide(event *dialect.Event, i int) bool {
	delta := &event.Deltas[i]
	if len(t.carry) > 0 {
		delta.Text, event.Edited = append(t.carry, delta.Text...), true
		t.carry = nil
	}
	lead := bytes.TrimLeft(delta.Text, " \r\n")
	switch {
	case len(lead) == 0:
		return false
	case bytes.HasPrefix(lead, []byte(thinkOpen)):
		t.phase = inThinkTags
	case bytes.HasPrefix([]byte(thinkOpen), lead) && event.Kind == dialect.Content:
		t.carry, delta.Text, event.Edited = bytes.Clone(delta.Text), nil, true
		return false
	default:
		t.phase = inPlainText
	}
	return true
}

func (t *thinkTags) splitAtClose(event *dialect.Event, i int) {
	delta := &event.Deltas[i]
	delta.Channel, delta.Inline = dialect.Reasoning, true
	if i > 0 {
		event.Deltas[0].Text = nil // this host also copies the reasoning into a field
	}
	for at, c := range delta.Text {
		if c != thinkClose[t.matched] {
			t.matched = 0
		}
		if c == thinkClose[t.matched] {
			t.matched++
		}
		if t.matched == len(thinkClose) {
			answer := delta.Text[at+1:]
			delta.Text, delta.EndsInline, t.phase = delta.Text[:at+1], true, inPlainText
			if len(answer) > 0 {
				event.Deltas = append(event.Deltas, dialect.Delta{Text: answer, Channel: dialect.Text})
			}
			return
		}
	}
}
