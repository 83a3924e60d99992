package splice

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"loopproxy/internal/fence"
)

const wideStops = "。！？"

var sentenceEnd = regexp.MustCompile(`[.!?] |[` + wideStops + `]`)

// boundary returns the end of text's last whole line or sentence. Code and tables have only lines.
func boundary(text []byte) int {
	start := bytes.LastIndexByte(text, '\n') + 1
	line := text[start:]
	if fence.At(text).Open() || bytes.ContainsAny(line, "`|") || bytes.HasPrefix(line, []byte("    ")) {
		return start
	}
	if ends := sentenceEnd.FindAllIndex(line, -1); ends != nil {
		return start + ends[len(ends)-1][1]
	}
	return start
}

// mayPartAt reports whether text may be split at an offset: "1" is not the start of "1024", nor "rm a" of "rm a b".
func mayPartAt(text []byte, at int, inCode bool) bool {
	rest := text[at:]
	if inCode {
		rest = bytes.TrimLeft(rest, " \t\r")
		return len(rest) == 0 || rest[0] == '\n'
	}
	before, _ := utf8.DecodeLastRune(text[:at])
	return len(rest) == 0 || isWhiteSpace(rest[0]) || strings.ContainsRune(wideStops+"：", before)
}

// A retry shows within this much whether it is writing code.
const lookaheadBytes = 2 << 10

// goesOnInCode reads the opening of a retry that follows a cut inside a fence. It reports whether
// that goes on with the code, and whether enough has come to tell.
func goesOnInCode(opening []byte, isAll bool) (inCode, known bool) {
	isAll = isAll || len(opening) > lookaheadBytes
	var first, previous []byte
	for line := range bytes.Lines(opening) {
		if !isAll && !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		if marks, info := fence.Parse(line); marks != nil {
			// Bare marks close the code, unless they come first or something announces them.
			return len(info) == 0 && previous != nil && !announces(previous), true
		}
		if line = bytes.TrimRight(line, whiteSpace); len(line) > 0 {
			if previous = line; first == nil {
				first = line
			}
		}
	}
	return !prose.Match(first), isAll
}

func announces(line []byte) bool {
	return bytes.HasSuffix(line, []byte(":")) || bytes.HasSuffix(line, []byte("："))
}

var prose = regexp.MustCompile(`^[\p{Lu}\p{Lo}][^=;{}]*[.:!?：` + wideStops + `]$`)
