package dialect

import (
	"bytes"
	"crypto/rand"
	"slices"

	"loopproxy/internal/detect"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/sse"
)

// Channel is a kind of model output.
type Channel = detect.Channel

// The channels.
const (
	Reasoning = detect.Reasoning
	Text      = detect.Text
	ToolArgs  = detect.ToolArgs
)

// Kind is what an event means for the response as a whole.
type Kind uint8

// The kinds of event.
const (
	// Idle is a comment, a blank line or a heartbeat.
	Idle Kind = iota
	// Content is any part of the response ahead of its end.
	Content
	// Finish names the reason for which the model stopped. Some hosts say so too early.
	Finish
	// End is the last event.
	End
	// Failure is an error that the upstream reports under status 200.
	Failure
	// Unknown could not be understood.
	Unknown
)

// Stop is why a model stopped.
type Stop uint8

// The reasons. The zero value is none.
const (
	Normal Stop = iota + 1
	Called
	Limit
	Refusal
	Other
)

// Step is an event's place in a dialect that has blocks.
type Step uint8

// The steps. Those from BlockStart on belong to a block.
const (
	NoStep Step = iota
	Start
	BlockStart
	PartStart
	BlockDelta
	Signature
	TextDone
	PartDone
	BlockStop
)

// Event is a frame and its meaning.
type Event struct {
	Raw    []byte
	Deltas []Delta
	// Varied is set if the event is the last parsed one again, with this string as its delta.
	Varied rawjson.Value
	// Block names, within its attempt, the block that the event belongs to.
	Block    int
	Sequence int
	Kind     Kind
	Stop     Stop
	Step     Step
	// InText is set if that block is visible text.
	InText bool
	// Acts is set where the model turns to something that we do not read, such as a search on the server.
	Acts bool
	// Edited says that the text in Deltas is no longer that in Raw. A spliced stream forwards the former.
	Edited bool
}

// Delta is a piece of model output. A tool call opens with one, which may be empty.
type Delta struct {
	Text []byte
	// Call counts the attempt's calls from 0, whatever the host's indexes are.
	Call int
	// Tool is a hash of the tool's name, on a delta that names it.
	Tool    uint32
	Channel Channel
	// Closes is set where a client may take the call for whole.
	Closes bool
	// Inline is set on reasoning between think tags in Chat's content.
	Inline, EndsInline bool
}

// Data returns the event's JSON.
func (e *Event) Data() rawjson.Value {
	_, data := sse.Fields(e.Raw)
	return rawjson.Trim(data)
}

// TextOf returns the event's text on one channel.
func (e *Event) TextOf(channel Channel) string {
	for _, delta := range e.Deltas {
		if delta.Channel == channel {
			return string(delta.Text)
		}
	}
	return ""
}

// Clone returns a copy that outlives the frame.
func (e *Event) Clone() *Event {
	clone := *e
	clone.Raw, clone.Deltas, clone.Varied = bytes.Clone(e.Raw), slices.Clone(e.Deltas), nil
	for i := range clone.Deltas {
		clone.Deltas[i].Text = bytes.Clone(clone.Deltas[i].Text)
	}
	return &clone
}

// Forget lets go of the frame, which may lie in the large buffer of a burst.
func (e *Event) Forget() {
	clear(e.Deltas[:cap(e.Deltas)])
	e.Raw, e.Varied = nil, nil
}

// IsLike reports whether two events differ in nothing but their bytes and their sequence number.
func (e *Event) IsLike(other *Event) bool {
	return e.Block == other.Block && e.Kind == other.Kind && e.Stop == other.Stop && e.Step == other.Step &&
		e.InText == other.InText && e.Acts == other.Acts && e.Edited == other.Edited &&
		slices.EqualFunc(e.Deltas, other.Deltas, func(a, b Delta) bool {
			return a.Call == b.Call && a.Tool == b.Tool && a.Channel == b.Channel && a.Closes == b.Closes &&
				a.Inline == b.Inline && a.EndsInline == b.EndsInline
		})
}

// Has reports whether the event has a delta on a channel.
func (e *Event) Has(channel Channel) bool {
	return slices.ContainsFunc(e.Deltas, func(d Delta) bool { return d.Channel == channel })
}

// NewID names something that we make up.
func NewID(prefix string) string { return prefix + "loopproxy" + rand.Text() }

// Typed returns the frame of an event that is named after its type.
func Typed(data rawjson.Value) []byte { return sse.Event(data.Get("type").Text(), data) }

// StopNamed returns the reason that a dialect's table has for a name, or Other.
func StopNamed(table map[string]Stop, name rawjson.Value) Stop {
	if stop, known := table[name.Text()]; known {
		return stop
	}
	return Other
}
