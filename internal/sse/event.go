package sse

import (
	"bytes"
	"slices"

	gosse "github.com/tmaxmax/go-sse"
)

var byteOrderMark = []byte("\uFEFF")

// Fields returns a frame's event name and data. Data is a part of the frame,
// unless it is spread over several lines.
func Fields(frame []byte) (name, data []byte) {
	frame = bytes.TrimPrefix(frame, byteOrderMark)
	dataLines := 0
	for len(frame) > 0 {
		var line []byte
		line, frame, _ = bytes.Cut(frame, []byte{'\n'})
		for part := range bytes.SplitSeq(line, []byte{'\r'}) {
			field, value, _ := bytes.Cut(part, []byte{':'})
			value = bytes.TrimPrefix(value, []byte{' '})
			switch string(field) {
			case "event":
				name = value
			case "data":
				dataLines++
				switch dataLines {
				case 1:
					data = value
				case 2:
					data = slices.Concat(data, []byte{'\n'}, value)
				default:
					data = append(append(data, '\n'), value...)
				}
			}
		}
	}
	return name, data
}

// Event returns the frame of an event. An empty name is left out.
func Event(name string, data []byte) []byte {
	var message gosse.Message
	if name != "" {
		message.Type, _ = gosse.NewType(name) // a name with a line break is left out too
	}
	message.AppendData(string(data))
	return []byte(message.String())
}

// Comment returns the frame of a comment.
func Comment(text string) []byte {
	var message gosse.Message
	message.AppendComment(text)
	return []byte(message.String())
}
