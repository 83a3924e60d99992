package dialect

import (
	"bytes"
	"slices"
	"strconv"

	"loopproxy/internal/rawjson"
)

func (chat) NewAssembler() Assembler { return &chatAssembler{latestCalls: map[int]*object{}} }

type chatAssembler struct {
	completion, choice, message object
	calls, details              object          // in order
	latestCalls                 map[int]*object // by index
	growth
}

func (a *chatAssembler) Add(event *Event) error {
	if event.ends() || a.repeat(event) {
		return nil
	}
	for key, value := range event.Data().Members() {
		switch string(key) {
		case "choices":
			if err := a.addChoice(value.First()); err != nil {
				return err
			}
		case "obfuscation":
		default:
			a.completion.put(key, value)
		}
	}
	return nil
}

func (a *chatAssembler) addChoice(choice rawjson.Value) error {
	for key, value := range choice.Members() {
		switch {
		case string(key) == "delta":
			if err := a.addDelta(value); err != nil {
				return err
			}
		case string(key) == "logprobs" && value.IsObject():
			for channel, tokens := range value.Members() {
				a.extend(a.choice.child(key), channel, tokens)
			}
		case string(key) == "token_ids":
			a.extend(&a.choice, key, value)
		default:
			a.choice.put(key, value)
		}
	}
	return nil
}

func (a *chatAssembler) addDelta(delta rawjson.Value) error {
	for key, value := range delta.Members() {
		switch string(key) {
		case "content", "reasoning_content", "reasoning", "refusal", "annotations":
			a.extend(&a.message, key, value)
		case "tool_calls":
			for call := range value.Elements() {
				a.addFragment(a.callFor(call), call)
			}
		case "reasoning_details":
			for detail := range value.Elements() {
				a.addFragment(a.details.child(slices.Concat(detail.Get("type"), detail.Get("index"), detail.Get("id"))), detail)
			}
		default:
			// Whether a second value of an unknown field adds or replaces is not known.
			if old := a.message.get(string(key)); old.IsSet() && value.IsSet() && !bytes.Equal(old, value) {
				return errUnplaced
			}
			a.message.put(key, value)
		}
	}
	return nil
}

// callFor returns the call that a fragment belongs to. Some hosts give every call
// the same index, or none, so a new id begins a new call.
func (a *chatAssembler) callFor(fragment rawjson.Value) *object {
	index, id := fragment.Get("index").Int(), fragment.Get("id")
	call := a.latestCalls[index]
	if call == nil || id.HasText() && call.get("id").HasText() && !bytes.Equal(id, call.get("id")) {
		call = a.calls.child(strconv.AppendInt(nil, int64(len(a.calls.members)), 10))
		a.latestCalls[index] = call
	}
	return call
}

// addFragment adds a piece of a tool call or of a reasoning detail.
func (a *chatAssembler) addFragment(whole *object, fragment rawjson.Value) {
	for key, value := range fragment.Members() {
		switch string(key) {
		case "function", "custom":
			a.addFragment(whole.child(key), value)
		case "arguments", "input", "text", "summary":
			a.extend(whole, key, value)
		default:
			whole.put(key, value)
		}
	}
}

func (a *chatAssembler) Body(reasoning string) []byte {
	a.message.set("role", rawjson.Quote("assistant"))
	a.message.put([]byte("content"), rawjson.Quote(""))
	for _, key := range []string{"reasoning_content", "reasoning"} {
		if a.message.get(key).HasText() {
			reasoning = ""
		} else if !a.message.get(key).IsSet() {
			a.message.remove(key)
		}
	}
	if reasoning != "" {
		a.message.set("reasoning_content", rawjson.Quote(reasoning))
	}
	if details := a.details.children(); len(details) > 0 {
		a.message.set("reasoning_details", rawjson.Array(details...))
	}
	if calls := a.calls.children(); len(calls) > 0 {
		a.message.set("tool_calls", rawjson.Array(calls...))
	}
	a.choice.set("message", a.message.json())
	a.completion.set("object", rawjson.Quote("chat.completion"))
	a.completion.set("choices", rawjson.Array(a.choice.json()))
	return a.completion.json()
}
