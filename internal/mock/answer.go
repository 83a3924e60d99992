package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// created is the time on every response. It is fixed so that bodies can be compared.
const created = 1798761600

type kind uint8

const (
	reasoning kind = iota
	text
	call
	opaque
)

// block is a stretch of one channel, or one tool call.
type block struct {
	kind    kind
	index   int
	content strings.Builder
	// logprobs has an entry for each delta, if the request asked for them.
	logprobs []string

	name, callID string
	callIndex    int
	custom       bool

	object string // of an opaque block
}

// answer is what the model has generated so far, in no dialect's words.
type answer struct {
	request      Request
	id           string
	blocks       []*block
	calls, chars int
	finishReason string
	withLogprobs bool

	counted, scripted Usage
}

func newAnswer(request Request, reply Reply) answer {
	return answer{
		request:      request,
		id:           cmp.Or(reply.ID, fmt.Sprintf("%08x-5eed-4000-8000-00000000cafe", request.N)),
		finishReason: reply.Finish,
		withLogprobs: request.wantsLogprobs(),
		counted:      Usage{Input: 1 + len(request.history().Raw)/4},
		scripted:     reply.Usage,
	}
}

func (a *answer) add(b *block) {
	b.index = len(a.blocks)
	a.blocks = append(a.blocks, b)
	if b.kind == call {
		b.callIndex = a.calls
		b.callID = fmt.Sprintf("call_%02d_%s", a.calls, strings.ReplaceAll(a.id, "-", ""))
		a.calls++
	}
}

func (a *answer) extend(b *block, s string) {
	b.content.WriteString(s)
	a.chars += utf8.RuneCountInString(s)
	a.counted.Output++
	if b.kind == reasoning {
		a.counted.Reasoning++
	}
	if a.withLogprobs {
		b.logprobs = append(b.logprobs, logprob(s))
	}
}

func (a *answer) usage() Usage { return cmp.Or(a.scripted, a.counted) }

// reason is the finish reason in Chat's words.
func (a *answer) reason() string {
	if a.calls > 0 {
		return cmp.Or(a.finishReason, "tool_calls")
	}
	return cmp.Or(a.finishReason, "stop")
}

func logprob(token string) string {
	octets := strings.ReplaceAll(fmt.Sprintf("%d", []byte(token)), " ", ",")
	return fmt.Sprintf(`{"token":%s,"logprob":-0.%d5,"bytes":%s,"top_logprobs":[]}`, quote(token), token[0], octets)
}

// lastLogprob is the array that goes with the block's latest delta.
func (b *block) lastLogprob() string { return array(b.logprobs[max(0, len(b.logprobs)-1):]) }

func array(elements []string) string { return "[" + strings.Join(elements, ",") + "]" }

// quote writes a JSON string as DeepSeek does, with no escapes for HTML.
func quote(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // every string can be encoded
	return strings.TrimSuffix(out.String(), "\n")
}
