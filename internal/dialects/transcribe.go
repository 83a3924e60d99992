package dialects

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"loopproxy/internal/dialect"
	"loopproxy/internal/sse"
)

const maxCapturedEvent = 64 << 20

// Passage is one response's reasoning, its text, or one call's arguments.
type Passage struct {
	Channel dialect.Channel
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
	finished bool   // the last event, heartbeats apart, was a finish
	id       string // that it named
	event    dialect.Event
	decoder  dialect.Decoder // nil between responses
	places   map[[2]int]int  // this response's passages, by channel and call
}

func (t *transcript) read(frame []byte) {
	defer func() { t.line += max(bytes.Count(frame, []byte{'\n'}), bytes.Count(frame, []byte{'\r'})) }()
	if t.decoder != nil {
		t.decoder.Read(frame, &t.event)
	}
	// Some hosts leave out the last event, so that only the finish stands between two responses.
	if t.decoder == nil || t.event.Kind == dialect.Unknown || t.event.Step == dialect.Start ||
		t.finished && t.event.Kind == dialect.Content && t.event.Data().Get("id").Text() != t.id {
		t.beginResponse(frame)
	}
	if t.event.Kind == dialect.Finish {
		t.finished, t.id = true, t.event.Data().Get("id").Text()
	} else if t.event.Kind != dialect.Idle {
		t.finished = false
	}
	for _, delta := range t.event.Deltas {
		place := [2]int{int(delta.Channel)}
		if delta.Channel == dialect.ToolArgs {
			place[1] = delta.Call
		}
		at, ok := t.places[place]
		if !ok {
			at, t.places[place] = len(t.passages), len(t.passages)
			t.passages = append(t.passages, Passage{Channel: delta.Channel, Line: t.line})
		}
		t.passages[at].Text = append(t.passages[at].Text, delta.Text...)
	}
	if t.event.Kind == dialect.End || t.event.Kind == dialect.Failure {
		t.decoder = nil
	}
}

// beginResponse finds the dialect that can read frame.
func (t *transcript) beginResponse(frame []byte) {
	for _, d := range All {
		decoder := d.NewDecoder()
		if decoder.Read(frame, &t.event); t.event.Kind == dialect.Idle {
			return
		} else if t.event.Kind != dialect.Unknown {
			t.decoder, t.places = decoder, map[[2]int]int{}
			return
		}
	}
	t.errs = append(t.errs, &LineError{t.line, errUnknownEvent})
}
