package main

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"loopproxy/live/rig"
)

// completion is what one Chat stream held.
type completion struct {
	Status                  int
	Reasoning, Text, Finish string
	// Tokens is from the usage. A stream that was cut has none, and counts one for each delta.
	Tokens int
}

func readCompletion(status int, stream []byte) completion {
	c := completion{Status: status}
	var reasoning, text strings.Builder
	for event, err := range sse.Read(bytes.NewReader(stream), nil) {
		if err != nil {
			break // a cut can fall inside an event
		}
		chunk := gjson.Parse(event.Data)
		delta := chunk.Get("choices.0.delta")
		said, thought := delta.Get("content").Str, delta.Get("reasoning_content").Str+delta.Get("reasoning").Str
		text.WriteString(said)
		reasoning.WriteString(thought)
		if said != "" || thought != "" {
			c.Tokens++
		}
		if reason := chunk.Get("choices.0.finish_reason").Str; reason != "" {
			c.Finish = reason
		}
		if tokens := chunk.Get("usage.completion_tokens").Int(); tokens > 0 {
			c.Tokens = int(tokens)
		}
	}
	c.Reasoning, c.Text = reasoning.String(), text.String()
	return c
}

// result is what became of one request: what the client got, and what the server gave.
type result struct {
	Arm, Prompt string
	Client      completion
	Attempts    []completion
}

// looped reports whether the model repeated itself until the server stopped it.
func (r result) looped() bool {
	return r.Client.Finish != "stop" && rig.EndsInRepetition(r.Client.Reasoning+r.Client.Text)
}

// answered reports whether the model stopped by itself, with text, and the
// client's text ends as the model's did. A notice has "stop" too, but ends otherwise.
func (r result) answered() bool {
	if len(r.Attempts) == 0 {
		return false
	}
	last := r.Attempts[len(r.Attempts)-1]
	words := strings.Fields(last.Text)
	return last.Finish == "stop" && r.Client.Finish == "stop" && len(words) > 0 &&
		strings.HasSuffix(strings.TrimSpace(r.Client.Text), words[len(words)-1])
}

func (r result) correct(p prompt) bool {
	return r.answered() && strings.Contains(strings.ToLower(r.Client.Text), strings.ToLower(p.Expect))
}

// changed reports whether the client got anything but the server's one answer.
// It does not compare two runs, since few servers give the same answer twice.
func (r result) changed() bool { return len(r.Attempts) != 1 || r.Client != r.Attempts[0] }

func (r result) tokens() (n int) {
	for _, attempt := range r.Attempts {
		n += attempt.Tokens
	}
	return n
}

func (r result) refusals() (n int) {
	for _, attempt := range r.Attempts {
		if attempt.Status != http.StatusOK {
			n++
		}
	}
	return n
}
