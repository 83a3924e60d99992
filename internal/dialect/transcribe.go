package dialect

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"loopproxy/internal/sse"
)

const maxCapturedEvent = 64 << 20

// Passage is one response's reasoning, its text, or one call's arguments.
type Passage struct {
	Channel Channel
	Line    int // where it begins
	Text    []byte
}

// LineError names an event that could not be read.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

var errUnknownEvent = errors.New("not an event of Chat Completions, Messages or Responses")

// Transcribe reads captured streams of any dialect. It goes on past events that
// it cannot read, and joins a *LineError for each.
func Transcribe(captured io.Reader) ([]Passage, error) {
	// The blank line is for a capture that stops right after its last event.
	framer := sse.NewFramer(io.MultiReader(captured, bytes.NewReader([]byte("\n\n"))), maxCapturedEvent)
	defer framer.Release()
	t := transcript{line: 1}
	for {
		err := framer.Fill()
		for frame := framer.Next(); frame != nil; frame = framer.Next() {
			t.read(frame)
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				t.errs = append(t.errs, &LineError{t.line, err})
			}
			return t.passages, errors.Join(t.errs...)
		}
	}
}

type transcript struct {
	passages []Passage
	errs     []error
	line     int
	event    Event
	stream   Stream         // nil between responses
	places   map[[2]int]int // this response's passages, by channel and call
}

func (t *transcript) read(frame []byte) {
	defer func() { t.line += max(bytes.Count(frame, []byte{'\n'}), bytes.Count(frame, []byte{'\r'})) }()
	if t.stream != nil {
		t.stream.Read(frame, &t.event)
	}
	if t.stream == nil || t.event.Kind == Unknown || t.event.step == stepStart {
		t.beginResponse(frame)
	}
	for _, delta := range t.event.Deltas {
		place := [2]int{int(delta.Channel)}
		if delta.Channel == ToolArgs {
			place[1] = delta.Block
		}
		at, ok := t.places[place]
		if !ok {
			at, t.places[place] = len(t.passages), len(t.passages)
			t.passages = append(t.passages, Passage{Channel: delta.Channel, Line: t.line})
		}
		t.passages[at].Text = append(t.passages[at].Text, delta.Text...)
	}
	if t.event.Kind == Finish || t.event.Kind == Failure {
		t.stream = nil
	}
}

// beginResponse finds the dialect that can read frame.
func (t *transcript) beginResponse(frame []byte) {
	for _, dialect := range []Dialect{Responses, Messages, Chat} {
		stream := dialect.NewStream("", nil)
		if stream.Read(frame, &t.event); t.event.Kind == Idle {
			return
		} else if t.event.Kind != Unknown {
			t.stream, t.places = stream, map[[2]int]int{}
			return
		}
	}
	t.errs = append(t.errs, &LineError{t.line, errUnknownEvent})
}
