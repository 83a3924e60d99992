package dialect

import (
	"errors"
	"net/http"
	"slices"
	"sync"

	"loopproxy/internal/rawjson"
)

// history is what a dialect knows about requests.
type history interface {
	// historyKey is the field that holds the conversation.
	historyKey() string
	// describe fills in what the request's other fields say.
	describe(r *Request)
	summarize(item rawjson.Value, s *summarizer)
	userMessage(text rawjson.Value) rawjson.Value
	// withoutReasoning returns nil if nothing of the item is left.
	withoutReasoning(item rawjson.Value) rawjson.Value

	askForStream(f *fields)
	lowerEffort(f *fields)
	stopThinking(f *fields)
}

// What is read of a request. A full context holds far less, and the index of
// tiny values is many times their size.
const (
	maxFields = 1_000
	maxItems  = 50_000
	maxParts  = 1_000 // of one item; later ones are left as they are
)

// ErrNotJSON reports a body that is not a JSON object within the limits.
var ErrNotJSON = errors.New("the request is not a JSON object")

// Request is a model call, read in place.
type Request struct {
	Dialect Dialect
	Items   []Item
	Model   string
	// MaxTokens is 0 if the request sets no cap.
	MaxTokens int
	Stream    bool
	Thinking  bool
	// SeveralChoices is set if more than one answer is asked for.
	SeveralChoices bool
	// WantsData is set if a program will take the text for a result: JSON, a
	// summary that replaces history, a title or a completion.
	WantsData bool
	// Prefilled is set if the last message is the start of the answer.
	Prefilled bool
	// Unassemblable is set if a stream would lack something that the body has.
	Unassemblable bool

	body    rawjson.Value
	members []field
}

type field struct {
	key   string
	span  rawjson.Span // from the key to the end of the value
	value rawjson.Value
}

// Parse reads a request. The body must not change while the request is in use.
func (p *Parser) Parse(dialect Dialect, header http.Header, body []byte) (*Request, error) {
	r := &Request{Dialect: dialect, body: body}
	object := rawjson.Trim(body)
	wellFormed := object.IsObject() && object.Walk(func(key, value rawjson.Value) bool {
		name := key.Text()
		isHistory := name == dialect.historyKey()
		// Parsers disagree on which of two equal keys counts.
		if isHistory && r.get(name) != nil || len(r.members) == maxFields {
			return false
		}
		r.members = append(r.members, field{name, rawjson.Span{Start: r.body.SpanOf(key).Start, End: r.body.SpanOf(value).End}, value})
		if isHistory && value.IsArray() {
			return p.readItems(r, value)
		}
		return key.Valid() && value.Valid()
	})
	if !wellFormed {
		return nil, ErrNotJSON
	}
	if prompt := r.get(dialect.historyKey()); prompt.IsString() {
		r.Items = []Item{{Raw: prompt, Summary: summarizePrompt(prompt)}}
	}
	r.Model, r.Stream = r.get("model").Text(), r.get("stream").IsTrue()
	dialect.describe(r)
	r.WantsData = r.WantsData || r.Prefilled || r.asksForTitle() || r.asksForCompaction(header)
	return r, nil
}

func (r *Request) get(key string, path ...string) rawjson.Value {
	for _, member := range slices.Backward(r.members) {
		if member.key == key {
			return member.value.Get(path...)
		}
	}
	return nil
}

var userTexts = sync.Pool{New: func() any { return new([]byte) }}

func (r *Request) asksForCompaction(header http.Header) bool {
	const promptBytes = 16 << 10
	text := userTexts.Get().(*[]byte)
	defer userTexts.Put(text)
	for _, item := range slices.Backward(r.Items) {
		if item.Role != User {
			continue
		}
		for _, part := range item.Parts {
			if *text = item.Raw.At(part.Span).AppendEnds((*text)[:0], promptBytes); isCompaction(header, *text) {
				return true
			}
		}
		break
	}
	return isCompaction(header, nil)
}

// IndexBytes estimates the memory that the request takes beside its body.
func (r *Request) IndexBytes() int { return len(r.Items) * summaryBytes }

// asksForTitle recognises opencode's title request, which has no token cap.
func (r *Request) asksForTitle() bool {
	prompt := r.get("system")
	if prompt == nil && len(r.Items) > 0 && r.Items[0].Role == System {
		prompt = r.Items[0].Raw.Get("content")
	}
	if prompt.IsArray() {
		prompt = prompt.First().Get("text")
	}
	const opening = "You are a title generator."
	return len(prompt.Inner()) >= len(opening) && string(prompt.Inner()[:len(opening)]) == opening
}

// PromptTokens estimates the size of the history as the model reads it.
func (r *Request) PromptTokens() int {
	// Without tools, earlier reasoning is not put into the prompt.
	keepsReasoning := r.Thinking && r.get("tools").First() != nil
	tokens := 0
	for _, item := range r.Items {
		if tokens += item.tokens; keepsReasoning {
			tokens += item.reasoningTokens
		}
	}
	return tokens
}

// EndsWithUser reports whether the last word, system messages apart, is the user's.
func (r *Request) EndsWithUser() bool {
	for _, item := range slices.Backward(r.Items) {
		if item.Role != System {
			return item.Role == User
		}
	}
	return false
}

// Reply is one message of the assistant: in Responses, a run of items.
type Reply struct {
	First, End int // its items
	HasCall    bool
}

// Replies returns the assistant's messages in order.
func (r *Request) Replies() []Reply {
	var replies []Reply
	for i, item := range r.Items {
		if item.Role != Assistant {
			continue
		}
		if n := len(replies); n == 0 || replies[n-1].End != i {
			replies = append(replies, Reply{First: i})
		}
		last := &replies[len(replies)-1]
		last.End, last.HasCall = i+1, last.HasCall || item.Calls != 0
	}
	return replies
}

// LogBytes is the size of the session log that DSH sends along. It never
// reaches the model, and a retry does not need it.
func (r *Request) LogBytes() int { return len(r.get(sessionLogKey)) }

const sessionLogKey = "dsh_session_log"

func isStructured(format rawjson.Value) bool {
	return format.IsObject() && !format.Get("type").Is("text")
}

// thinks reads DeepSeek's two switches; the explicit one wins.
func thinks(toggle, effort rawjson.Value) bool {
	if toggle.IsString() {
		return !toggle.Is("disabled")
	}
	return !effort.Is("none")
}
