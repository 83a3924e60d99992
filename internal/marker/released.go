package marker

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// The forms of the first release, which are still in clients' histories.

var releasedMarker = regexp.MustCompile(`^(\[loopproxy cut: [a-z-]+, (?:retry \d+|no retry), stub (\d{1,9})) #([0-9a-f]{8})\]$`)

// releasedPlaceholder was the reasoning of an answer that had none.
const releasedPlaceholder = "[repeated output removed]"

func opensWithPlaceholder(text []byte) bool {
	rest, found := bytes.CutPrefix(text, []byte(releasedPlaceholder))
	return found && (len(rest) == 0 || rest[0] == '\n')
}

// releasedStubBefore returns where in text the stub that a released marker names begins.
func releasedStubBefore(text []byte, match [][]byte) (int, bool) {
	const anchorBytes = 16
	text = bytes.TrimSuffix(text, []byte{'\n'})
	start := len(text)
	for chars, _ := strconv.Atoi(string(match[2])); chars > 0; chars-- {
		if start == 0 {
			return 0, false
		}
		_, size := utf8.DecodeLastRune(text[:start])
		start -= size
	}
	sum := checksumOf(match[1]).with(text[start:])
	for anchor := range min(anchorBytes, start) + 1 {
		if sum.with(text[start-anchor:start]) == checksum(fromHex(match[3])) {
			opens := opensBlock(text) || bytes.HasSuffix(bytes.TrimSpace(text), []byte(releasedPlaceholder))
			return start, start < len(text) || anchor > 0 || opens
		}
	}
	return 0, false
}
