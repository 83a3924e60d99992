package reply

import (
	"bytes"
	"net/http"
	"time"

	"loopproxy/internal/attempt"
	"loopproxy/internal/deadline"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/plan"
	"loopproxy/internal/sse"
)

// stream joins the attempts into one stream. Until the first cut it is the upstream's, byte for byte.
type stream struct {
	client    *Client
	plan      *plan.Plan
	wire      wire
	lastEvent time.Time

	// seam is nil until the stream is changed, and cut until an attempt is cut.
	seam *seam
	cut  *cut
}

func (s *stream) Form() attempt.Form {
	if s.seam == nil {
		return attempt.Relayed
	}
	return attempt.Spliced
}

func (s *stream) Begin(response *attempt.Response) {
	if !s.client.committed() {
		response.Header.Set("X-Accel-Buffering", "no") // for an nginx in front of us
		s.client.commit(http.StatusOK, response.Header)
		s.wire.active = true
	}
}

func (s *stream) Forward(event *dialect.Event) {
	if s.seam == nil {
		s.wire.forward(event)
	} else {
		s.seam.forward(&s.wire, event)
	}
	if s.wire.out.Len() > maxWaiting {
		s.wire.writeTo(s.client)
		s.wire.active = true
	}
}

func (s *stream) Bytes() int {
	if s.seam == nil {
		return 0
	}
	return 3 * len(s.seam.Visible())
}

// HeartbeatAt is set only while the silence may be our doing.
func (s *stream) HeartbeatAt(holdingSince time.Time) time.Time {
	if s.seam == nil && holdingSince.IsZero() || !s.client.committed() {
		return time.Time{}
	}
	if s.seam == nil && holdingSince.After(s.lastEvent) {
		return deadline.After(holdingSince, s.plan.Route.Hold.Heartbeat)
	}
	return deadline.After(s.lastEvent, s.plan.Route.Hold.Heartbeat)
}

func (s *stream) Flush(now, holdingSince time.Time) error {
	w := &s.wire
	if !w.active && deadline.Due(s.HeartbeatAt(holdingSince), now) {
		w.encoder.Heartbeat(&w.out)
		w.active = true
	}
	if !s.client.committed() || !w.active && w.out.Len() == 0 {
		return nil
	}
	inBurst := w.out.Len() > maxWaiting*7/8 // the read was full, so more is waiting
	if w.writeTo(s.client); !inBurst {
		w.rest()
	}
	if w.active {
		s.lastEvent, w.active = now, false
	}
	return s.client.FlushError()
}

func (s *stream) change() *seam {
	if s.seam == nil {
		s.seam = &seam{}
	}
	return s.seam
}

func (s *stream) Interrupt(result *attempt.Result) Shown {
	s.cut = interrupt(&s.wire, s.change(), result, s.plan)
	return Shown{Sound: string(s.seam.Sound()), Any: s.seam.HasText() || result.Snapshots}
}

func (s *stream) Mark(words marker.Cut) { s.cut.mark(&s.wire, s.seam, words) }

func (s *stream) Resume() {
	if s.seam != nil {
		s.wire.encoder.Splice(&s.wire.out)
		s.seam.resume()
	}
}

func (s *stream) EnsureReasoning(words marker.Cut) {
	if !s.wire.hasReasoning {
		s.change()
		s.wire.say(dialect.Note{Channel: dialect.Reasoning, Text: words.After(nil, 0, "") + "\n\n"})
	}
}

func (s *stream) Deliver(result *attempt.Result) {
	if s.seam == nil {
		s.endAs(result)
		return
	}
	s.seam.settle(&s.wire, true)
	s.seam.say(&s.wire, s.seam.End())
	s.end(s.wire.encoder.Complete(&s.wire.out, s.seam.end))
}

func (s *stream) PassOn(result *attempt.Result) {
	switch committed := s.client.committed(); {
	case result.Response != nil && (!committed || result.Kind == attempt.Unguarded):
		if committed {
			s.wire.writeTo(s.client)
		}
		s.client.relay(result.Response)
	case !committed:
		s.client.FailAs(s.plan.Dialect, result.Host, result.Failure)
	case result.Error != nil:
		var last bytes.Buffer
		s.wire.encoder.Forward(&last, result.Error)
		s.end(last.Bytes())
	case s.seam == nil:
		s.endAs(result)
	default:
		s.wire.writeTo(s.client)
		s.client.Break()
	}
}

// endAs ends as the upstream did.
func (s *stream) endAs(result *attempt.Result) {
	if s.wire.writeTo(s.client); result.Broken {
		s.client.Break()
	}
}

func (s *stream) Restore(usage dialect.Usage) {
	if text := s.cut.withheldText(); len(text) > 0 {
		s.wire.say(dialect.Note{Channel: dialect.Text, Text: s.seam.Continuation() + string(text), Theirs: true})
	}
	s.end(s.wire.encoder.Stop(&s.wire.out, dialect.Normal, usage))
}

func (s *stream) GiveUp(explanation string, usage dialect.Usage) {
	w, calls, mayWrite := &s.wire, guard.NoCall, !s.plan.EndsInError
	if s.cut != nil {
		calls, mayWrite = s.cut.calls, s.cut.mayWrite
	}
	switch {
	case calls == guard.WholeCalls: // they may be running, so the client must not ask again
		s.end(w.encoder.Stop(&w.out, dialect.Called, usage))
	case calls == guard.WholeAndHalf:
		s.end(w.encoder.Stop(&w.out, dialect.Limit, usage))
	case !mayWrite:
		s.end(w.encoder.Fail(&w.out, "loopproxy: "+explanation, usage))
	default:
		w.say(dialect.Note{Channel: dialect.Text, Text: s.change().NewParagraph() + marker.Seal(explanation)})
		s.end(w.encoder.Stop(&w.out, dialect.Normal, usage))
	}
}

// end writes the last event of a stream that we changed, with the receipt ahead of it.
func (s *stream) end(last []byte) {
	if !s.client.committed() {
		s.client.commit(http.StatusOK, http.Header{"Content-Type": {"text/event-stream"}})
	}
	s.wire.out.Write(sse.Comment(s.client.receipt.Comment()))
	s.wire.out.Write(last)
	s.wire.writeTo(s.client)
}
