package guard

import (
	"bytes"
	"slices"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/tokens"
)

// output is what the model has written in an attempt, and how far it has come.
type output struct {
	prose  [2]track // reasoning and text
	markup [2]markup
	calls  calls
	size   tokens.Count
	// detectors counts those that were made.
	detectors int
	// last is the channel of the latest delta.
	last dialect.Channel

	// answered is set by text, a call, or anything that we cannot read.
	answered bool
	// acting is set while the model is at something that we do not read.
	acting bool
	// stop is the latest finish reason, unless output has followed it, which makes the host hasty.
	stop  dialect.Stop
	hasty bool
}

// read takes a delta, and returns its track.
func (o *output) read(delta *dialect.Delta, s *Settings) *track {
	var t *track
	if delta.Channel == dialect.ToolArgs {
		t = &o.calls.of(delta).track
	} else {
		t = &o.prose[delta.Channel]
	}
	if t.detector == nil && len(t.text) == 0 && s.Loops != Ignore {
		t.detector, o.detectors = detect.New(delta.Channel, s.Detect), o.detectors+1
	}
	fresh := t.add(delta.Text)
	o.size.Add(fresh)
	o.last, o.acting, o.hasty, o.stop = delta.Channel, false, o.hasty || o.stop != 0, 0
	if delta.Channel == dialect.ToolArgs {
		o.calls.follow(delta)
		o.answered = true
		o.leaveProse()
		return t
	}
	o.prose[dialect.Reasoning+dialect.Text-delta.Channel].aside += len(fresh)
	o.answered = o.answered || delta.Channel == dialect.Text && len(bytes.TrimSpace(fresh)) > 0
	if s.LeakedCall != Ignore && !t.isSnapshots() {
		o.markup[delta.Channel].follow(t.text)
	}
	return t
}

// follow notes what an event says apart from its deltas.
func (o *output) follow(event *dialect.Event) {
	if event.Acts || event.Kind == dialect.Unknown {
		o.answered, o.acting = true, true
	}
	if event.Stop != 0 {
		o.stop = event.Stop
	}
	if event.Step >= dialect.TextDone {
		o.leaveProse()
	}
}

func (o *output) leaveProse() {
	o.prose[dialect.Reasoning].leave()
	o.prose[dialect.Text].leave()
}

func (o *output) forwarded(event *dialect.Event) {
	for i := range event.Deltas {
		if delta := &event.Deltas[i]; delta.Channel == dialect.ToolArgs {
			o.calls.forwarded(delta)
		} else {
			o.prose[delta.Channel].forwarded(delta.Text)
		}
	}
}

// track returns a channel's, which for calls is the latest's.
func (o *output) track(channel dialect.Channel) *track {
	if channel != dialect.ToolArgs {
		return &o.prose[channel]
	}
	if o.calls.latest == nil {
		return &track{}
	}
	return &o.calls.latest.track
}

func (o *output) hasCall() bool { return o.calls.latest != nil }

func (o *output) isSuspect() bool {
	return o.prose[dialect.Reasoning].isSuspect() || o.prose[dialect.Text].isSuspect()
}

// mayLeak reports whether a text ends in markup that nothing better has followed.
func (o *output) mayLeak() bool {
	return !o.hasCall() && o.markup[dialect.Text].isOpen() || !o.answered && o.markup[dialect.Reasoning].isOpen()
}

// leak finds a call that came as markup in a finished response.
func (o *output) leak() (channel dialect.Channel, at int, found bool) {
	for _, c := range o.calls.all {
		if at := markupInArguments(c.text); at >= 0 {
			o.calls.latest = c
			return dialect.ToolArgs, at, true
		}
	}
	if channel = dialect.Text; !o.answered {
		channel = dialect.Reasoning
	}
	return channel, o.markup[channel].start, !o.hasCall() && o.markup[channel].leaks()
}

func (o *output) isSnapshots() bool {
	return o.prose[dialect.Reasoning].mayBeSnapshots() || o.prose[dialect.Text].mayBeSnapshots() ||
		slices.ContainsFunc(o.calls.all, (*call).mayBeSnapshots)
}

func (o *output) bytes() int {
	const detectorBytes = 32 << 10
	return cap(o.prose[dialect.Reasoning].text) + cap(o.prose[dialect.Text].text) + o.calls.bytes + o.detectors*detectorBytes
}

// forget frees all text. Nothing but the hard cap can be judged afterwards.
func (o *output) forget() {
	o.prose[dialect.Reasoning].forget()
	o.prose[dialect.Text].forget()
	o.track(dialect.ToolArgs).forget()
	o.calls.bytes, o.detectors = 0, 0
}
