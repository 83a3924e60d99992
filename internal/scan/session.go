package scan

import (
	"fmt"

	"github.com/tidwall/gjson"

	"loopproxy/internal/detect"
)

// DSH names a block's channel in the type of a stored block, of a single delta, and of a packed run of deltas.
var (
	channelOfBlock = map[string]detect.Channel{
		"reasoning": detect.Reasoning, "text": detect.Text, "tool-call": detect.ToolArgs,
	}
	channelOfDelta = map[string]detect.Channel{
		"reasoning-delta": detect.Reasoning, "text-delta": detect.Text, "tool-call-delta": detect.ToolArgs,
	}
	channelOfRun = map[string]detect.Channel{
		"reasoning-chunks": detect.Reasoning, "text-chunks": detect.Text, "tool-call-chunks": detect.ToolArgs,
	}
)

// A sessionLog rebuilds the model's output from the events of a DSH session.
//
// It goes by the streamed chunks, because an attempt that was interrupted, failed or cut by a plugin leaves
// no message, or only a shortened one. Formats 0 and 1 log chunks as events of their own; later ones put them
// in the "stream" of a message or of a failed attempt.
type sessionLog struct {
	out   sink
	begun bool
	// The event being read.
	data gjson.Result
	line int
	// The open attempt.
	blocks  []*passage
	byIndex map[blockKey]*passage
	bytes   int
	// streamed says that the step's message will repeat chunks that were already read.
	streamed bool
}

type blockKey struct {
	index   int64
	channel detect.Channel
}

func (l *sessionLog) event(kind string, line []byte, number int) {
	l.begun, l.line = true, number
	_, isRun := channelOfRun[kind]
	switch {
	case isRun || kind == "assistant/chunk":
		l.data = gjson.GetBytes(line, "data")
		l.chunk(kind, l.data)
	case kind == "assistant/message" || kind == "assistant/attempt":
		l.data = gjson.GetBytes(line, "data")
		l.message()
		fallthrough
	case kind == "session" || kind == "step/start" || kind == "llm/retry":
		l.endAttempt()
		l.streamed = false
	}
}

func (l *sessionLog) message() {
	for _, item := range l.data.Get("stream").Array() {
		l.chunk(item.Get("type").Str, item)
	}
	if l.streamed {
		return
	}
	for i, block := range l.data.Get("message.content").Array() {
		if channel, ok := channelOfBlock[block.Get("type").Str]; ok {
			l.add(blockKey{int64(i), channel}, block.Get("text").Str+block.Get("arguments").Str)
		}
	}
}

func (l *sessionLog) chunk(kind string, item gjson.Result) {
	if channel, ok := channelOfRun[kind]; ok {
		key, field := blockKey{item.Get("index").Int(), channel}, "texts"
		if channel == detect.ToolArgs {
			field = "args"
		}
		for _, text := range item.Get(field).Array() {
			l.add(key, text.Str)
		}
		return
	}
	chunk := item.Get("chunk")
	kind = chunk.Get("type").Str
	if channel, ok := channelOfDelta[kind]; ok {
		l.add(blockKey{chunk.Get("index").Int(), channel}, chunk.Get("text").Str+chunk.Get("argumentsDelta").Str)
	} else if kind == "finish" {
		l.endAttempt()
	}
}

func (l *sessionLog) add(key blockKey, text string) {
	if text == "" || l.bytes > maxTextBytes {
		return
	}
	if l.bytes += len(text); l.bytes > maxTextBytes {
		l.out.fault(l.line, errTooLong)
		return
	}
	block := l.byIndex[key]
	if block == nil {
		id := fmt.Appendf(nil, `"turn %d, step %d"`, l.data.Get("turn").Int(), l.data.Get("step").Int())
		block = &passage{id: id, channel: key.channel, line: l.line}
		if l.byIndex == nil {
			l.byIndex = map[blockKey]*passage{}
		}
		l.byIndex[key], l.blocks = block, append(l.blocks, block)
	}
	block.text, l.streamed = append(block.text, text...), true
}

func (l *sessionLog) endAttempt() {
	for _, block := range l.blocks {
		l.out.passage(*block)
	}
	l.blocks, l.byIndex, l.bytes = nil, nil, 0
}
