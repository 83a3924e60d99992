package scan

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"loopproxy/internal/detect"
)

var (
	errTooLong = errors.New("longer than 64 MiB, the most that is read as one piece")
	errNotUTF8 = errors.New("not UTF-8 text; save it as UTF-8")
)

// readText takes the whole file as one passage.
func readText(in io.Reader, channel detect.Channel, out sink) {
	text, err := io.ReadAll(io.LimitReader(in, maxTextBytes+1))
	if len(text) > maxTextBytes {
		err = errTooLong
	}
	if err != nil {
		out.fault(0, err)
		return
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if line := firstLineNotText(text); line > 0 {
		out.fault(line, errNotUTF8)
		return
	}
	out.passage(passage{channel: channel, line: 1, text: text, verbatim: true})
}

// firstLineNotText returns 0 for good text. A recording that stops inside its last character is good.
func firstLineNotText(text []byte) int {
	for range utf8.UTFMax - 1 {
		if r, size := utf8.DecodeLastRune(text); r == utf8.RuneError && size == 1 {
			text = text[:len(text)-1]
		}
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return number
		}
	}
	return 0
}
