package guard

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"loopproxy/internal/fence"
)

const (
	markupName = "DSML"
	// endToken may be left behind the markup.
	endToken    = "<｜end▁of▁sentence｜>"
	maxTagBytes = 300
)

// markup finds a tool call that the host has left in a text as DSML tags, unless it is quoted or explained.
type markup struct {
	scanned int
	// partial is set while the text ends in what may become a tag.
	partial bool

	// The tags with which the text ends so far.
	start, tags      int
	invoked, inValue bool
	// spoken is set while they may be words of the sentence in which they began: none has closed.
	spoken bool

	quoting quoting
}

// follow takes the whole text so far.
func (m *markup) follow(text []byte) {
	for m.partial = false; m.scanned < len(text); {
		rest := text[m.scanned:]
		between, _, found := bytes.Cut(rest, []byte{'<'})
		if m.tags > 0 && len(bytes.TrimSpace(between)) > 0 {
			m.prose()
		}
		if m.scanned += len(between); !found {
			return
		}
		rest = rest[len(between):]
		tag, mayGrow := tagAt(rest)
		if mayGrow {
			// A lone bracket in mid-line is far more often code or arithmetic.
			m.partial = len(rest) > len("</") || m.scanned == 0 || text[m.scanned-1] == '\n'
			return
		}
		if tag == nil {
			m.prose()
		} else if string(tag) != endToken && (m.tags > 0 || !m.quoting.at(text, m.scanned)) {
			m.addTag(tag, text[:m.scanned])
		}
		m.scanned += max(1, len(tag))
	}
}

// prose notes words that no call could hold, unless they are a parameter's value.
func (m *markup) prose() {
	if !m.inValue {
		m.tags, m.invoked = 0, false
	}
}

func (m *markup) addTag(tag, before []byte) {
	if m.tags++; m.tags == 1 {
		words, spaced := bytes.CutSuffix(before, []byte(" "))
		last, _ := utf8.DecodeLastRune(words)
		m.start, m.spoken = m.scanned, spaced && unicode.IsLetter(last)
	}
	opens := tag[1] != '/'
	m.spoken = m.spoken && opens
	m.inValue = opens && m.invoked && bytes.Contains(tag, []byte("parameter"))
	m.invoked = m.invoked || opens && bytes.Contains(tag, []byte("invoke"))
}

func (m *markup) isOpen() bool { return m.partial || m.tags > 0 }

// leaks reports whether the text ends in a call. A sentence may end in one tag.
func (m *markup) leaks() bool { return !m.spoken && (m.tags > 1 || m.invoked) }

// tagAt returns the tag with which text begins, or whether more text could make one.
func tagAt(text []byte) (tag []byte, mayGrow bool) {
	text = text[:min(len(text), maxTagBytes)]
	bars := bytes.TrimPrefix(text[1:], []byte("/"))
	name := bytes.TrimLeft(bars, "|｜ ") // some hosts put spaces between special tokens
	switch {
	case len(bars) > 0 && len(name) == len(bars):
		return nil, false
	case bytes.HasPrefix(text, []byte(endToken)):
		return text[:len(endToken)], false
	case len(text) < len(endToken) && bytes.HasPrefix([]byte(endToken), text):
		return nil, true
	case !bytes.HasPrefix(name, []byte(markupName)):
		return nil, len(text) < maxTagBytes && bytes.HasPrefix([]byte(markupName), name)
	}
	if end := bytes.IndexByte(text, '>'); end >= 0 {
		return text[:end+1], false
	}
	return nil, len(text) < maxTagBytes
}

// quoting reads a text's Markdown, once, as far as it is asked about.
type quoting struct {
	read, line, ticks int
	fence             fence.State
}

// at reports whether an offset lies in code or in a quotation.
func (q *quoting) at(text []byte, offset int) bool {
	for ; q.read < offset; q.read++ {
		switch text[q.read] {
		case '`':
			q.ticks++
		case '\n':
			q.fence.Line(text[q.line:q.read])
			q.line, q.ticks = q.read+1, 0
		}
	}
	line := text[q.line:offset]
	return q.fence.Open() || q.ticks%2 == 1 || bytes.HasPrefix(line, []byte(">")) || bytes.HasPrefix(line, []byte("    "))
}

const markupTag = `(?:[|｜]|\\u[fF]{2}5[cC]| )+` + markupName

var (
	openingTag = regexp.MustCompile(`<` + markupTag)
	// Two tags with nothing between them, of which the first closes.
	strayTags = regexp.MustCompile(`</` + markupTag + `[^<>]*>(?:\s|\\n)*</?` + markupTag)
)

// markupInArguments returns where the markup around a value has run into the arguments, or -1.
// A file that quotes a call has its opening tags too.
func markupInArguments(arguments []byte) int {
	if !bytes.Contains(arguments, []byte(markupName)) {
		return -1
	}
	if at := strayTags.FindIndex(arguments); at != nil && !openingTag.Match(arguments[:at[0]]) {
		return at[0]
	}
	return -1
}
