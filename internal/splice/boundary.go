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
	read, afterBlank := 0, false
	for line := range bytes.Lines(opening) {
		if read += len(line); !isAll && !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		if marks, info := fence.Parse(line); len(info) > 0 {
			return false, true
		} else if marks != nil {
			// Bare marks close the code, unless prose leads up to them, or they come first and code follows at once.
			if first != nil {
				return !announces(previous) && (!afterBlank || !prose.Match(first)), true
			}
			next, _, isWhole := bytes.Cut(opening[read:], []byte("\n"))
			return isBlank(next), isWhole || isAll || !isBlank(next)
		}
		if afterBlank = isBlank(line); !afterBlank {
			if previous = bytes.TrimRight(line, whiteSpace); first == nil {
				first = previous
			}
		}
	}
	return !prose.Match(first), isAll
}

// afterClosing returns what follows the first line of text, if that line closes the code.
// It reports whether enough has come to tell.
func afterClosing(text []byte, code fence.State, isAll bool) (rest []byte, closes, known bool) {
	line, rest, isWhole := bytes.Cut(text, []byte("\n"))
	if !isWhole && !isAll {
		return nil, false, len(bytes.Trim(line, whiteSpace+"`~")) > 0
	}
	return bytes.TrimLeft(rest, "\r\n"), code.Line(line), true
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, whiteSpace)) == 0 }

func announces(line []byte) bool {
	return bytes.HasSuffix(line, []byte(":")) || bytes.HasSuffix(line, []byte("："))
}

// prose matches a line that has a sentence, an item of a list that quotes code, or a row of a table.
var prose = regexp.MustCompile(`^(?:[-*] |\d+\. )?[\p{Lu}\p{Lo}][^=;{}]*(?:[.:!?：]$|[.!?] |[` + wideStops + "])|^[-*] `|^\\|.*\\|$")
