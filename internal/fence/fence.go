// Package fence reads the code fences of Markdown.
package fence

import (
	"bytes"
	"strings"
)

// State says whether a text, read line by line, stands inside a fence. The zero value is outside.
type State struct {
	opening string // the line that opened the fence, without its line end
	marks   string // its run of backticks or tildes
}

// At returns the state at the end of text. An unfinished last line counts as a line.
func At(text []byte) State {
	var s State
	for line := range bytes.Lines(text) {
		s.Line(line)
	}
	return s
}

// Line takes the next line, and reports whether it opens or closes a fence.
func (s *State) Line(line []byte) bool {
	marks, info := Parse(line)
	switch {
	case marks == nil:
		return false
	case !s.Open():
		*s = State{opening: string(bytes.TrimRight(line, " \t\r\n")), marks: string(marks)}
	case len(info) == 0 && strings.HasPrefix(string(marks), s.marks):
		*s = State{}
	default:
		return false
	}
	return true
}

// Parse returns the marks of a line that has the form of a fence and the words after them, or nil.
// Any indentation is allowed, since fences stand in lists.
func Parse(line []byte) (marks, info []byte) {
	line = bytes.TrimLeft(line, " \t")
	if len(line) < 3 || line[0] != '`' && line[0] != '~' {
		return nil, nil
	}
	info = bytes.TrimLeft(line, string(line[:1]))
	if marks = line[:len(line)-len(info)]; len(marks) < 3 || bytes.IndexByte(info, '`') >= 0 {
		return nil, nil
	}
	return marks, bytes.TrimSpace(info)
}

// Open reports whether the text is inside a fence.
func (s State) Open() bool { return s.marks != "" }

// Opening returns the line that opened the fence, or "".
func (s State) Opening() string { return s.opening }

// Closing returns a line that would close the fence, or "".
func (s State) Closing() string {
	return s.opening[:strings.Index(s.opening, s.marks)+len(s.marks)]
}
