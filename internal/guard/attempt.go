package guard

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
)

// Never is the deadline of an attempt that waits for nothing.
const Never = time.Duration(math.MaxInt64)

// Sink takes what the guard lets through.
type Sink interface {
	Forward(*dialect.Event)
	// HoldEnded reports a hold that was released, expired or dropped.
	HoldEnded(outcome string, length time.Duration)
}

// Attempt guards one upstream response. Times are on any one steady clock.
type Attempt struct {
	settings Settings
	sink     Sink
	tracks   [3]track // by channel; that of ToolArgs is the latest call's
	last     dialect.Channel
	chars    int
	wide     int
	call     call
	calls    callHistory
	hold     hold

	screened int // bytes that the detector has had and Feed has not
	room     int // bytes that the present run may still take

	answered  bool // there is text or a call
	acted     bool // or the model went on to something else
	finished  bool
	thinking  bool
	progress  time.Duration
	lastDelta time.Duration

	fuse    string // that has tripped
	channel dialect.Channel
	now     time.Duration
}

// track is the output on one channel.
type track struct {
	text     []byte
	sent     int // bytes forwarded
	chars    int
	wide     int // characters outside ASCII
	detector *detect.Detector
	state    detect.State
}

// New begins an attempt.
func New(settings Settings, sink Sink) *Attempt {
	return &Attempt{settings: settings, sink: sink}
}

// Feed takes the next event and reports whether a fuse has tripped. After a
// trip, cancel the upstream and then call Cut, or call Overrule.
func (a *Attempt) Feed(event *dialect.Event, now time.Duration) (tripped bool) {
	a.now = now
	if a.finished {
		a.forward(event)
		return false
	}
	suspect, isCall := a.hold.suspect && !event.Boundary && len(event.Deltas) == 0, false
	for i := range event.Deltas {
		suspect = a.read(&event.Deltas[i]) != detect.Healthy || suspect
		isCall = isCall || event.Deltas[i].Channel == dialect.ToolArgs
	}
	a.call.closed = a.call.closed || event.ClosesCall
	a.acted = a.acted || event.Acts
	if a.checkFuses(isCall) {
		a.hold.add(event, now, isCall)
		return true
	}
	if event.Kind == dialect.Finish || event.Kind == dialect.Failure {
		a.finished = true
		a.Release()
		a.forward(event)
		return false
	}
	a.route(event, suspect, isCall)
	return false
}

func (a *Attempt) read(delta *dialect.Delta) detect.State {
	t := &a.tracks[delta.Channel]
	if delta.Channel == dialect.ToolArgs && (!a.call.exists || delta.Block != a.call.block) {
		a.beginCall(delta)
	}
	chars, wide := count(delta.Text)
	t.store(delta.Text)
	t.chars, t.wide = t.chars+chars, t.wide+wide
	a.last, a.chars, a.wide = delta.Channel, a.chars+chars, a.wide+wide
	if !a.settings.DetectorOff {
		if t.detector == nil {
			t.detector = detect.New(detect.Channel(delta.Channel), a.settings.Detect)
		}
		t.state = a.judge(t.detector, delta.Text)
	}
	if delta.Channel != dialect.Reasoning {
		a.answered = a.answered || isAnswer(delta)
		return t.state
	}
	if !a.thinking || a.settings.ReasoningIsProgress && t.state == detect.Healthy {
		a.progress = a.now
	}
	a.thinking, a.lastDelta = true, a.now
	return t.state
}

// store appends to the text. The buffers that it outgrows serve younger streams.
func (t *track) store(text []byte) {
	if size := len(t.text) + len(text); size > cap(t.text) {
		outgrown := t.text
		t.text = pool.Get(max(size, 512))[:len(outgrown)]
		copy(t.text, outgrown)
		pool.Put(outgrown)
	}
	t.text = append(t.text, text...)
}

// count returns how many characters begin in text, and how many of them are not ASCII.
func count(text []byte) (chars, wide int) {
	const high = 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		chars, wide = chars+bits.OnesCount64(^word&high), wide+bits.OnesCount64(word&(word<<1)&high)
	}
	for _, c := range text {
		if c < 0x80 {
			chars++
		} else if c >= 0xC0 {
			wide++
		}
	}
	return chars + wide, wide
}

// estimateTokens uses DeepSeek's figures: 0.3 for an English character and 0.6
// for a Chinese one.
func estimateTokens(chars, wide int) int { return 3 * (chars + wide) / 10 }

func isAnswer(delta *dialect.Delta) bool {
	return delta.Channel == dialect.ToolArgs || delta.Channel == dialect.Text && len(bytes.TrimSpace(delta.Text)) > 0
}

func (a *Attempt) checkFuses(inCall bool) bool {
	s, reasoning := &a.settings, &a.tracks[dialect.Reasoning]
	fuse, channel := FuseLoop, dialect.Reasoning
	switch {
	case a.calls.looping || a.tracks[dialect.ToolArgs].state == detect.Loop:
		return a.trip(FuseLoop, dialect.ToolArgs)
	case over(a.chars, s.HardCapChars):
		return a.trip(FuseHardCap, a.last)
	case reasoning.state == detect.Loop:
	case a.tracks[dialect.Text].state == detect.Loop:
		channel = dialect.Text
	case over(reasoning.chars, s.MaxThinkingChars) || over(estimateTokens(reasoning.chars, reasoning.wide), s.MaxThinkingTokens):
		fuse = FuseVolume
	default:
		return false
	}
	// An open call is cut only for its own loop or the hard cap.
	if a.call.exists && !a.call.closed && (inCall || !a.argumentsAreWhole(len(a.tracks[dialect.ToolArgs].text))) {
		return false
	}
	return a.trip(fuse, channel)
}

func over(n, limit int) bool { return limit > 0 && n > limit }

func (a *Attempt) trip(fuse string, channel dialect.Channel) bool {
	a.fuse, a.channel = fuse, channel
	return true
}

func (a *Attempt) forward(event *dialect.Event) {
	for i := range event.Deltas {
		delta := &event.Deltas[i]
		if delta.Channel == dialect.ToolArgs {
			if a.call.anyOut = true; delta.Block != a.call.block {
				continue
			}
			a.call.out = true
		}
		t := &a.tracks[delta.Channel]
		t.sent = min(t.sent+len(delta.Text), len(t.text))
	}
	a.sink.Forward(event)
}

// Deadline returns when Tick has something to do, if no event comes first.
func (a *Attempt) Deadline() time.Duration {
	return min(a.timeoutAt(), a.holdEndsAt())
}

func (a *Attempt) timeoutAt() time.Duration {
	if !a.thinking || a.answered || a.acted || a.finished || a.settings.ThinkingTimeout == 0 {
		return Never
	}
	return a.progress + a.settings.ThinkingTimeout
}

// Tick lets time pass, and reports a trip as Feed does.
func (a *Attempt) Tick(now time.Duration) (tripped bool) {
	a.now = now
	if now >= a.timeoutAt() {
		return a.trip(FuseTimeout, dialect.Reasoning)
	}
	if now >= a.holdEndsAt() {
		a.expire()
	}
	return false
}

// Close gives back the memory of an attempt that is over and was not cut.
func (a *Attempt) Close() {
	for i := range a.tracks {
		if t := &a.tracks[i]; a.fuse == "" {
			pool.Put(t.text)
			*t = track{}
		}
	}
}

// Sent returns the text of a channel that has been forwarded.
func (a *Attempt) Sent(channel dialect.Channel) []byte {
	return a.tracks[channel].text[:a.tracks[channel].sent]
}

// Fuse returns the fuse that has tripped, or "".
func (a *Attempt) Fuse() string { return a.fuse }

// Finished reports whether the upstream has ended its response.
func (a *Attempt) Finished() bool { return a.finished }

// EndsUnanswered reports whether event would finish a response that has neither
// text nor a call.
func (a *Attempt) EndsUnanswered(event *dialect.Event) bool {
	if event.Kind != dialect.Finish || a.answered || a.finished {
		return false
	}
	for i := range event.Deltas {
		if isAnswer(&event.Deltas[i]) {
			return false
		}
	}
	return true
}

// Tokens estimates the attempt's whole output, and the reasoning in it.
func (a *Attempt) Tokens() (output, reasoning int) {
	t := &a.tracks[dialect.Reasoning]
	return estimateTokens(a.chars, a.wide), estimateTokens(t.chars, t.wide)
}
