package detect

import "bytes"

// texture is the kind of writing in a fragment. Data is repeated on purpose far more often than
// sentences are, so each texture needs its own amount of evidence.
type texture uint8

const (
	prose    texture = iota // sentences and clauses
	stutter                 // a lone mark with punctuation after it, close to its last sighting
	listItem                // prose in a list or a table
	filler                  // a few words over and over, with no punctuation
	code                    // code, formulae, names and headings
	marks                   // one stretch of punctuation, emoji or blank space
	padding                 // two or three different letters
	data                    // numbers, grids, and the lines of a code block
	textures
)

// fragment is a sentence, clause or line, with what the rules need to know about it.
type fragment struct {
	tally
	sighting
	start, end int // byte offsets in all text written
	ending     ending
	texture    texture
	wordy      bool // it is made of words, whatever its texture
	inCode     bool // it stands in a code block, or among code that lacks a fence
	tag        int  // bytes of the control token that it ends with
	maskedSeen int  // earlier sightings, whatever its numbers were
}

func (f *fragment) size() int  { return f.end - f.start }
func (f *fragment) chars() int { return max(1, f.size()-f.trailing) }

// justSeen reports whether the same fragment came no more than one full fragment ago.
func (f *fragment) justSeen() bool { return f.seen > 0 && f.gap <= maxFragment }

// ownTexture judges the fragment without regard to the layout around it.
func (f *fragment) ownTexture(text []byte) texture {
	switch {
	case f.letters+f.digits == 0:
		return f.markTexture(text)
	case f.letters == 0, f.letters <= f.digits && f.symbols < 4:
		return data
	case f.wide*6 >= f.length,
		f.ending == endsSentence && f.letters > 1 && f.letters > 2*(f.symbols+f.digits),
		f.ending != endsLine && f.readsAsWords():
		if f.ending == endsAnywhere && f.justSeen() {
			return filler
		}
		return prose
	case f.wide > 0, f.variety >= 4:
		return code
	case f.digits > 0:
		return data
	}
	return padding
}

// markTexture tells a flood of marks from the rows of a grid.
func (f *fragment) markTexture(text []byte) texture {
	switch {
	case f.ending == endsSentence && bytes.HasSuffix(text, []byte("...")) && !bytes.HasSuffix(text, []byte("....")):
		return prose // an ellipsis stands for words
	case !f.justSeen(), f.length > 8 && f.ending != endsAnywhere && f.ending != endsClause:
		return data
	case f.ending == endsAnywhere, f.ending == endsLine && f.size() > 8:
		return marks
	}
	return stutter
}

// layout follows the Markdown around the fragments.
type layout struct {
	fences    int  // open code fences; a fenced Markdown file holds more of them
	codeUntil int  // the offset up to which text is taken for code that lacks a fence
	lineStart int  // the offset of this line
	midLine   bool // the next fragment does not begin a line
	inList    bool // this line is an item of a list or a row of a table
}

const (
	codeReach = 1024 // how far one sign of code colours the text after it, in bytes
	longLine  = 200  // past this, a line in a code block is running text, such as a string in JSON
)

// place sets the fragment's texture and inCode. Text is the whole fragment.
func (l *layout) place(f *fragment, text []byte) {
	body := text[:f.length]
	if !l.midLine {
		l.lineStart = f.start
		l.beginLine(body)
	}
	l.midLine = true
	for _, b := range text[f.length:] {
		l.midLine = l.midLine && b != '\n'
	}
	if f.keys > 0 || !l.midLine && opensBlock(body) {
		l.codeUntil = f.end + codeReach
	}
	f.inCode = l.fences > 0 || f.start < l.codeUntil

	f.texture = f.ownTexture(body)
	f.wordy = f.texture == prose || f.texture == filler || f.readsAsWords()
	switch {
	case l.fences == 0:
		if l.inList && f.texture == prose {
			f.texture = listItem
		}
	case f.texture == stutter, f.texture == marks:
		f.texture = marks
	case f.texture <= code && f.end-l.lineStart > longLine:
		f.texture = code
	default:
		f.texture = data // a quoted log may repeat one line for a page
	}
}

func (l *layout) beginLine(body []byte) {
	l.inList = len(body) > 0 && (body[0] == '-' || body[0] == '|') || bytes.HasPrefix(body, []byte("* "))
	if !bytes.HasPrefix(body, []byte("```")) {
		return
	}
	if l.fences > 0 && body[len(body)-1] == '`' {
		l.fences--
	} else if bytes.IndexByte(bytes.TrimLeft(body, "`"), '`') < 0 {
		l.fences++
	}
}

// opensBlock reports whether a line ends as only code does. LaTeX's \[ is not code.
func opensBlock(line []byte) bool {
	n := len(line)
	return n > 0 && (line[n-1] == '{' || line[n-1] == '[') && (n == 1 || line[n-2] != '\\')
}
