package chat

import (
	"bytes"
	"slices"
	"strconv"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type assembler struct {
	completion, choice, message dialect.Object
	calls, details              dialect.Object // in order
	// names has each call's tool, and named each pair of id and tool.
	names map[*dialect.Object]string
	named map[[2]string]bool
	dialect.Growth
}

func (a *assembler) Add(event *dialect.Event) error {
	if event.Kind == dialect.End || a.Repeat(event) {
		return nil
	}
	for key, value := range event.Data().Members() {
		switch string(key) {
		case "choices":
			if err := a.addChoice(value.First(), event); err != nil {
				return err
			}
		case serverToolEvent:
			return dialect.ErrUnplaced
		case "obfuscation":
		default:
			a.completion.Put(string(key), value)
		}
	}
	return nil
}

func (a *assembler) addChoice(choice rawjson.Value, event *dialect.Event) error {
	for key, value := range choice.Members() {
		switch key := string(key); {
		case key == "delta":
			if err := a.addDelta(value, event); err != nil {
				return err
			}
		case key == serverToolEvent, (key == "message" || key == "text") && value.HasContent():
			return dialect.ErrUnplaced
		case key == "logprobs" && value.IsObject():
			for channel, tokens := range value.Members() {
				a.Extend(a.choice.Child(key), string(channel), tokens)
			}
		case key == "token_ids":
			a.Extend(&a.choice, key, value)
		default:
			a.choice.Put(key, value)
		}
	}
	return nil
}

func (a *assembler) addDelta(delta rawjson.Value, event *dialect.Event) error {
	for key, value := range delta.Members() {
		switch key := string(key); key {
		case "content", "reasoning_content", "reasoning", "refusal", "annotations":
			a.Extend(&a.message, key, value)
		case "tool_calls":
			// The decoder has made a delta of each fragment, and knows whose it is.
			pieces := slices.DeleteFunc(slices.Clone(event.Deltas), func(d dialect.Delta) bool { return d.Channel != dialect.ToolArgs })
			for fragment := range value.Elements() {
				if len(pieces) == 0 {
					return dialect.ErrUnplaced
				}
				if err := a.addToCall(a.calls.Child(strconv.Itoa(pieces[0].Call)), fragment); err != nil {
					return err
				}
				pieces = pieces[1:]
			}
		case "reasoning_details":
			for detail := range value.Elements() {
				a.addFragment(a.details.Child(string(slices.Concat(detail.Get("type"), detail.Get("index"), detail.Get("id")))), detail)
			}
		default:
			// Whether a second value of an unknown field adds or replaces is not known.
			if old := a.message.Get(key); old.IsSet() && value.IsSet() && !bytes.Equal(old, value) {
				return dialect.ErrUnplaced
			}
			a.message.Put(key, value)
		}
	}
	return nil
}

// addToCall fails where a fragment can be read in two ways: a name that may be the rest of the last,
// and a whole call that may be an earlier one, said again.
func (a *assembler) addToCall(call *dialect.Object, fragment rawjson.Value) error {
	name, arguments := nameAndArguments(fragment)
	if name.HasText() {
		id, known := fragment.Get("id").Text(), a.names[call]
		if known != "" && known != name.Text() || known == "" && arguments.HasContent() && a.named[[2]string{id, name.Text()}] {
			return dialect.ErrUnplaced
		}
		if a.names == nil {
			a.names, a.named = map[*dialect.Object]string{}, map[[2]string]bool{}
		}
		a.names[call], a.named[[2]string{id, name.Text()}] = name.Text(), true
	}
	a.addFragment(call, fragment)
	return nil
}

// addFragment adds a piece of a tool call or of a reasoning detail.
func (a *assembler) addFragment(whole *dialect.Object, fragment rawjson.Value) {
	for key, value := range fragment.Members() {
		switch key := string(key); key {
		case "function", "custom":
			a.addFragment(whole.Child(key), value)
		case "arguments", "input", "text", "summary":
			a.Extend(whole, key, value)
		default:
			whole.Put(key, value)
		}
	}
}

func (a *assembler) Body() []byte {
	a.message.Set("role", rawjson.Quote("assistant"))
	a.message.Put("content", rawjson.Quote(""))
	for _, key := range []string{"reasoning_content", "reasoning"} {
		if !a.message.Get(key).IsSet() {
			a.message.Remove(key)
		}
	}
	if details := a.details.Children(); len(details) > 0 {
		a.message.Set("reasoning_details", rawjson.Array(details...))
	}
	if calls := a.calls.Children(); len(calls) > 0 {
		a.message.Set("tool_calls", rawjson.Array(calls...))
	}
	a.choice.Set("message", a.message.JSON())
	a.completion.Set("object", rawjson.Quote("chat.completion"))
	a.completion.Set("choices", rawjson.Array(a.choice.JSON()))
	return a.completion.JSON()
}

func ensureReasoning(body rawjson.Value, reasoning string) rawjson.Value {
	message := body.Get("choices").First().Get("message")
	if !message.IsObject() || message.Get("reasoning_content").HasText() || message.Get("reasoning").HasText() {
		return body
	}
	return body.Set("choices.0.message.reasoning_content", reasoning)
}
