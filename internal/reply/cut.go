package reply

import (
	"bytes"

	"loopproxy/internal/attempt"
	"loopproxy/internal/dialect"
	"loopproxy/internal/fence"
	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/plan"
	"loopproxy/internal/splice"
)

// cut is the latest one, as a client that streams has it.
type cut struct {
	trip  *guard.Trip
	calls guard.CallsOut
	// stub is how many bytes of loop the visible text ends in.
	stub int
	// mayWrite is set if our words may enter the text, and mayThink if they may enter the reasoning.
	mayWrite, mayThink bool
}

// interrupt gives the client all that was healthy in an attempt which was cut.
func interrupt(w *wire, s *seam, result *attempt.Result, p *plan.Plan) *cut {
	s.settle(w, false)
	trip := result.Trip
	// Where each delta replaces the text, ours would replace it too.
	c := &cut{trip: trip, calls: result.CallsOut, mayWrite: !p.EndsInError && !result.Snapshots && result.CallsOut == guard.NoCall}
	if result.CallsOut != guard.NoCall || result.Snapshots {
		return c
	}
	w.encoder.Interrupt(result.Facts)
	_, isOpen := w.encoder.Open(dialect.Reasoning)
	// A host that verifies signatures would refuse a block of ours.
	if c.mayThink = isOpen || !p.Audience.VerifiesSignatures; c.mayThink {
		unsent := trip.Texts[dialect.Reasoning][trip.Sent[dialect.Reasoning]:trip.Shown(dialect.Reasoning)]
		w.say(dialect.Note{Channel: dialect.Reasoning, Text: string(unsent), Theirs: true})
	}
	healthy := len(trip.Healthy(dialect.Text))
	text := splice.Cut{Text: trip.Texts[dialect.Text], Sent: trip.Sent[dialect.Text], Healthy: healthy, FirstCopy: healthy}
	if trip.Channel == dialect.Text && !trip.IsFinished() {
		text.FirstCopy, text.MidWay = trip.FirstCopy(), true
	} else if trip.Channel == dialect.Reasoning && !trip.IsFinished() {
		text.MidWay = healthy > 0 // the host alternates the two
	}
	var unsent []byte
	unsent, c.stub = s.Cut(text)
	s.say(w, unsent)
	return c
}

// mark puts the marker right after the text that was cut, or else in the reasoning, or else in the text.
func (c *cut) mark(w *wire, s *seam, words marker.Cut) {
	block := w.openEnd(dialect.Text, s.Visible())
	switch hasBlock := len(bytes.TrimSpace(block)) > 0; {
	case c.mayWrite && (c.stub > 0 || c.trip.Channel == dialect.Text && hasBlock && !c.trip.IsFinished()):
		c.markText(w, s, block, words)
	case c.trip.IsFinished():
	case c.mayThink && w.hasReasoning:
		c.markReasoning(w, words)
	case c.mayWrite && (hasBlock || !bytes.Contains(s.Visible(), []byte(marker.Opening))):
		c.markText(w, s, block, words)
	}
}

func (c *cut) markText(w *wire, s *seam, block []byte, words marker.Cut) {
	visible, stub := s.Visible(), min(c.stub, len(block))
	note := dialect.Note{Channel: dialect.Text, Text: s.NewParagraph() + words.After(nil, 0, "")}
	if len(block) > 0 {
		note.Text, note.Retract = words.After(block, stub, fence.At(visible).Closing()), stub
		note.Restated = words.After(block[:len(block)-stub], 0, fence.At(visible[:len(visible)-stub]).Closing())
	}
	w.say(note)
	s.AddOurs(note.Text)
}

func (c *cut) markReasoning(w *wire, words marker.Cut) {
	shown := c.trip.Shown(dialect.Reasoning)
	block := w.openEnd(dialect.Reasoning, c.trip.Texts[dialect.Reasoning][:shown])
	stub := min(shown-len(c.trip.Healthy(dialect.Reasoning)), len(block))
	lead := ""
	if len(block) == 0 { // a client may join this to an earlier attempt's reasoning
		lead = "\n\n"
	}
	w.say(dialect.Note{Channel: dialect.Reasoning, Text: lead + words.After(block, stub, "") + "\n\n",
		Retract: stub, Restated: lead + words.After(block[:len(block)-stub], 0, "") + "\n\n"})
}

// withheldText returns the part of the visible text that the client did not get.
func (c *cut) withheldText() []byte { return c.trip.Texts[dialect.Text][c.trip.Shown(dialect.Text):] }
