package dialect

import (
	"bytes"
	"crypto/rand"
	"hash/crc32"

	"loopproxy/internal/rawjson"
	"loopproxy/internal/sse"
)

// Channel is a kind of model output. The values are those of detect.Channel.
type Channel uint8

// The channels.
const (
	Reasoning Channel = iota
	Text
	ToolArgs
)

// Kind is what an event means for the response as a whole.
type Kind uint8

// The kinds of event.
const (
	// Idle is a comment, a blank line or a heartbeat.
	Idle Kind = iota
	// Content is any part of the response ahead of its end.
	Content
	// Finish says that the model has stopped. It may still carry deltas.
	Finish
	// Failure is an error that the upstream reports under status 200.
	Failure
	// Unknown could not be understood.
	Unknown
)

// Event is a frame and its meaning.
type Event struct {
	Raw    []byte
	Deltas []Delta
	Kind   Kind
	// Boundary is set where a block opens or closes.
	Boundary bool
	// ClosesCall is set where a tool call's arguments end.
	ClosesCall bool
	// Acts is set where the model turns to something that we do not read, such
	// as a search on the server.
	Acts bool
	// Edited says that the text in Deltas is no longer that in Raw. A spliced
	// stream forwards the former.
	Edited bool

	step     step
	block    int
	sequence int
	// varied is set if the event is the last parsed one again, with this string as its delta.
	varied rawjson.Value
}

// Delta is a piece of model output. A tool call opens with an empty one.
type Delta struct {
	Text  []byte
	Block int // tells tool calls apart
	// Tool is a hash of the tool's name, on the delta that opens a call.
	Tool    uint32
	Channel Channel

	inline, endsInline bool // reasoning between think tags in Chat's content
}

// step is an event's place in its dialect's grammar.
type step uint8

const (
	stepOther step = iota
	stepStart
	stepBlockStart
	stepPartStart
	stepDelta
	stepSignature
	stepTextDone
	stepPartDone
	stepBlockStop
	stepFinish
)

// Data returns the event's JSON.
func (e *Event) Data() rawjson.Value {
	_, data := sse.Fields(e.Raw)
	return rawjson.Trim(data)
}

// ends reports whether a Chat or Messages stream needs nothing after the event.
func (e *Event) ends() bool { return e.Kind == Failure || e.Kind == Finish && e.step != stepFinish }

// textOf returns the event's text on one channel.
func (e *Event) textOf(channel Channel) string {
	for _, delta := range e.Deltas {
		if delta.Channel == channel {
			return string(delta.Text)
		}
	}
	return ""
}

// reader is what the three dialects' readers share.
type reader struct {
	pattern pattern
	text    []byte // backs the current event's deltas
	usage   Usage
}

// Usage implements Stream.
func (r *reader) Usage() Usage { return r.usage }

// ReadRun implements Stream. It stops at an escape, so that the run's text is
// also the inside of a JSON string.
func (r *reader) ReadRun(unframed []byte, event *Event, screen Screen) (size int) {
	r.text = append(r.text[:0], '"')
	sequence := 0
	for len(r.text) < maxRunBytes {
		m := r.pattern.match(unframed[size:])
		if m.size == 0 || m.escaped || !screen.Passes(r.pattern.channel, m.text.Inner()) {
			break
		}
		r.text, size, sequence = append(r.text, m.text.Inner()...), size+m.size, m.sequence
	}
	if r.text = append(r.text, '"'); size > 0 {
		r.repeat(unframed[:size], event, r.text, sequence)
	}
	return size
}

// A run is kept short, because its buffer stays with the stream.
const maxRunBytes = 400

// repeat makes event the pattern's, with another text.
func (r *reader) repeat(raw []byte, event *Event, text rawjson.Value, sequence int) {
	r.reset(raw, event)
	event.step, event.block, event.sequence, event.varied = stepDelta, r.pattern.block, sequence, text
	r.add(event, r.pattern.channel, event.block, text)
}

func (r *reader) reset(frame []byte, event *Event) {
	deltas := event.Deltas[:0]
	*event = Event{}
	event.Raw, event.Deltas, event.Kind = frame, deltas, Content
	r.text = r.text[:0]
}

// begin resets event, and returns its JSON if that has to be looked at.
func (r *reader) begin(frame []byte, event *Event) rawjson.Value {
	if m := r.pattern.match(frame); m.size > 0 && m.size == len(frame) {
		r.repeat(frame, event, m.text, m.sequence)
		return nil
	}
	r.reset(frame, event)
	data := event.Data()
	if len(data) > 0 {
		r.pattern.forget()
	}
	switch {
	case len(data) == 0:
		event.Kind = Idle
	case string(data) == "[DONE]":
		event.Kind = Finish
	case !data.IsObject() || !data.Valid():
		event.Kind = Unknown
	default:
		return data
	}
	return nil
}

// add appends a JSON string's text to the event's deltas.
func (r *reader) add(event *Event, channel Channel, block int, value rawjson.Value) {
	text := value.Inner()
	if bytes.IndexByte(text, '\\') >= 0 {
		start := len(r.text)
		r.text = value.AppendText(r.text)
		text = r.text[start:]
	}
	if len(text) > 0 || channel == ToolArgs {
		event.Deltas = append(event.Deltas, Delta{Text: text, Block: block, Channel: channel})
	}
}

// addCall appends a piece of a call, which opens it if it has a name.
func (r *reader) addCall(event *Event, name, arguments rawjson.Value) {
	r.add(event, ToolArgs, event.block, arguments)
	event.Deltas[len(event.Deltas)-1].Tool = crc32.ChecksumIEEE(name.Inner())
}

func newID(prefix string) string { return prefix + "loopproxy" + rand.Text() }

// writeTyped writes an event that is named after its type.
func writeTyped(out *bytes.Buffer, data rawjson.Value) {
	sse.Write(out, data.Get("type").Text(), data)
}
