package demo

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// A colour is the parameter of an ANSI graphics sequence.
type colour string

const (
	plain  colour = "0"
	bold   colour = "1"
	dim    colour = "2"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// margin is the room for a paragraph's label.
const margin = 12

// screen writes labelled paragraphs, wrapped at words, as their text arrives.
type screen struct {
	out      io.Writer
	width    int
	coloured bool

	label  string
	colour colour
	column int // zero between paragraphs
	word   strings.Builder
}

func (s *screen) heading(text string) {
	s.endParagraph()
	fmt.Fprintf(s.out, "\n%s\n", s.paint(bold, text))
}

// say writes a whole paragraph.
func (s *screen) say(label string, c colour, format string, args ...any) {
	s.endParagraph()
	s.stream(label, c, fmt.Sprintf(format, args...))
	s.endParagraph()
}

// stream adds text to the paragraph with this label, or starts one.
func (s *screen) stream(label string, c colour, text string) {
	if text == "" {
		return
	}
	if s.column == 0 || label != s.label {
		s.endParagraph()
		s.label, s.colour, s.column = label, c, margin
		fmt.Fprint(s.out, s.paint(c, fmt.Sprintf("  %-*s", margin-2, label)))
	}
	for _, r := range text {
		if r == ' ' || r == '\n' {
			s.endWord()
		} else {
			s.word.WriteRune(r)
		}
	}
}

func (s *screen) endWord() {
	length := utf8.RuneCountInString(s.word.String())
	if length == 0 {
		return
	}
	if s.column > margin && s.column+1+length > s.width {
		fmt.Fprintf(s.out, "\n%*s", margin, "")
		s.column = margin
	}
	fmt.Fprint(s.out, " ", s.paint(s.colour, s.word.String()))
	s.column += 1 + length
	s.word.Reset()
}

func (s *screen) endParagraph() {
	if s.column > 0 {
		s.endWord()
		fmt.Fprintln(s.out)
		s.column = 0
	}
}

// paint resets the colour at once, so that an interrupt leaves the terminal as it was.
func (s *screen) paint(c colour, text string) string {
	if !s.coloured || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
