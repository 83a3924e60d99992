package reply

import (
	"bytes"

	"loopproxy/internal/dialect"
)

// wire has the events that wait to be sent, in a dialect's words.
type wire struct {
	encoder dialect.Encoder
	out     bytes.Buffer
	// active is set if more than keep-alives is waiting.
	active       bool
	hasReasoning bool
}

func (w *wire) forward(event *dialect.Event) {
	w.active = w.active || event.Kind != dialect.Idle
	w.hasReasoning = w.hasReasoning || event.Has(dialect.Reasoning)
	w.encoder.Forward(&w.out, event)
}

func (w *wire) say(note dialect.Note) {
	if note.Text != "" {
		w.active, w.hasReasoning = true, w.hasReasoning || note.Channel == dialect.Reasoning
		w.encoder.Say(&w.out, note)
	}
}

// openEnd returns as much of the end of a channel's text as the model has written into its open block.
func (w *wire) openEnd(channel dialect.Channel, text []byte) []byte {
	size, _ := w.encoder.Open(channel)
	return text[max(0, len(text)-size):]
}

// maxWaiting is how much is gathered before it is written, so that a long hold is not copied whole.
const maxWaiting = 64 << 10

func (w *wire) writeTo(client *Client) {
	_, _ = client.Write(w.out.Bytes()) // the client keeps its error for FlushError
	w.out.Reset()
}

// rest lets go of a burst's buffer, so that an open stream keeps little.
func (w *wire) rest() {
	const idleBytes = 4 << 10
	if w.out.Cap() > idleBytes {
		w.out = bytes.Buffer{}
	}
}
