package detect

import (
	"bytes"
	"unicode/utf8"

	"loopproxy/internal/fence"
)

// shape is the kind of writing that repeats, from the least to the most likely to be meant.
type shape uint8

const (
	chatter shape = iota // sentences and clauses
	phrase               // words, a formula or marks that run on in one line, and blank space
	records              // lists, tables, logs, lines of code and padding
	data                 // numbers and grids
	shapes
)

// layout follows the lines and code fences around the fragments.
type layout struct {
	fence         fence.State
	lineStart     int  // the offset of this line, or of its last JSON key
	sentenceStart int  // the offset of the last punctuation
	midLine       bool // the next fragment does not begin a line
	brackets      int  // left open in this line
	indented      bool // the next line is
	introduced    bool // the lines of this paragraph follow a colon
	inTable       bool // this line is a row, however long it grows
	inRecord      bool // this line is laid out as one
}

// classify takes the next fragment and sets its shape.
func (l *layout) classify(f *fragment, channel Channel, t *Tuning) {
	if !l.midLine {
		l.beginLine(f, channel)
	}
	if f.isField = f.marks > 1 && bytes.Contains(f.text, []byte(`":`)); f.isField {
		l.lineStart, l.inRecord = f.start, true
	}
	l.brackets += f.opened
	f.shape = ownShape(f, f.end-l.sentenceStart < t.LongLine, t)
	switch isBlank := f.letters+f.digits+f.symbols+f.marks == 0; {
	case l.inTable, l.brackets > 0 && f.ending == endsClause:
		f.shape = max(f.shape, records)
	case isBlank, l.runsOn(f, t):
	case f.letters == 0 && f.shape != chatter:
		f.shape = data
	case l.inRecord, f.shape == phrase:
		f.shape = max(f.shape, records)
	}
}

func (l *layout) beginLine(f *fragment, channel Channel) {
	l.lineStart, l.brackets, l.inTable = f.start, 0, f.text[0] == '|'
	l.inRecord = l.fence.Line(f.text) || l.fence.Open() || isLogLine(f.text)
	// Lists and labels in reasoning are how a model thinks, and no records that a user is waiting for.
	if channel != Reasoning {
		l.inRecord = l.inRecord || l.indented || isListItem(f.text) || isField(f.text) || isComment(f.text) || l.introduced && len(f.text) > minClause
	}
}

// leave notes what the end of a fragment says about the next. Blank space stays with the one before.
func (l *layout) leave(f *fragment) {
	if f.ending != endsAnywhere {
		l.sentenceStart = f.end
	}
	body := trimBlank(f.text)
	l.midLine = bytes.IndexByte(f.text[len(body):], '\n') < 0 && !bytes.HasSuffix(body, []byte(`\n`))
	if !l.midLine {
		isLead := bytes.HasSuffix(body, []byte(":")) || bytes.HasSuffix(body, []byte("："))
		endsParagraph := bytes.Count(f.text[len(body):], []byte("\n")) > 1
		// A lead that keeps coming is chatter itself.
		l.introduced = isLead && !f.exact.isKnown() || l.introduced && !endsParagraph && !isLead
	}
	l.indented = bytes.HasSuffix(f.text, []byte("  ")) || f.text[len(f.text)-1] == '\t'
}

// runsOn reports whether the fragment stands too far into its line for that to be a row or an item.
func (l *layout) runsOn(f *fragment, t *Tuning) bool { return f.start-l.lineStart >= t.LongLine }

// ownShape judges a fragment without regard to the line that it stands in.
func ownShape(f *fragment, inSentence bool, t *Tuning) shape {
	isSpaced := f.spaces > 0 && f.spaces*2 >= f.marks+f.symbols || f.ideographs*2 > len(f.words)
	switch {
	case f.digits > 0 && f.digits >= f.letters:
		return data
	case f.letters == 0 && f.ending == endsSentence && bytes.Contains(f.text, []byte("...")) && !bytes.Contains(f.text, []byte("....")):
		return chatter // an ellipsis stands for words
	case !f.isWordy(t):
		return phrase
	case f.ending == endsAnywhere && f.letters == f.chars:
		return records // one endless word: padding, base64 or a gene
	case f.ending == endsSentence, isSpaced && (f.ending != endsAnywhere || inSentence && f.symbols == 0):
		return chatter
	}
	return phrase
}

func isListItem(line []byte) bool {
	line = bytes.TrimLeft(line, "0123456789")
	r, size := utf8.DecodeRune(line)
	return bytes.ContainsRune([]byte("-*+•.)、"), r) && len(line) > size && (line[size] == ' ' || size > 1)
}

// isField reports whether a line begins as markup does, or with a label and its value.
func isField(line []byte) bool {
	head := line[:min(len(line), minClause)]
	return line[0] == '<' || bytes.HasPrefix(line, []byte(`\t`)) ||
		bytes.Contains(head, []byte(": ")) || bytes.Contains(head, []byte("："))
}

func isComment(line []byte) bool {
	switch string(line[:min(len(line), 2)]) {
	case "//", "/*", "# ", ";;":
		return true
	}
	return bytes.HasPrefix(line, []byte("-- "))
}

// logStarts begin the lines of logs, stack traces and quotations.
var logStarts = bytes.Split([]byte(`[/> /at /File "/ERROR/WARN/INFO/DEBUG/FAIL/error/warning/npm `), []byte("/"))

func isLogLine(line []byte) bool {
	for _, start := range logStarts {
		if line[0] == start[0] && bytes.HasPrefix(line, start) {
			return true
		}
	}
	word, _, _ := bytes.Cut(line, []byte(" "))
	if label, ok := bytes.CutSuffix(word, []byte(":")); ok {
		return bytes.HasSuffix(label, []byte("Error")) || bytes.HasSuffix(label, []byte("Warning")) || bytes.HasSuffix(label, []byte("Exception"))
	}
	if holdsTime(line[:min(len(line), minClause)]) {
		return true
	}
	// A date, and not the number of a list item.
	rest := bytes.TrimLeft(word, "0123456789")
	return len(rest) < len(word) && len(rest) > 1 && bytes.IndexByte([]byte("-/"), rest[0]) >= 0 && rest[1]-'0' < 10
}

func holdsTime(text []byte) bool {
	i := bytes.IndexByte(text, ':')
	return i > 0 && i+1 < len(text) && text[i-1]-'0' < 10 && text[i+1]-'0' < 10
}
