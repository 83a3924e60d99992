package responses

import (
	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

// partKind is how the dialect spells one kind of part.
type partKind struct {
	list  string // the item's field that has such parts
	frame string // what the events that add and close one are called
	text  string // and those of its text
	name  string // its type
}

var (
	reasoningPart = &partKind{"content", "content_part", "reasoning_text", "reasoning_text"}
	summaryPart   = &partKind{"summary", "reasoning_summary_part", "reasoning_summary_text", "summary_text"}
	textPart      = &partKind{"content", "content_part", "output_text", "output_text"}

	// usualPart is by channel.
	usualPart = [2]*partKind{dialect.Reasoning: reasoningPart, dialect.Text: textPart}
)

func (k *partKind) with(text string) rawjson.Value {
	part := rawjson.Object("type", k.name, "text", text)
	if k == textPart {
		return part.Set("annotations", rawjson.Array())
	}
	return part
}

func newItem(channel dialect.Channel, status string, parts ...rawjson.Value) rawjson.Value {
	if channel == dialect.Reasoning {
		return rawjson.Object("type", "reasoning", "id", dialect.NewID("rs_"), "status", status, "content", rawjson.Array(parts...), "summary", rawjson.Array())
	}
	return rawjson.Object("type", "message", "id", dialect.NewID("msg_"), "status", status, "content", rawjson.Array(parts...), "role", "assistant")
}

// channelOf is ToolArgs for all that is neither reasoning nor a message.
func channelOf(item rawjson.Value) dialect.Channel {
	switch kind := item.Get("type"); {
	case kind.Is("reasoning"):
		return dialect.Reasoning
	case kind.Is("message"):
		return dialect.Text
	}
	return dialect.ToolArgs
}

// nameOf returns the tool of a call. One that is built in has only its type.
func nameOf(call rawjson.Value) rawjson.Value {
	if kind := call.Get("type"); !kind.Is("function_call") && !kind.Is("custom_tool_call") {
		return kind
	}
	return call.Get("name")
}

func argumentsOf(call rawjson.Value) rawjson.Value {
	for _, key := range []string{"arguments", "input", "action", "operation"} {
		if arguments := call.Get(key); arguments.IsSet() {
			return arguments
		}
	}
	return nil
}
