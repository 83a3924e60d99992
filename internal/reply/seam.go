package reply

import (
	"bytes"
	"slices"

	"loopproxy/internal/dialect"
	"loopproxy/internal/splice"
)

// seam passes a retry's events on, with their text joined to what the client has.
type seam struct {
	splice.Joiner
	// opening has the events of a text block that has no text yet. One that never gets any is left
	// out, since hosts refuse an empty block in the next request.
	opening []*dialect.Event
	// altered is set if text has been left out since the last that was sent.
	altered bool
	// finish has a finish reason and what has followed it. Only the end shows that the host meant it.
	finish []*dialect.Event
	// end is the retry's last event, which our receipt has to come before.
	end *dialect.Event
}

func (s *seam) resume() {
	s.Resume()
	s.opening, s.altered, s.finish, s.end = nil, false, nil, nil
}

func (s *seam) forward(w *wire, event *dialect.Event) {
	isEnd := event.Kind == dialect.End
	if isEnd || len(event.Deltas) > 0 || event.Acts {
		s.settle(w, isEnd)
	}
	if event.Kind == dialect.Finish || s.finish != nil && event.Kind != dialect.Idle {
		s.finish = append(s.finish, event.Clone())
	} else {
		s.pass(w, event, isEnd)
	}
}

// settle sends the finish reason that is waiting, as the end of the text or as one that came too early.
func (s *seam) settle(w *wire, isOver bool) {
	for _, event := range s.finish {
		s.pass(w, event, isOver)
	}
	s.finish = nil
}

func (s *seam) pass(w *wire, event *dialect.Event, isOver bool) {
	at := slices.IndexFunc(event.Deltas, func(d dialect.Delta) bool { return d.Channel == dialect.Text })
	textEnds := isOver || event.InText && event.Step >= dialect.TextDone || event.Has(dialect.ToolArgs)
	isBare := true // of text
	if at >= 0 {
		event = s.join(event, at, textEnds)
		isBare = len(event.Deltas[at].Text) == 0
	} else if textEnds {
		s.say(w, s.End())
	}
	switch {
	case event.Kind == dialect.End:
		s.end = event.Clone()
	case !isBare || event.Acts:
		s.open(w)
		s.altered = false
		w.forward(event)
	case at >= 0 && len(event.Deltas) == 1 && event.Kind == dialect.Content && event.Step != dialect.BlockStart:
	case event.InText && event.Step == dialect.BlockStop && s.opening != nil:
		s.opening = nil
	case event.InText && (event.Step == dialect.BlockStart || s.opening != nil):
		s.opening = append(s.opening, event.Clone())
	default:
		w.forward(event)
	}
}

// join returns the event with the text that is to be sent in place of its own.
func (s *seam) join(event *dialect.Event, at int, textEnds bool) *dialect.Event {
	text := s.Feed(event.Deltas[at].Text)
	if textEnds {
		text = slices.Concat(text, s.End())
	}
	if s.altered = s.altered || !bytes.Equal(text, event.Deltas[at].Text); !s.altered {
		return event
	}
	edited := *event
	edited.Deltas, edited.Edited = slices.Clone(event.Deltas), true
	edited.Deltas[at].Text = text
	return &edited
}

// say sends text of the model's that no event has.
func (s *seam) say(w *wire, text []byte) {
	if len(text) > 0 {
		s.open(w)
		w.say(dialect.Note{Channel: dialect.Text, Text: string(text), Theirs: true})
	}
}

func (s *seam) open(w *wire) {
	for _, event := range s.opening {
		w.forward(event)
	}
	s.opening = nil
}
