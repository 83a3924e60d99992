package dialect

import (
	"bytes"
	"slices"
)

// Reply is one message of the assistant: in Responses, a run of items.
type Reply struct {
	First, End int // its items
	HasCall    bool
}

// Replies returns the assistant's messages in order.
func (r *Request) Replies() []Reply {
	replies := make([]Reply, 0, len(r.Items)/2)
	for i, item := range r.Items {
		if item.Role != Assistant {
			continue
		}
		if n := len(replies); n == 0 || replies[n-1].End != i {
			replies = append(replies, Reply{First: i})
		}
		last := &replies[len(replies)-1]
		last.End, last.HasCall = i+1, last.HasCall || len(item.Calls) > 0
	}
	return replies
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

// EndsMidAnswer reports whether the last item is the assistant's and asks for no tool.
func (r *Request) EndsMidAnswer() bool {
	n := len(r.Items)
	return n > 0 && r.Items[n-1].Role == Assistant && len(r.Items[n-1].Calls) == 0
}

// UserTexts returns the texts of the latest user messages ahead of an item, latest first. Of each
// it takes about endBytes at either end, since a question stands before or after whatever was pasted.
func (r *Request) UserTexts(before, messages, endBytes int) [][]byte {
	const maxTexts = 32
	var texts [][]byte
	for _, item := range slices.Backward(r.Items[:before]) {
		if item.Role != User {
			continue
		}
		for _, part := range slices.Backward(item.Parts) {
			if texts = append(texts, item.Raw.At(part.Span).AppendEnds(nil, endBytes)); len(texts) == maxTexts {
				return texts
			}
		}
		if messages--; messages == 0 {
			break
		}
	}
	return texts
}

// Prompt returns what the user had asked for when an item was written, for the detector.
// Agents add messages of their own, so the last one alone would often miss it.
func (r *Request) Prompt(before, maxBytes int) []byte {
	const messages = 8
	texts := r.UserTexts(before, messages, maxBytes/2)
	slices.Reverse(texts)
	for size, i := 0, len(texts)-1; i > 0; i-- {
		if size += len(texts[i]); size >= maxBytes {
			texts = texts[i:]
			break
		}
	}
	return bytes.Join(texts, []byte("\n\n"))
}

// endBytes at each end of a text are enough to know what kind of prompt it is.
const endBytes = 512

// SystemText returns the ends of each block of the system prompt, one to a line.
func (r *Request) SystemText() []byte {
	prompt := r.Get("system")
	if prompt == nil {
		prompt = r.Get("instructions")
	}
	if prompt == nil && len(r.Items) > 0 && r.Items[0].Role == System {
		prompt = r.Items[0].Raw.Get("content")
	}
	text := prompt.AppendEnds(nil, endBytes)
	for block := range prompt.Elements() {
		text = append(block.Get("text").AppendEnds(text, endBytes), '\n')
	}
	return text
}

// LastUserText returns the ends of each text of the last message, one to a line, if that is the user's.
func (r *Request) LastUserText() []byte {
	if !r.EndsWithUser() {
		return nil
	}
	return bytes.Join(r.UserTexts(len(r.Items), 1, endBytes), []byte("\n"))
}

// PromptTokens estimates the size of the history as the model reads it.
func (r *Request) PromptTokens() int {
	// Without tools, earlier reasoning is not put into the prompt.
	keepsReasoning := !r.ThinkingOff && r.HasTools
	tokens := 0
	for _, item := range r.Items {
		if tokens += item.tokens; keepsReasoning {
			tokens += item.reasoningTokens
		}
	}
	return tokens
}
