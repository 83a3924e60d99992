package detect

import (
	"bytes"
	"regexp"
	"slices"
)

// request is what a prompt says about repetition.
type request struct {
	triples map[uint64]bool // all of its word triples
	units   map[uint64]bool // the triples of its quotations, each read round and round
	counted map[uint64]bool // the words of the lines that name a count
	counts                  // of all lines, but things only of the last few sentences
	lines   int
	// repeats is the least patient shape in which the prompt repeats itself, or shapes if it does not.
	repeats   shape
	ownCopies int // the most copies of anything that it holds in a row
}

func readRequest(prompt []byte, t *Tuning) *request {
	if half := MaxPromptBytes / 2; len(prompt) > MaxPromptBytes {
		prompt = slices.Concat(prompt[:half-1], []byte("\n"), prompt[len(prompt)-half:])
	}
	q := &request{triples: map[uint64]bool{}, units: map[uint64]bool{}, counted: map[uint64]bool{}}
	q.repeats, q.ownCopies = ownRepetition(prompt, t)
	numbers := countReader{}
	q.things = numbers.read(prompt[max(0, len(prompt)-t.LongLine):]).things
	var line makeup
	var words triple
	for text := range bytes.Lines(prompt) {
		line.take(text)
		for _, word := range line.words {
			q.triples[words.next(word)] = true
		}
		q.takeQuotations(text)
		c := numbers.read(text)
		q.lines, q.named, q.copies, q.items = q.lines+1, q.named || c.named, q.copies || c.copies, max(q.items, c.items)
		if c.named {
			for _, word := range line.words {
				q.counted[word] = true
			}
		}
	}
	return q
}

// quotation is a few words in quotation marks that stand in a sentence, unlike the strings of code and JSON.
var quotation = regexp.MustCompile(`\pL:? ["'“‘«„]([^"'“”‘’«»]{2,96})["'“”’»](?:$|[^\pL:])|[“‘「『]([^”’」』]{2,96})[”’」』]`)

// takeQuotations adds the triples that arise where a quoted unit follows itself, which are most of those of a short one.
func (q *request) takeQuotations(line []byte) {
	if !bytes.ContainsAny(line, `"'“‘«„「『`) || isCode(line) {
		return
	}
	for _, found := range quotation.FindAllSubmatch(line, -1) {
		var unit makeup
		var words triple
		unit.take(slices.Concat(found[1], found[2]))
		for _, word := range slices.Repeat(unit.words, 3) {
			q.units[words.next(word)] = true
		}
	}
}

// ownRepetition returns the least patient shape in which a prompt would be held, or shapes, and its most copies.
func ownRepetition(prompt []byte, t *Tuning) (least shape, copies int) {
	d, least := New(Text, Options{Tuning: t}), shapes
	for d.reader.window = prompt; d.advance(); {
		for _, s := range d.signals {
			if s.gathered().level.bytes < t.HoldPool {
				continue
			}
			if found := s.find(&d.reader); found.suspect && !found.early {
				least = min(least, found.shape)
				if found.exact && found.shape == records {
					copies = max(copies, found.items)
				}
			}
		}
	}
	return least, copies
}

// callsFor reports whether the request explains the repetition that the reader has come to.
// Most long prompts hold some number or some log, and neither explains chatter.
func (q *request) callsFor(r *reader, s shape) bool {
	inAnswer := r.channel != Reasoning
	switch {
	case q.repeats == chatter, inAnswer && q.copies:
		return true
	case s >= records || s == phrase && inAnswer:
		if q.named || q.repeats < shapes {
			return true
		}
	}
	return q.quotes(r.recent(), inAnswer, r.tuning)
}

// dictated returns how many copies the request counts, if it also quotes what repeats.
func (q *request) dictated(r *reader) int {
	if r.channel == Reasoning || !q.copies || !q.quotes(r.recent(), true, r.tuning) {
		return 0
	}
	return q.items
}

// room returns how many items of a run a count in the request explains. Such a count may be
// about something else, so it explains no more than that.
func (q *request) room(r *reader, isExact bool) int {
	if r.channel == Reasoning {
		return q.ownCopies
	}
	room := max(q.ownCopies, q.items)
	if isLineByLine(r.recent()) {
		room = max(room, q.things)
		if !isExact { // a label for each line of the request
			room = max(room, q.lines)
		}
	}
	return room
}

// isLineByLine reports whether text has line breaks and no paragraphs.
func isLineByLine(text []byte) bool {
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte(`\n`), []byte("\n")), []byte("\r"), nil)
	return bytes.Count(text, []byte("\n")) > 1 && !bytes.Contains(text, []byte("\n\n"))
}

// quotes reports whether the request holds the wording of text, or all its words beside a count.
func (q *request) quotes(text []byte, inAnswer bool, t *Tuning) bool {
	var recent makeup
	recent.take(text)
	if len(recent.words) < 2 {
		return false
	}
	var words triple
	quoted, allCounted := 0, true
	for _, word := range recent.words[1:] { // the first may be cut short
		if hash := words.next(word); q.triples[hash] || inAnswer && q.units[hash] {
			quoted++
		}
		allCounted = allCounted && q.counted[word]
	}
	return allCounted || quoted*100 >= len(recent.words)*t.QuotePercent
}
