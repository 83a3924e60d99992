package detect

import (
	"encoding/binary"
)

// Text is judged a fragment at a time. Where a fragment ends depends only on the text since it
// began, so the same sentence gives the same fragments wherever it stands and however it arrives.
const (
	minClause   = 24 // a comma ends a fragment only from this length on, so that rows and lists stay whole
	maxFragment = 96
	lookahead   = 4 // bytes needed to judge a position: the longest code point
)

// ending is what closed a fragment.
type ending uint8

const (
	endsNot      ending = iota
	endsAnywhere        // no punctuation came in time
	endsClause
	endsLine
	endsTag // a control token
	endsSentence
)

var (
	mayEnd = byteSet(".!?,;\n\\>\xe0\xe3\xef") // the first byte of everything that can end a fragment
	closes = byteSet(`"')*`)                   // these, then blank space, stay with the fragment that they follow
	blank  = byteSet(" \t\r\n")
)

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// splitter finds the end of one fragment after another, and reads each byte once
// however often it is asked.
type splitter struct {
	scanned int
	ending  ending
}

// next returns the length of the fragment that text starts with, or 0 if it needs more text.
// The next call must then pass the same text, extended.
func (s *splitter) next(text []byte) (int, ending) {
	view := text[:max(0, min(len(text)-lookahead, maxFragment))]
	i, end := s.scanned, s.ending
	for end == endsNot {
		if i = skipPlain(view, i); i >= len(view) {
			break
		}
		var width int
		end, width = endingAt(text, i)
		i += width
	}
	for end != endsNot && i < len(view) && (blank[view[i]] || closes[view[i]] && !blank[view[i-1]]) {
		i++
	}
	if i >= len(view) && len(view) < maxFragment {
		if end == endsNot {
			i = skipPlain(text[:min(len(text), maxFragment)], i) // plain bytes need no lookahead
		}
		s.scanned, s.ending = i, end
		return 0, endsNot
	}
	*s = splitter{}
	if end == endsNot {
		return landmark(text), endsAnywhere
	}
	return i, end
}

// skipPlain moves i past the bytes that cannot end a fragment.
func skipPlain(text []byte, i int) int {
	for i < len(text) && !mayEnd[text[i]] {
		i++
	}
	return i
}

// endingAt says whether the mark at text[i] ends a fragment, and how wide it is.
func endingAt(text []byte, i int) (ending, int) {
	end, width := endsNot, 1
	switch next := text[i+1]; text[i] {
	case '.', '!', '?':
		if blank[next] || closes[next] || next == '\\' && text[i+2] == 'n' {
			end = endsSentence
		}
	case ',', ';':
		end = endsClause
	case '\n':
		end = endsLine
	case '\\': // a line break inside a JSON string
		if next == 'n' {
			end, width = endsLine, 2
		}
	case '>':
		if controlToken(text[:i+1]) > 0 {
			end = endsTag
		}
	default:
		switch string(text[i : i+3]) {
		case "。", "！", "？", "；", "।":
			end, width = endsSentence, 3
		case "，", "、":
			end, width = endsClause, 3
		}
	}
	if end == endsClause && i < minClause {
		end = endsNot
	}
	return end, width
}

// landmark picks where to cut text that has no punctuation: in front of the four bytes that hash
// lowest. A fixed length would cut each round of a cycle in a different place.
func landmark(text []byte) int {
	best, lowest := maxFragment, ^uint32(0)
	for i := maxFragment / 2; i < maxFragment; i++ {
		h := binary.LittleEndian.Uint32(text[i:]) * 0x9E3779B1 >> 1
		if text[i-1] != ' ' {
			h |= 1 << 31 // inside a word only if there is no other place
		}
		if h <= lowest {
			best, lowest = i, h
		}
	}
	return runeStart(text, best)
}
