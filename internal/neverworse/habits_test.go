package neverworse

import (
	"bytes"
	"regexp"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"loopproxy/internal/mock"
)

// habit is an oddity that a real host or gateway has shown, on top of its style.
type habit string

const (
	compresses    habit = "compresses"
	reusesIDs     habit = "gives every response the same ids"
	finishesEarly habit = "names a finish reason after each chunk"
	emptyFinish   habit = "sends an empty finish reason for none"
	oneIndex      habit = "gives every call index 0"
	interleaves   habit = "begins a call before the last has ended"
	alternates    habit = "alternates reasoning and text"
	coversDeath   habit = "ends a dead stream with [DONE]"
	snapshots     habit = "has all the text so far in each delta"
	dropsNames    habit = "loses the names of calls in a stream"
)

var habits = []habit{"", "", "", "", compresses, reusesIDs, reusesIDs, finishesEarly, emptyFinish, oneIndex, interleaves, alternates, coversDeath, snapshots, dropsNames}

func (h habit) suits(s *scenario) bool {
	switch h {
	case compresses:
		return s.seed%4 == 0 // it is slow
	case reusesIDs:
		return true
	case finishesEarly:
		if s.host == mock.Ollama { // with no opening chunk, one delta and a finish are a whole answer
			return false
		}
	case dropsNames:
		return s.dialect == mock.Chat && !s.stream
	}
	return s.dialect == mock.Chat && s.host != mock.Gateway && s.host != mock.LlamaCpp
}

// spoilsStreams reports whether a stream says something else than the body would. The model then only answers.
func (h habit) spoilsStreams() bool { return h == snapshots || h == dropsNames }

var callIndex = regexp.MustCompile(`"tool_calls":\[\{"index":\d+`)

// edit returns a function that turns each event of a stream into those that the host sends for it.
func (h habit) edit() func(event []byte) []byte {
	replace := func(old, with string) func([]byte) []byte {
		return func(event []byte) []byte { return bytes.ReplaceAll(event, []byte(old), []byte(with)) }
	}
	switch h {
	case emptyFinish:
		return replace(`"finish_reason":null`, `"finish_reason":""`)
	case dropsNames:
		return replace(`"name":"shell"`, `"name":""`)
	case oneIndex:
		return func(event []byte) []byte { return callIndex.ReplaceAll(event, []byte(`"tool_calls":[{"index":0`)) }
	case finishesEarly:
		return finishEarly
	case interleaves:
		return interleave()
	case snapshots:
		return accumulate()
	}
	return bytes.Clone
}

func finishEarly(event []byte) []byte {
	if !bytes.Contains(event, []byte(`"finish_reason":null`)) {
		return bytes.Clone(event)
	}
	return []byte(string(event) + `data: {"id":` + gjson.GetBytes(event[len("data: "):], "id").Raw + `,"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\n")
}

// interleave keeps the end of a call back until the next call has had two events.
func interleave() func([]byte) []byte {
	var late []byte
	var overtaken int
	return func(event []byte) []byte {
		isCall := callIndex.Match(event)
		isEnd := isCall && bytes.HasSuffix([]byte(gjson.GetBytes(event[len("data: "):], "choices.0.delta.tool_calls.0.function.arguments").Str), []byte("}"))
		var out []byte
		if overtaken++; !isCall || isEnd || overtaken > 2 {
			out, late = late, nil
		}
		if isEnd {
			late, overtaken = bytes.Clone(event), 0
			return out
		}
		return append(out, event...)
	}
}

func accumulate() func([]byte) []byte {
	const path = "choices.0.delta.content"
	var text string
	return func(event []byte) []byte {
		data := string(bytes.TrimSpace(bytes.TrimPrefix(event, []byte("data: "))))
		more := gjson.Get(data, path).Str
		if more == "" {
			return bytes.Clone(event)
		}
		text += more
		data, _ = sjson.Set(data, path, text) // fails only for a malformed path
		return []byte("data: " + data + "\n\n")
	}
}
