package dialect

import (
	"slices"
	"strings"

	"loopproxy/internal/rawjson"
)

// History is what a dialect knows about requests.
type History interface {
	// Key is the field that holds the conversation.
	Key() string
	// Describe fills in the Traits that each dialect spells in its own way.
	Describe(r *Request)
	Summarize(item rawjson.Value, s *Summarizer)
	UserMessage(text rawjson.Value) rawjson.Value
	// AssistantMessage returns the healthy part of an attempt as items, in the spelling of its host.
	AssistantMessage(reasoning, text string, facts Facts) []rawjson.Value
	// WithoutReasoning returns nil if nothing of the item is left.
	WithoutReasoning(item rawjson.Value) rawjson.Value
	// DropParts returns the edits that take parts out of an assistant's item, and what is then left of it.
	DropParts(item rawjson.Value, parts []rawjson.Span) ([]rawjson.Edit, Remains)
	// Signing says what a host that verifies signatures allows to be done to an item's reasoning.
	Signing(item rawjson.Value) Signing

	AskForStream(p *Patch)
	SetEffort(p *Patch, effort string)
	// StopThinking turns the dialect's own switch, and clears what contradicts one that is off.
	StopThinking(p *Patch)
}

// Request is a model call, read in place.
type Request struct {
	Dialect *Dialect
	Items   []Item
	Traits

	body    rawjson.Value
	members []field
}

// DefaultMaxTokens is DeepSeek's cap on a thinking answer where the request sets none.
const DefaultMaxTokens = 64 << 10

// Traits are what a request asks for. They hold none of its memory.
type Traits struct {
	Model string
	// MaxTokens is 0 if the request sets no cap.
	MaxTokens int
	Effort    string
	// ThinkingOff is set if the client has switched thinking off, and HasSwitch if it sent a switch at all.
	ThinkingOff, HasSwitch bool
	// Penalties are the client's own against repetition, by their field.
	Penalties map[string]float64

	Stream bool
	// SeveralChoices is set if more than one answer is asked for.
	SeveralChoices bool
	// WantsData is set if a program will take the answer for a result, so that no word of ours may enter it.
	WantsData bool
	// Prefilled is set if the last message is the start of the answer.
	Prefilled bool
	// Unassemblable is set if a stream would not give what the body has.
	Unassemblable bool
	// HasStops is set if a stop sequence may end the answer before it begins.
	HasStops bool
	HasTools bool
	// HasServerTools is set if the host itself may search or fetch.
	HasServerTools bool
	// Stored is set if the request counts on the host to keep responses, and Unstored if it tells it not to.
	Stored, Unstored bool
}

type field struct {
	key   string
	span  rawjson.Span // from the key to the end of the value
	value rawjson.Value
}

// constraints are the fields by which hosts bind the text to a grammar or a start.
var constraints = []string{"guided_json", "guided_regex", "guided_choice", "guided_grammar", "structural_tag",
	"structured_outputs", "grammar", "json_schema", "regex", "ebnf", "format", "prefix",
	"guided_decoding", "grammar_string", "regex_pattern", "response_schema"}

// envelopes are the fields in which hosts and gateways take more of those.
var envelopes = []string{"nvext", "extra_body"}

func constrains(key string, value rawjson.Value) bool {
	if slices.Contains(envelopes, key) {
		return slices.ContainsFunc(constraints, func(inner string) bool { return value.Get(inner).HasContent() })
	}
	return slices.Contains(constraints, key) && value.HasContent()
}

func (r *Request) describe() {
	r.Model, r.Stream, r.Unstored = r.Get("model").Text(), r.Get("stream").IsTrue(), string(r.Get("store")) == "false"
	r.Stored = r.Get("store").IsTrue() || r.Get("previous_response_id").HasText()
	r.HasStops = r.Get("stop").HasContent() || r.Get("stop_sequences").HasContent()
	for tool := range r.Get("tools").Elements() {
		kind := tool.Get("type")
		r.HasTools = true
		r.HasServerTools = r.HasServerTools || kind != nil && !kind.Is("function") && !kind.Is("custom")
	}
	r.Penalties = map[string]float64{}
	for _, m := range r.members {
		if strings.HasSuffix(m.key, "_penalty") {
			r.Penalties[m.key] = m.value.Float()
		}
		r.WantsData = r.WantsData || constrains(m.key, m.value)
		r.HasServerTools = r.HasServerTools || strings.HasPrefix(m.key, "deepseek_") || m.key == "web_search_options"
	}
	r.Dialect.History.Describe(r)
	// Log probabilities and token ids describe the model's text token by token, and no other.
	logprobs := r.Get("logprobs").IsTrue() || r.Get("logprobs").Int() > 0 || r.Get("top_logprobs").Int() > 0 || r.Get("return_token_ids").IsTrue()
	r.WantsData = r.WantsData || r.Prefilled || r.SeveralChoices || logprobs || demandsCall(r.Get("tool_choice"))
	// A safety check withdraws text from a body, and cannot from a stream.
	r.Unassemblable = r.Unassemblable || logprobs || r.HasServerTools || r.Get("safety_check").IsSet()
	// Lenient hosts take "true" or 1 for a wish to stream.
	r.Unassemblable = r.Unassemblable || r.Get("stream").IsSet() && !r.Stream && string(r.Get("stream")) != "false"
}

func demandsCall(choice rawjson.Value) bool {
	if choice.IsObject() {
		choice = choice.Get("type")
	}
	return choice.HasText() && !choice.Is("auto") && !choice.Is("none") && !choice.Is("allowed_tools")
}

// IsStructured reports whether a format asks for anything but prose.
func IsStructured(format rawjson.Value) bool {
	return (format.IsObject() || format.IsString()) && format.HasContent() && !format.Is("text") && !format.Get("type").Is("text")
}

// Get returns the value of a field, or that under a path of keys in it.
func (r *Request) Get(key string, path ...string) rawjson.Value {
	for _, member := range slices.Backward(r.members) {
		if member.key == key {
			return member.value.Get(path...)
		}
	}
	return nil
}

// IsModelCall tells a call from a request to another API whose path ends in the same way.
func (r *Request) IsModelCall() bool {
	return (r.Dialect.ModelOptional || r.Get("model").IsSet()) && (r.Items != nil || r.Get("previous_response_id").IsSet())
}

// sessionLogKey holds the log that DSH sends along. It never reaches the model, and a retry does not need it.
const sessionLogKey = "dsh_session_log"
