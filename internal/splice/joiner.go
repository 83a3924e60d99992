// Package splice joins the visible text of several attempts into one answer that reads right.
package splice

import (
	"bytes"
	"slices"

	"loopproxy/internal/fence"
)

// Joiner follows the text that a client has, from the first cut on. The zero value is ready for that cut.
type Joiner struct {
	// visible is all of it, loops and our words included.
	visible []byte
	// sound is the answer so far as the model would have written it: healthy, and up to a boundary.
	// core is the same without the first copy of each loop, which a retry that starts over may leave out.
	// merged is core without the fences by which a retry may only have opened the code again.
	sound, core, merged []byte
	// broken is set if visible does not end as sound does.
	broken bool
	// unjoined is set if none of the text that was cut last has gone out.
	unjoined bool
	retry    *retry
}

// retry is the text of an attempt after the first.
type retry struct {
	overlap *overlap
	// waiting is new text that has yet to be led in.
	waiting []byte
	ledIn   bool
	// link joins sound and theirs, which is the new text that has gone out.
	link, theirs []byte
}

// Cut describes the text of an attempt that was cut. Offsets count bytes.
type Cut struct {
	Text []byte
	// Sent is how much was forwarded, Healthy where the loop begins, and FirstCopy where the text that it repeats does.
	Sent, Healthy, FirstCopy int
	// MidWay is set if the model was still writing this text.
	MidWay bool
}

// Cut returns the healthy text that the client has yet to get, and how many bytes of loop it has.
func (j *Joiner) Cut(c Cut) (rest []byte, stub int) {
	stub = max(0, c.Sent-c.Healthy)
	// The stop that ends the last good sentence often ends the loop's unit too.
	c.FirstCopy = c.Healthy - len(bytes.TrimLeft(c.Text[c.FirstCopy:c.Healthy], whiteSpace+".!?"+wideStops))
	switch {
	case j.retry == nil:
		j.retry = &retry{overlap: newOverlap(), ledIn: true}
		j.Feed(c.Text[:c.Sent])
		fallthrough
	case j.retry.ledIn:
		rest = j.Feed(c.Text[min(c.Sent, c.Healthy):c.Healthy])
	default: // nothing has gone out, so none of the loop need, nor a sentence that breaks off
		if j.Resume(); c.MidWay {
			c.Healthy = boundary(c.Text[:c.FirstCopy])
			c.FirstCopy = c.Healthy
		}
		rest, stub = slices.Concat(j.Feed(c.Text[:c.Healthy]), j.flush()), 0
	}
	r := j.retry
	stub = min(stub, len(r.theirs))
	healthy := r.theirs[:len(r.theirs)-stub]
	if len(healthy) > 0 {
		j.sound = slices.Concat(j.sound, r.link, healthy)
		unlooped := healthy[:max(0, len(healthy)-(c.Healthy-c.FirstCopy))]
		j.core, j.merged = slices.Concat(j.core, r.link, unlooped), merge(j.merged, r.link, unlooped)
		if j.broken = false; c.MidWay {
			j.sound, j.core, j.merged = j.sound[:boundary(j.sound)], j.core[:boundary(j.core)], j.merged[:boundary(j.merged)]
		}
	}
	j.broken, j.unjoined = j.broken || stub > 0 || c.MidWay, !r.ledIn
	return rest, stub
}

// merge joins two texts, leaving out the fences between them if the second opens the code in which the first ends.
func merge(before, link, text []byte) []byte {
	line, rest, _ := bytes.Cut(text, []byte("\n"))
	if marks, _ := fence.Parse(line); marks != nil && len(link) > 0 && fence.At(before).Closing() == string(marks) {
		link, text = nil, rest
	}
	return slices.Concat(before, link, text)
}

// Sound returns the answer so far, for the model to go on from.
func (j *Joiner) Sound() []byte { return j.sound }

// Visible returns all the text that the client has.
func (j *Joiner) Visible() []byte { return j.visible }

// HasText reports whether the client has any but white space.
func (j *Joiner) HasText() bool { return !isBlank(j.visible) }

// AddOurs notes words of ours that the client gets.
func (j *Joiner) AddOurs(words string) { j.visible, j.broken = append(j.visible, words...), true }

// NewParagraph returns what must come between the client's text and a paragraph that is outside any code.
func (j *Joiner) NewParagraph() string {
	if !j.HasText() {
		return ""
	}
	if closing := j.closeFence(); closing != "" {
		return closing + "\n\n"
	}
	return "\n\n"[min(2, len(j.visible)-len(bytes.TrimRight(j.visible, "\n"))):]
}

// Continuation returns what must come between the client's text and the rest of the text that was cut last.
func (j *Joiner) Continuation() string {
	if !j.broken && !j.unjoined {
		return ""
	}
	return j.NewParagraph()
}

func (j *Joiner) closeFence() string {
	closing := fence.At(j.visible).Closing()
	if closing != "" && !bytes.HasSuffix(j.visible, []byte("\n")) {
		return "\n" + closing
	}
	return closing
}

// Resume begins a retry.
func (j *Joiner) Resume() {
	j.retry = &retry{overlap: newOverlap(j.sound, j.merged, j.core), ledIn: !j.HasText()}
}

// Feed takes the retry's next text, and returns what is to be sent now.
func (j *Joiner) Feed(text []byte) []byte { return j.pass(j.retry.overlap.feed(text), false) }

// End returns what is still to be sent when the retry's text is over.
func (j *Joiner) End() []byte {
	rest := j.flush()
	// Had we misjudged where the retry took up, its fences would be the wrong way round.
	if fence.At(j.sound).Open() && (j.retry.ledIn || !isBlank(j.retry.waiting)) {
		closing := j.closeFence()
		rest, j.visible = append(slices.Clip(rest), closing...), append(j.visible, closing...)
	}
	return rest
}

func (j *Joiner) flush() []byte { return j.pass(j.retry.overlap.settle(), true) }

func (j *Joiner) pass(text []byte, isAll bool) []byte {
	r, start := j.retry, len(j.visible)
	if !r.ledIn {
		r.waiting = append(r.waiting, text...)
		if text, r.ledIn = j.leadIn(isAll); !r.ledIn {
			return nil
		}
	}
	j.visible, r.theirs = append(j.visible, text...), append(r.theirs, text...)
	return j.visible[start:len(j.visible):len(j.visible)]
}

// leadIn writes what stands between the client's text and the retry's, once that can be told, and returns the latter.
func (j *Joiner) leadIn(isAll bool) (text []byte, ok bool) {
	r := j.retry
	resumes, code := r.overlap.resumes, fence.At(j.sound)
	if isBlank(r.waiting) {
		return nil, false
	}
	if resumes != nil && !j.broken {
		return r.waiting, true
	}
	text = bytes.TrimLeft(r.waiting, "\r\n")
	goesOn, known := resumes != nil, true
	if goesOn {
		code = resumes.fence
		// What it goes on from may lack the loop's first copy, in which the sound text ends.
		if bytes.Contains(resumes.trailing, []byte("\n")) && !bytes.HasSuffix(j.sound, []byte("\n")) {
			r.link = []byte("\n")
		}
	} else if code.Open() {
		goesOn, known = goesOnInCode(text, isAll)
	}
	// The client's code is closed already, and is not opened again only to be closed.
	if known && goesOn && code.Open() {
		var rest []byte
		var closes bool
		if rest, closes, known = afterClosing(text, code, isAll); closes {
			text, goesOn, known = rest, false, !isBlank(rest)
		}
	}
	if !known {
		return nil, false
	}
	if !goesOn {
		if r.link = []byte(fence.At(j.sound).Closing()); len(j.sound) > 0 {
			r.link = append(r.link, "\n\n"...)
		}
		code = fence.State{}
	}
	j.visible = append(j.visible, j.NewParagraph()...)
	if code.Open() {
		j.visible = append(j.visible, code.Opening()+"\n"...)
	} else if !bytes.HasPrefix(text, []byte("  ")) {
		text = bytes.TrimPrefix(text, []byte(" "))
	}
	return text, true
}
