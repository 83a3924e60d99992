package detect

import (
	"bytes"
	"slices"
)

// request is what a prompt says about repetition.
type request struct {
	triples map[uint64]bool // all of its word triples
	counted map[uint64]bool // the words of the lines that name a count
	// namesCount is set by any count, and asksForCopies by one such as "300 times".
	namesCount, asksForCopies bool
	// endsInCount is set by a count in the last few sentences.
	endsInCount bool
	// repeats is the least patient shape in which the prompt repeats itself, or shapes if it does not.
	repeats shape
}

func readRequest(prompt []byte, t *Tuning) *request {
	if half := MaxPromptBytes / 2; len(prompt) > MaxPromptBytes {
		prompt = slices.Concat(prompt[:half-1], []byte("\n"), prompt[len(prompt)-half:])
	}
	q := &request{triples: map[uint64]bool{}, counted: map[uint64]bool{}, repeats: ownRepetition(prompt, t)}
	q.endsInCount, _ = findCount(prompt[max(0, len(prompt)-t.LongLine):])
	var line makeup
	var words triple
	for text := range bytes.Lines(prompt) {
		line.take(text)
		for _, word := range line.words {
			q.triples[words.next(word)] = true
		}
		if named, copies := findCount(text); named {
			q.namesCount, q.asksForCopies = true, q.asksForCopies || copies
			for _, word := range line.words {
				q.counted[word] = true
			}
		}
	}
	return q
}

// ownRepetition returns the least patient shape in which a prompt would be held, or shapes.
func ownRepetition(prompt []byte, t *Tuning) shape {
	d, least := New(Text, Options{Tuning: t}), shapes
	for d.reader.window = prompt; d.advance(); {
		for _, s := range d.signals {
			if s.gathered().level.bytes < t.HoldPool {
				continue
			}
			if found := s.find(&d.reader); found.suspect && !found.early {
				least = min(least, found.shape)
			}
		}
	}
	return least
}

// callsFor reports whether the request explains the repetition that the reader has come to.
// Most long prompts hold some number or some log, and neither explains chatter.
func (q *request) callsFor(r *reader, s shape) bool {
	inAnswer, recent := r.channel != Reasoning, r.window[max(0, r.at-r.tuning.LongLine):r.at]
	switch {
	case q.repeats == chatter, inAnswer && (q.asksForCopies || q.endsInCount && isLineByLine(recent)):
		return true
	case s >= records || s == phrase && inAnswer:
		if q.namesCount || q.repeats < shapes {
			return true
		}
	}
	return q.quotes(recent, r.tuning)
}

// isLineByLine reports whether text has line breaks and no paragraphs.
func isLineByLine(text []byte) bool {
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte(`\n`), []byte("\n")), []byte("\r"), nil)
	return bytes.Count(text, []byte("\n")) > 1 && !bytes.Contains(text, []byte("\n\n"))
}

// quotes reports whether the request holds the wording of text, or all its words beside a count.
func (q *request) quotes(text []byte, t *Tuning) bool {
	var recent makeup
	recent.take(text)
	if len(recent.words) < 2 {
		return false
	}
	var words triple
	quoted, allCounted := 0, true
	for _, word := range recent.words[1:] { // the first may be cut short
		if q.triples[words.next(word)] {
			quoted++
		}
		allCounted = allCounted && q.counted[word]
	}
	return allCounted || quoted*100 >= len(recent.words)*t.QuotePercent
}
