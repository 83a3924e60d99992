package scan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tidwall/gjson"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/steps"
)

// course says which of the assistant's messages, counted from 0, was the first whose request would have been nudged or stopped, or -1.
type course struct {
	ID        json.RawMessage `json:"id"`
	NudgedAt  int             `json:"nudged_at"`
	StoppedAt int             `json:"stopped_at"`
	File      string          `json:"file"`
	Line      int             `json:"line"`
}

var errTooManyMessages = errors.New("more messages than the proxy reads in one request")

// conversation judges the messages of Chat Completions or of Messages.
func (s *scanner) conversation(id json.RawMessage, history []byte, line int) error {
	d := chat.Dialect
	if bytes.Contains(history, []byte(`"tool_use_id"`)) {
		d = messages.Dialect
	}
	request, err := s.parse(d, history)
	if err != nil {
		return err
	}
	c := course{ID: id, NudgedAt: -1, StoppedAt: -1, File: s.file, Line: line}
	replies, counted := 0, 0
	for end, verdict := range s.replay(request) {
		for ; counted < end; counted++ {
			if request.Items[counted].Role == dialect.Assistant {
				replies++
			}
		}
		switch {
		case end == len(request.Items): // no message answers it
		case verdict.Nudge && c.NudgedAt < 0:
			c.NudgedAt = replies
		case verdict.Stop && c.StoppedAt < 0:
			c.StoppedAt = replies
		}
	}
	s.totals.Conversations++
	stuck := max(c.NudgedAt, c.StoppedAt) >= 0
	if stuck {
		s.totals.Stuck++
	}
	if s.JSON {
		s.print(asJSON(c))
	} else if stuck {
		s.print(entry(place(s.file, line)+": stuck turn", gjson.ParseBytes(id).String(), describeCourse(c.NudgedAt, c.StoppedAt)))
	}
	return nil
}

func (s *scanner) parse(d *dialect.Dialect, history []byte) (*dialect.Request, error) {
	request, err := s.parser.Parse(d, slices.Concat([]byte(`{"messages":`), history, []byte(`}`)))
	if err != nil { // the history is valid JSON
		return nil, errTooManyMessages
	}
	return request, nil
}

func (s *scanner) replay(request *dialect.Request) iter.Seq2[int, steps.Verdict] {
	if !s.Steps.Enabled {
		request = &dialect.Request{}
	}
	return s.finder.Replay(request, s.Steps.StopAfter)
}

func describeCourse(nudgedAt, stoppedAt int) string {
	switch {
	case stoppedAt < 0:
		return fmt.Sprintf("nudged after %s steps", number(nudgedAt))
	case nudgedAt < 0:
		return fmt.Sprintf("stopped after %s steps", number(stoppedAt))
	}
	return fmt.Sprintf("nudged after %s steps and stopped after %s", number(nudgedAt), number(stoppedAt))
}
