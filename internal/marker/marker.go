// Package marker holds every word that the proxy puts into a conversation,
// and the grammar by which it knows its own words again.
//
// Clients store markers and notices, so the grammar must stay readable, and
// the placeholder must stay the same or every cached prefix is lost.
package marker

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Placeholder stands in history where a loop, marker or notice was.
const Placeholder = "[repeated output removed]"

const (
	opening = "[loopproxy"
	// anchorBytes of the text ahead of the stub enter the checksum, so that
	// even a marker with no stub matches only where it was written.
	anchorBytes = 16
)

var (
	markerLine = regexp.MustCompile(`^(\[loopproxy cut: [a-z-]+, (?:retry \d+|no retry), stub (\d{1,9})) #([0-9a-f]{8})\]$`)
	noticeLine = regexp.MustCompile(`^(\[loopproxy\] .*) #([0-9a-f]{8})$`)
)

// Cut describes a marker. Retry counts from 1, and is 0 if none follows.
type Cut struct {
	Cause string
	Retry int
}

// After returns the marker, on a line of its own, that follows text. The last
// stub bytes of text are loop.
func (c Cut) After(text []byte, stub int) string {
	next := "no retry"
	if c.Retry > 0 {
		next = "retry " + strconv.Itoa(c.Retry)
	}
	healthy, loop := text[:len(text)-stub], text[len(text)-stub:]
	head := fmt.Sprintf("%s cut: %s, %s, stub %d", opening, c.Cause, next, utf8.RuneCount(loop))
	// Some clients trim a block, so white space at its start is no anchor.
	healthy = bytes.TrimLeftFunc(healthy, unicode.IsSpace)
	anchor := healthy[max(0, len(healthy)-anchorBytes):]
	return fmt.Sprintf("\n%s #%08x]\n", head, extend(extend(extend(0, []byte(head)), loop), anchor))
}

// Seal makes a notice of one line of text.
func Seal(text string) string {
	line := opening + "] " + text
	return fmt.Sprintf("%s #%08x", line, extend(0, []byte(line)))
}

// Found is a notice, or a marker with its stub.
type Found struct {
	Start, End int
	IsMarker   bool
}

// Find returns our markers and notices in text, in order.
func Find(text []byte) []Found {
	if !bytes.Contains(text, []byte(opening)) {
		return nil
	}
	var found []Found
	start, floor := 0, 0 // no stub reaches back past a marker, which keeps this linear
	for whole := range bytes.Lines(text) {
		line := bytes.TrimRight(whole, "\r\n")
		end := start + len(line)
		if !bytes.HasPrefix(line, []byte(opening)) {
			line = nil
		}
		if isNotice(line) {
			found, floor = append(found, Found{Start: start, End: end}), end
		} else if match := markerLine.FindSubmatch(line); match != nil {
			if stub, ok := stubBefore(text[floor:start], match); ok {
				found = append(found, Found{Start: floor + stub, End: end, IsMarker: true})
			}
			floor = end
		}
		start += len(whole)
	}
	return found
}

func isNotice(line []byte) bool {
	match := noticeLine.FindSubmatch(line)
	return match != nil && extend(0, match[1]) == checksum(match[2])
}

// stubBefore returns where in text the stub that a marker names begins.
func stubBefore(text []byte, match [][]byte) (int, bool) {
	text = bytes.TrimSuffix(text, []byte{'\n'})
	start := len(text)
	for chars, _ := strconv.Atoi(string(match[2])); chars > 0; chars-- {
		if start == 0 {
			return 0, false
		}
		_, size := utf8.DecodeLastRune(text[:start])
		start -= size
	}
	sum := extend(extend(0, match[1]), text[start:])
	for anchor := range min(anchorBytes, start) + 1 {
		if extend(sum, text[start-anchor:start]) == checksum(match[3]) {
			return start, start < len(text) || anchor > 0 || opensBlock(text)
		}
	}
	return 0, false
}

// opensBlock reports whether nothing of the model's precedes a marker. Only
// there can one with neither stub nor anchor be ours.
func opensBlock(before []byte) bool {
	before = bytes.TrimSpace(before)
	return len(before) == 0 || bytes.HasSuffix(before, []byte(Placeholder)) || bytes.HasSuffix(before, []byte("<think>"))
}

func extend(sum uint32, text []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, text) }

func checksum(hex []byte) uint32 {
	sum, _ := strconv.ParseUint(string(hex), 16, 32)
	return uint32(sum)
}

// SaysOff reports whether the first or last line of a user's text is
// "loopproxy: off".
func SaysOff(text []byte) bool {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	first, _, _ := bytes.Cut(text, []byte{'\n'})
	return offLine.Match(first) || offLine.Match(text[bytes.LastIndexByte(text, '\n')+1:])
}

// A Chinese keyboard types the wide colon.
var offLine = regexp.MustCompile(`(?i)^\s*loopproxy\s*[:：]\s*off\s*$`)
