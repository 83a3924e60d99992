// Package session finds the sessions that agents keep, and reads them into one form.
package session

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"loopproxy/internal/detect"
)

// A Sink takes one session, in order.
type Sink interface {
	// Message takes what was said in the user's name.
	Message(text string)
	Step(*Step)
	// Unknown names a format, or a part of one, that could not be read.
	Unknown(format string)
	// TooLong reports a response of which only MaxResponseBytes were read.
	TooLong(line int)
}

// MaxResponseBytes bounds a response that is put together from many records.
const MaxResponseBytes = 64 << 20

// A Step is one response of the model, with what its calls gave.
type Step struct {
	// Label and Line find it in its session. Either may be missing.
	Label string
	Line  int
	// Key, unless empty, is the same in each copy that forking or resuming a session makes.
	Key string

	Passages []Passage
	Calls    []Call
	Results  []Result
	Tokens   Tokens

	// Finished is set if the model ended the response itself, and all of it was understood.
	Finished bool
	// Abandoned is set for an attempt that never entered the history.
	Abandoned bool
}

// A Passage is a response's reasoning, its text, or one call's arguments.
type Passage struct {
	Channel detect.Channel
	Line    int
	Text    []byte
}

// A Call is a tool call.
type Call struct{ ID, Name, Arguments string }

// A Result has what a call gave, as JSON: a string, or an array of blocks.
type Result struct{ CallID, Content string }

// Tokens are as the host reported them. Input includes what came from its cache.
type Tokens struct{ Input, Output int }

// IsEmpty reports whether the response ended normally with no text and no call.
func (s *Step) IsEmpty() bool {
	return s.Finished && !s.Abandoned && len(s.Calls) == 0 && !slices.ContainsFunc(s.Passages, func(p Passage) bool {
		return p.Channel != detect.Reasoning && len(bytes.TrimSpace(p.Text)) > 0
	})
}

func (s *Step) add(channel detect.Channel, line int, text string) {
	if text != "" {
		s.Passages = append(s.Passages, Passage{channel, line, []byte(text)})
	}
}

func (s *Step) call(line int, c Call) {
	s.Calls = append(s.Calls, c)
	s.add(detect.ToolArgs, line, c.Arguments)
}

// recorder keeps the last step open, since its results come in later records.
type recorder struct {
	out  Sink
	step *Step
	// strange is set if the open step has a block that was not understood.
	strange bool
	steps   int
}

func (r *recorder) begin(step *Step) {
	r.flush()
	r.step = step
	r.steps++
}

func (r *recorder) flush() {
	if r.step != nil {
		r.step.Finished = r.step.Finished && !r.strange
		r.out.Step(r.step)
	}
	r.step, r.strange = nil, false
}

func (r *recorder) message(text string) {
	if text != "" {
		r.flush()
		r.out.Message(text)
	}
}

func (r *recorder) result(callID string, content gjson.Result) {
	if r.step != nil {
		r.step.Results = append(r.step.Results, Result{callID, content.Raw})
	}
}

// strangeBlock passes over a block of the open step, and names it if it may hold the model's words.
func (r *recorder) strangeBlock(agent *Agent, block gjson.Result) {
	r.strange = true
	if block.Get("text").Str+block.Get("thinking").Str+block.Get("content").Str != "" {
		r.out.Unknown(agent.Name + "'s blocks of type " + block.Get("type").Raw)
	}
}

// textOf joins the text of a string, or of an array of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}

func sum(usage gjson.Result, fields ...string) (total int) {
	for _, field := range fields {
		total += int(max(0, usage.Get(field).Int()))
	}
	return total
}
