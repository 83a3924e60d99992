package proxy

import (
	"net/http"
	"slices"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/marker"
	"loopproxy/internal/recovery"
)

// streamOutput joins the attempts into one stream.
type streamOutput struct {
	outbox
	x         *exchange
	lastEvent time.Duration

	hasReasoning bool
	hasText      bool
	// onNewLine is set while the text ends in a marker.
	onNewLine bool

	// Of a retry: the text from before it, what it repeats of that, and the
	// separator that went between the two.
	earlier   recovery.Shown
	overlap   *recovery.Overlap
	separator string
}

func (o *streamOutput) begin(response *http.Response) {
	if o.x.client.status == 0 {
		response.Header.Del("Content-Length")          // a cut would change it
		response.Header.Set("X-Accel-Buffering", "no") // for an nginx in front of us
		o.beginWhole(response)
		o.x.flush(o.x.now())
	}
}

func (o *streamOutput) beginWhole(response *http.Response) {
	copyHeaders(o.x.client.Header(), response.Header)
	o.x.client.WriteHeader(response.StatusCode)
	o.out() // so that the next flush sends the headers
}

func (o *streamOutput) takesRun() bool { return o.x.number == 0 }

func (o *streamOutput) flush() error { return o.sendTo(o.x.client) }

func (o *streamOutput) forward(event *dialect.Event) {
	if event.Kind != dialect.Idle {
		o.lastEvent = o.x.lastRead
	}
	if o.overlap != nil && !o.overlap.Settled() {
		event = o.withoutOverlap(event)
	}
	for i := range event.Deltas {
		if delta := &event.Deltas[i]; len(delta.Text) > 0 && delta.Channel == dialect.Reasoning {
			o.hasReasoning = true
		} else if len(delta.Text) > 0 && delta.Channel == dialect.Text {
			o.hasText, o.onNewLine = true, false
		}
	}
	o.x.stream.Forward(o.out(), event)
	// A long hold is released in pieces, rather than copied whole.
	if o.buffer.Len() > maxOutboxBytes {
		o.x.flush(o.x.now())
	}
}

func (o *streamOutput) withoutOverlap(event *dialect.Event) *dialect.Event {
	textEnds := event.Boundary || event.Kind == dialect.Finish
	at := slices.IndexFunc(event.Deltas, func(d dialect.Delta) bool { return d.Channel == dialect.Text })
	if at < 0 {
		if textEnds && o.overlap.Dropped() > 0 {
			o.settleOverlap()
		}
		return event
	}
	edited := *event
	edited.Deltas, edited.Edited = slices.Clone(event.Deltas), true
	text := o.overlap.Feed(event.Deltas[at].Text)
	if textEnds && !o.overlap.Settled() {
		text = o.overlap.Settle()
	}
	edited.Deltas[at].Text = o.separate(text)
	return &edited
}

func (o *streamOutput) settleOverlap() {
	if text := o.separate(o.overlap.Settle()); len(text) > 0 {
		o.say(dialect.Note{Channel: dialect.Text, Text: string(text)})
	}
}

// separate keeps a retry's first words from running into the earlier text.
func (o *streamOutput) separate(text []byte) []byte {
	if len(text) == 0 || o.onNewLine || o.overlap.Seamless() {
		return text
	}
	o.separator = "\n\n"
	return append([]byte(o.separator), text...)
}

func (o *streamOutput) say(note dialect.Note) {
	o.x.stream.Say(o.out(), note)
	if note.Channel == dialect.Reasoning {
		o.hasReasoning = true
	} else {
		o.hasText, o.onNewLine = true, note.Text[len(note.Text)-1] == '\n'
	}
}

// heartbeatAt is set only while the silence is our doing.
func (o *streamOutput) heartbeatAt() time.Duration {
	since := o.x.guard.HoldingSince()
	if o.x.retryFailsAt() != guard.Never {
		since = o.x.began
	}
	return after(max(since, o.lastEvent), o.x.settings.Hold.Heartbeat)
}

func (o *streamOutput) heartbeat(now time.Duration) {
	o.x.stream.Heartbeat(o.out())
	o.lastEvent = now
}

func (o *streamOutput) callOut() bool { return o.x.attempt != nil && o.x.guard.CallOut() }

// sent returns the range of a channel's text, in this attempt, that the client has.
func (o *streamOutput) sent(trip *guard.Trip, channel dialect.Channel) (from, to int) {
	to = trip.Sent[channel]
	if channel == dialect.Text && o.overlap != nil {
		from = min(o.overlap.Dropped(), to)
	}
	return from, to
}

func (o *streamOutput) shown(trip *guard.Trip) (recovery.Shown, bool) {
	from, to := o.sent(trip, dialect.Text)
	to = min(to, len(trip.Healthy(dialect.Text)))
	from = min(from, to)
	firstCopy := to
	if trip.Channel == dialect.Text {
		firstCopy = min(max(trip.FirstCopy(), from), to)
	}
	earlier := o.earlier
	earlier.Text += o.separator
	return earlier.Add(trip.Texts[dialect.Text][from:to], firstCopy-from), o.hasText
}

// mark puts the marker right after the stub of the loop, or else in the
// reasoning, or else in the text. It never enters data.
func (o *streamOutput) mark(trip *guard.Trip, next recovery.Try) {
	cut, channel := markerFor(trip, next), trip.Channel
	from, to := o.sent(trip, channel)
	if channel == dialect.ToolArgs || channel == dialect.Text && (from == to || o.x.wantsData) {
		if channel = dialect.Text; o.hasReasoning {
			channel = dialect.Reasoning
		}
		from, to = o.sent(trip, channel)
	}
	if channel == dialect.Reasoning || !o.x.wantsData {
		block := trip.Texts[channel][max(from, to-o.x.stream.Open(channel)):to]
		stub := min(max(0, to-len(trip.Healthy(channel))), len(block))
		o.say(dialect.Note{Channel: channel, Text: cut.After(block, stub), Retract: stub, Restated: cut.After(block[:len(block)-stub], 0)})
	}
	// The client's next request is refused if this message has no reasoning at all.
	if next.Changes.CleanContext && o.x.thinking && !o.hasReasoning {
		o.say(dialect.Note{Channel: dialect.Reasoning, Text: marker.Placeholder})
	}
}

func (o *streamOutput) splice(shown recovery.Shown) {
	o.x.stream.Splice(o.out())
	o.earlier, o.overlap, o.separator = shown, recovery.NewOverlap(shown), ""
	o.x.flush(o.x.now())
}

func (o *streamOutput) finish(end ending) {
	if o.x.client.status == 0 {
		o.fail(http.StatusGatewayTimeout, "upstream_timeout", end.failure)
		return
	}
	if o.x.attempt != nil && o.x.number > 0 && o.x.guard.Finished() {
		o.x.stream.Complete(o.out())
		end.broken = false // the answer is whole, and a reset would make the client ask for it again
	}
	if err := o.flush(); err != nil || end.broken {
		panic(http.ErrAbortHandler) // clients treat a reset and a clean end in opposite ways
	}
}

func (o *streamOutput) giveUp(explanation string) {
	x := o.x
	if o.callOut() {
		o.endAsCall()
		return
	}
	if x.client.status == 0 {
		o.beginWhole(&http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}})
	}
	if o.overlap != nil && !o.overlap.Settled() && x.guard.Fuse() == "" {
		o.settleOverlap()
	}
	if x.endsInError() {
		x.stream.Fail(o.out(), "loopproxy: "+explanation, x.estimate())
	} else {
		notice := marker.Seal(explanation)
		if o.hasText {
			notice = "\n\n" + notice
		}
		o.say(dialect.Note{Channel: dialect.Text, Text: notice})
		x.stream.Stop(o.out(), dialect.StopAnswered, x.estimate())
	}
	o.finish(ending{})
}

func (o *streamOutput) endAsCall() {
	reason := dialect.StopToolCall
	if o.x.guard.CallBroken() {
		reason = dialect.StopLimit
	}
	o.x.stream.Stop(o.out(), reason, o.x.estimate())
	o.finish(ending{})
}

func (o *streamOutput) fail(status int, code, message string) { o.x.fail(status, code, message) }

// abort resets the connection, unless a client that asked again might run a call twice.
func (o *streamOutput) abort() {
	if o.callOut() && !o.x.unread {
		o.x.stream.Recall(o.x.guard.Sent)
		o.endAsCall()
		return
	}
	o.finish(ending{broken: true})
}
