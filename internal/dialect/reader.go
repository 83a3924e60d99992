package dialect

import (
	"bytes"
	"hash/crc32"

	"loopproxy/internal/rawjson"
)

// Reader is what decoders share: the fast path for deltas, and the state of the attempt's calls.
type Reader struct {
	Known   Facts
	pattern pattern
	text    []byte // backs the current event's deltas
	calls   []brackets
}

// Facts implements Decoder.
func (r *Reader) Facts() Facts { return r.Known }

// Begin resets event, and returns its JSON if that has to be looked at.
func (r *Reader) Begin(frame []byte, event *Event) rawjson.Value {
	// Here and in Add, a literal would be built aside and copied, which takes longer than matching the pattern.
	deltas := event.Deltas[:0]
	*event = Event{}
	event.Raw, event.Deltas, event.Kind = frame, deltas, Content
	r.text = r.text[:0]
	if text, sequence := r.pattern.match(frame); text != nil {
		like := &r.pattern
		event.Step, event.Block, event.InText, event.Sequence, event.Varied = like.step, like.block, like.inText, sequence, text
		if like.channel == ToolArgs {
			r.AddArguments(event, like.call, nil, text)
		} else {
			r.Add(event, like.channel, text)
		}
		return nil
	}
	data := event.Data()
	if len(data) > 0 {
		r.pattern.forget()
	}
	switch {
	case len(data) == 0:
		event.Kind = Idle
	case string(data) == "[DONE]":
		event.Kind = End
	case !data.IsObject() || !data.Valid():
		event.Kind = Unknown
	default:
		return data
	}
	return nil
}

// Learn spares the parsing of later events that are like this one, whose one delta is text.
// Other names the strings and the sequence number that vary with it.
func (r *Reader) Learn(event *Event, text rawjson.Value, other ...rawjson.Value) {
	if len(event.Deltas) == 1 && !event.Deltas[0].Closes && text.IsString() {
		r.pattern.learn(event, text, other)
	}
}

// Add appends a JSON string's text to the event's deltas.
func (r *Reader) Add(event *Event, channel Channel, text rawjson.Value) {
	if text.HasText() {
		event.Deltas = append(event.Deltas, Delta{})
		delta := &event.Deltas[len(event.Deltas)-1]
		delta.Text, delta.Channel = r.decode(text), channel
	}
}

// NewCall returns the number of a call that begins.
func (r *Reader) NewCall() int {
	r.calls = append(r.calls, brackets{})
	return len(r.calls) - 1
}

// AddArguments appends a piece of a call: a JSON string, or the arguments themselves as an object.
func (r *Reader) AddArguments(event *Event, call int, name, arguments rawjson.Value) {
	delta := Delta{Text: arguments, Call: call, Channel: ToolArgs}
	if !arguments.IsObject() {
		delta.Text = r.decode(arguments)
	}
	if name.HasText() {
		delta.Tool = crc32.ChecksumIEEE(name.Inner()) | 1
	}
	if delta.Closes = r.calls[call].follow(delta.Text); delta.Closes {
		r.pattern.forget() // what comes next may be another call
	}
	event.Deltas = append(event.Deltas, delta)
}

// CloseCall marks an event by which the dialect itself ends a call.
func (r *Reader) CloseCall(event *Event, call int) {
	event.Deltas = append(event.Deltas, Delta{Call: call, Channel: ToolArgs, Closes: true})
}

// AddWholeCall appends a call from a body that did not stream.
func (r *Reader) AddWholeCall(event *Event, name, arguments rawjson.Value) {
	call := r.NewCall()
	r.AddArguments(event, call, name, arguments)
	r.CloseCall(event, call)
}

// IsWhole reports whether a call's JSON has closed.
func (r *Reader) IsWhole(call int) bool { return r.calls[call].closed }

func (r *Reader) decode(value rawjson.Value) []byte {
	text := value.Inner()
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	start := len(r.text)
	r.text = value.AppendText(r.text)
	return r.text[start:]
}

// brackets finds the character that closes a call's JSON, on which some clients run the call.
type brackets struct {
	depth                     int
	inString, escaped, closed bool
	freeForm                  bool // the input of a custom tool, which only its dialect ends
}

func (b *brackets) follow(text []byte) (closed bool) {
	for _, c := range text {
		switch {
		case b.closed || b.freeForm:
			return b.closed
		case b.escaped:
			b.escaped = false
		case b.inString:
			b.inString, b.escaped = c != '"', c == '\\'
		case c == '{' || c == '[':
			b.depth++
		case b.depth == 0:
			b.freeForm = c > ' '
		case c == '"':
			b.inString = true
		case c == '}' || c == ']':
			b.depth--
			b.closed = b.depth == 0
		}
	}
	return b.closed
}
