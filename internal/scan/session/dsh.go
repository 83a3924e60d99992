package session

import (
	"fmt"

	"github.com/tidwall/gjson"

	"loopproxy/internal/detect"
)

const latestDSHFormat = 4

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

// dshLog rebuilds the model's output from the events of a DSH session.
//
// It goes by the streamed chunks, because an attempt that was interrupted, failed or cut by a plugin leaves
// no message, or only a shortened one. Formats 0 and 1 log chunks as events of their own; later ones put them
// in the "stream" of a message or of a failed attempt.
type dshLog struct {
	*recorder
	// The event being read.
	data gjson.Result
	line int

	// places has the passages of the attempt that awaits its message. It is nil if none does.
	places map[blockKey]int
	bytes  int
	// ended is set once that attempt's stream has finished.
	ended bool
}

type blockKey struct {
	index   int64
	channel detect.Channel
}

func (l *dshLog) read(kind string, record gjson.Result, line int) bool {
	l.data, l.line = record.Get("data"), line
	_, isRun := channelOfRun[kind]
	switch {
	case isRun || kind == "assistant/chunk":
		l.chunk(kind, l.data)
	case kind == "assistant/message" || kind == "assistant/attempt":
		for _, item := range l.data.Get("stream").Array() {
			l.chunk(item.Get("type").Str, item)
		}
		if kind == "assistant/message" {
			l.accept(l.data.Get("message"))
		}
		l.places = nil
	case kind == "session" || kind == "step/start" || kind == "llm/retry":
		if version := record.Get("version"); kind == "session" && version.Int() > latestDSHFormat {
			l.out.Unknown("DSH's session format " + version.String())
		}
		l.places = nil
	case kind == "user/message":
		l.message(textOf(l.data.Get("content")))
		l.places = nil
	case kind == "tool/result":
		if op := record.Get("surfaceOp"); !op.Exists() || op.Str == "append" { // others rewrite an old result
			l.toolResult(l.data.Get("message"))
		}
	default:
		return false
	}
	return true
}

func (l *dshLog) toolResult(message gjson.Result) {
	if block := message.Get("content.0"); block.Get("type").Str == "tool-result" { // as in format 0
		message = block
	}
	l.result(message.Get("toolCallId").Str, message.Get("content"))
}

func (l *dshLog) beginAttempt() {
	label := fmt.Sprintf("turn %d, step %d", l.data.Get("turn").Int(), l.data.Get("step").Int())
	l.begin(&Step{Label: label, Line: l.line, Abandoned: true})
	l.places, l.bytes, l.ended = map[blockKey]int{}, 0, false
}

// accept takes the message in which an attempt entered the history.
func (l *dshLog) accept(message gjson.Result) {
	if l.places == nil {
		l.beginAttempt()
	}
	step, usage := l.step, l.data.Get("usage")
	step.Abandoned, step.Key = false, message.Get("id").Str
	step.Tokens = Tokens{sum(usage, "inputTokens", "cacheReadTokens", "cacheWriteTokens"), sum(usage, "outputTokens")}
	streamed := len(step.Passages) > 0
	for _, block := range message.Get("content").Array() {
		channel, known := channelOfBlock[block.Get("type").Str]
		switch {
		case !known:
			l.strangeBlock(DSH, block)
			continue
		case !streamed:
			step.add(channel, l.line, block.Get("text").Str+block.Get("arguments").Str)
		}
		if channel == detect.ToolArgs {
			step.Calls = append(step.Calls, Call{block.Get("id").Str, block.Get("name").Str, block.Get("arguments").String()})
		}
	}
}

func (l *dshLog) chunk(kind string, item gjson.Result) {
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
	} else if kind == "finish" && l.places != nil && !l.ended {
		l.ended, l.step.Finished = true, chunk.Get("reason.kind").Str == "stop"
	}
}

func (l *dshLog) add(key blockKey, text string) {
	if text == "" {
		return
	}
	if l.places == nil || l.ended {
		l.beginAttempt()
	}
	if l.bytes > MaxResponseBytes {
		return
	}
	if l.bytes += len(text); l.bytes > MaxResponseBytes {
		l.out.TooLong(l.line)
		return
	}
	if at, ok := l.places[key]; ok {
		l.step.Passages[at].Text = append(l.step.Passages[at].Text, text...)
		return
	}
	l.places[key] = len(l.step.Passages)
	l.step.add(key.channel, l.line, text)
}
