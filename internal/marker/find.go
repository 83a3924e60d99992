package marker

import (
	"bytes"
	"regexp"
	"strconv"

	"loopproxy/internal/fence"
)

var (
	markerStart = regexp.MustCompile(`^(\[loopproxy: [^\n\[\]#]+ #)([0-9a-f]{6})([0-9a-f]{0,7})\]`)
	noticeLine  = regexp.MustCompile(`^(\[loopproxy\] .*) #([0-9a-f]{8})$`)
)

// Found is words of ours. A marker begins with its stub, and includes the line that closed a fence.
type Found struct {
	Start, End int
	// Words is where the stub and that line end.
	Words    int
	IsMarker bool
	// EndsFence is set if no code fence is open after these words, whatever was before them.
	EndsFence bool
}

// Find returns our words in text, in order.
func Find(text []byte) []Found { return find(text, false) }

// FindInReasoning also returns a marker that follows nothing of its own attempt, wherever it ends a paragraph.
// In Chat Completions, that may be right after the reasoning of an earlier attempt.
func FindInReasoning(text []byte) []Found { return find(text, true) }

func find(text []byte, isReasoning bool) []Found {
	var found []Found
	floor := 0 // no stub reaches back past what looks like a marker, which keeps this linear
	if opensWithPlaceholder(text) {
		floor = len(releasedPlaceholder)
		found = append(found, Found{End: floor})
	}
	for at := floor; ; {
		next := bytes.Index(text[at:], []byte(Opening))
		if next < 0 {
			return found
		}
		at += next
		words, ours := readAt(text, floor, at, isReasoning)
		if words.Words = at; ours {
			found = append(found, words)
		}
		floor, at = max(floor, words.End), max(words.End, at+len(Opening))
	}
}

// readAt reads what opens at text[at]. End is set for anything in the form of a marker, ours or not.
func readAt(text []byte, floor, at int, isReasoning bool) (words Found, ours bool) {
	if match := markerStart.FindSubmatch(text[at:]); match != nil {
		end := at + len(match[0])
		start, ours := stubBefore(text[:at], floor, match, isReasoning && (end == len(text) || bytes.HasPrefix(text[end:], []byte("\n\n"))))
		return Found{Start: start, End: end, IsMarker: true, EndsFence: true}, ours
	}
	if at > 0 && text[at-1] != '\n' && !bytes.HasSuffix(text[:at], []byte("</think>")) {
		return Found{}, false
	}
	line, _, _ := bytes.Cut(text[at:], []byte{'\n'})
	line = bytes.TrimRight(line, " \r")
	if match := releasedMarker.FindSubmatch(line); match != nil {
		start, ours := releasedStubBefore(text[floor:at], match)
		return Found{Start: floor + start, End: at + len(line), IsMarker: true}, ours
	}
	if match := noticeLine.FindSubmatch(line); match != nil && checksumOf(match[1]) == checksum(fromHex(match[2])) {
		return Found{Start: at, End: at + len(line)}, true
	}
	return Found{}, false
}

// stubBefore returns where in text the stub that a marker names begins.
func stubBefore(text []byte, floor int, match [][]byte, needsNoAnchor bool) (int, bool) {
	sum, want, stub := checksumOf(match[1]), checksum(fromHex(match[2])), int(fromHex(match[3]))
	rest, chars := sum.addBackward(text[floor:], stub)
	if chars < stub {
		return 0, false
	}
	start := floor + len(rest)
	if sum.short(stub) == want && (stub > 0 || needsNoAnchor || opensBlock(rest)) {
		return start, true
	}
	// The anchor was shorter if the block was, and a client may have joined that to an earlier one.
	rest = text[:start]
	for range anchorChars {
		if rest, chars = sum.addBackward(rest, 1); chars > 0 && sum.short(stub) == want {
			return start, true
		}
	}
	return 0, false
}

// opensBlock reports whether a marker may be the first thing that an attempt added. Only there
// can one with neither stub nor anchor be ours. Chat and some clients join the attempts.
func opensBlock(before []byte) bool {
	words := bytes.TrimSpace(before)
	return len(words) == 0 || bytes.HasSuffix(words, []byte("<think>")) ||
		bytes.HasSuffix(before, []byte("\n\n")) && !fence.At(before).Open()
}

func fromHex(digits []byte) uint64 {
	n, _ := strconv.ParseUint(string(digits), 16, 32)
	return n
}
