package detect

import "bytes"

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

// follow takes the next fragment, whose whole text this is, and sets its inCode.
func (l *layout) follow(f *fragment, text []byte) {
	body := text[:f.length]
	if !l.midLine {
		l.lineStart = f.start
		l.beginLine(body)
	}
	l.midLine = true
	for _, b := range text[f.length:] {
		l.midLine = l.midLine && b != '\n'
	}
	if f.hasKey || !l.midLine && opensBlock(body) {
		l.codeUntil = f.end + codeReach
	}
	f.inCode = l.fences > 0 || f.start < l.codeUntil
}

// classify sets the texture of the fragment that follow took last.
func (l *layout) classify(f *fragment, body []byte) {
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
