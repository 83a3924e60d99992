package steps

import (
	"bytes"
	"slices"
)

// shapeOf hashes a text without its numbers, and shows each of them to found, which may be nil.
func shapeOf(text []byte, found func(number []byte)) (shape uint64) {
	for done := 0; ; {
		start, end := nextNumber(text, done)
		if shape = mix(shape, hash(text[done:start])); start == len(text) {
			return shape
		}
		if done = end; found != nil {
			found(text[start:end])
		}
	}
}

// nextNumber finds a number with its unit, a time, or a hexadecimal id. With none left, both ends are the text's.
func nextNumber(text []byte, from int) (start, end int) {
	for start = from; start < len(text) && !isDigit(text[start]); {
		start++
	}
	for end = start; end < len(text); end++ {
		joins := (text[end] == '.' || text[end] == ':') && end+1 < len(text) && isDigit(text[end+1])
		if !joins && !isAlphanumeric(text[end]) {
			break
		}
	}
	word := start
	for start < end && word > from && isAlphanumeric(text[word-1]) {
		word--
	}
	const shortestID = 6
	if end-word >= shortestID && (hasPrefix(text[word:], "tmp") || !slices.ContainsFunc(text[word:end], isNotHex)) {
		start = word
	}
	return start, end
}

// clockEnd returns where a number ends if it would change with nothing else changed:
// a time, a duration, a count of tries, or an id of this one run. Otherwise it returns start.
func clockEnd(text []byte, start, end int) int {
	number := text[start:end]
	unit := number[len(number)-lettersAtEnd(number):]
	if len(unit) == 0 && end < len(text) && text[end] == ' ' {
		unit = firstWord(text[end+1:])
	}
	isEpoch := (len(number) == 10 || len(number) == 13 || len(number) > 10 && number[10] == '.') && hasPrefix(number, "17", "18", "19")
	isAddress := len(number) >= 10 && hasPrefix(number, "0x")
	if isTimeUnit(unit) || isEpoch || isAddress || hasPrefix(number, "tmp") || bytes.Count(number, []byte{':'}) >= 2 {
		return end
	}
	if !namesClock(text[:start]) {
		return start
	}
	for end < len(text) && (isAlphanumeric(text[end]) || text[end] == '-') { // the rest of a UUID
		end++
	}
	return end
}

func isTimeUnit(unit []byte) bool {
	switch string(unit) {
	case "ns", "us", "ms", "s", "sec", "secs", "second", "seconds", "min", "mins", "minute", "minutes":
		return true
	}
	return false
}

// namesClock reports whether a text ends with the name of a clock, as in `"request_id": "`.
func namesClock(text []byte) bool {
	const window = 24
	var letters [window]byte
	name := letters[:0]
	for _, c := range text[max(0, len(text)-window):] {
		if isAlphanumeric(c) {
			name = append(name, c|0x20)
		} else if c == '\n' || c == ',' {
			name = name[:0]
		}
	}
	return slices.ContainsFunc(clockNames, func(clock string) bool {
		return len(name) >= len(clock) && string(name[len(name)-len(clock):]) == clock
	})
}

var clockNames = []string{"attempt", "retry", "pid", "time", "timestamp", "elapsed", "took", "duration", "durationms", "durationseconds",
	"chunkid", "requestid", "requestidreq", "traceid", "sessionid", "callid"}
