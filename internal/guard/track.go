package guard

import (
	"bytes"

	"loopproxy/internal/detect"
	"loopproxy/internal/tokens"
)

// track is the reasoning, the visible text, or one call's arguments.
type track struct {
	text []byte
	sent int // bytes forwarded
	size tokens.Count

	detector *detect.Detector
	state    detect.State
	// aside counts what the model has written elsewhere since it last wrote here.
	aside int

	// Some hosts send the whole text so far in each delta.
	deltas, growing, lastDelta int
	// Others do so only in the last.
	restated bool
}

const (
	// So many deltas in a row that each begin with the last are no chance.
	snapshotProof = 3
	// "ha" and "haha" are chance.
	leastEchoBytes = 16
	// A host that alternates channels writes less than this between two deltas of one.
	maxAside = 64
)

// add takes a delta, and returns the part of it that is new.
func (t *track) add(delta []byte) []byte {
	switch {
	case len(delta) == 0:
		return nil
	case t.isSnapshots():
		delta = bytes.TrimPrefix(delta, t.text)
	case t.growing+1 == t.deltas && len(delta) > t.lastDelta && bytes.HasPrefix(delta, t.text[len(t.text)-t.lastDelta:]):
		if t.growing++; t.isSnapshots() {
			t.text, t.size, t.sent = t.text[:0], tokens.Count{}, 0
			if t.detector != nil {
				t.detector.Reset()
			}
		}
	}
	t.restated = (t.deltas > 1 || len(delta) >= leastEchoBytes) && bytes.Equal(delta, t.text)
	t.text, t.deltas, t.lastDelta, t.aside = append(t.text, delta...), t.deltas+1, len(delta), 0
	t.size.Add(delta)
	if t.detector != nil {
		t.state = t.detector.Write(delta)
	}
	return delta
}

func (t *track) isSnapshots() bool { return t.growing >= snapshotProof }

// mayBeSnapshots also counts a text that is too short for proof, if none of its deltas speaks against it.
func (t *track) mayBeSnapshots() bool {
	return t.isSnapshots() || t.growing > 0 && t.growing+1 == t.deltas && len(t.text) >= leastEchoBytes
}

func (t *track) forwarded(delta []byte) {
	if t.isSnapshots() {
		t.sent = 0
	}
	t.sent = min(t.sent+len(delta), len(t.text))
}

// isSuspect reports whether the model may be looping here right now.
func (t *track) isSuspect() bool { return t.state != detect.Healthy && t.aside <= maxAside }

// leave notes that the model has gone on to something else.
func (t *track) leave() { t.aside = maxAside + 1 }

// onset returns where the repeating began, or the end if the text is healthy.
func (t *track) onset() int {
	if t.state == detect.Healthy || t.detector == nil {
		return len(t.text)
	}
	return min(t.detector.Verdict().Onset, len(t.text))
}

// forget frees the text. Only its size is still known.
func (t *track) forget() { *t = track{size: t.size, deltas: 2} }
