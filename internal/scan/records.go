package scan

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"loopproxy/internal/detect"
)

// readRecords reads JSON Lines: records with a text each, or the events of a DSH session.
func readRecords(in *bufio.Reader, channel detect.Channel, out sink) {
	if head, _ := in.Peek(headBytes); arrayHead.Match(head) { // a failing read fails again below
		out.fault(0, errors.New("a JSON array, not JSON Lines; jq -c '.[]' converts it"))
		return
	}
	log := sessionLog{out: out}
	defer log.endAttempt()
	var line []byte
	for number := 1; ; number++ {
		var err error
		line, err = readLine(in, line[:0])
		switch {
		case errors.Is(err, errTooLong):
			out.fault(number, err)
			continue
		case err != nil && !errors.Is(err, io.EOF):
			out.fault(number, fmt.Errorf("the file is cut short or damaged from here on: %w", err))
			return
		}
		// Files joined end to end each bring their byte order mark.
		if record := bytes.Trim(line, " \t\r\n\ufeff"); len(record) > 0 {
			if fault := readRecord(record, number, channel, &log); fault != nil {
				out.fault(number, fault)
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine appends the next line to buffer. A line over the limit is passed over without being kept.
func readLine(in *bufio.Reader, buffer []byte) ([]byte, error) {
	for length := 0; ; {
		part, err := in.ReadSlice('\n')
		if length += len(part); length <= maxTextBytes {
			buffer = append(buffer, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case length > maxTextBytes:
			return buffer, errTooLong
		default:
			return buffer, err
		}
	}
}

func readRecord(line []byte, number int, channel detect.Channel, log *sessionLog) error {
	if !utf8.Valid(line) {
		return errNotUTF8
	}
	var record struct {
		ID, Type, Seq, Seq0, Channel, Text, Prompt json.RawMessage
	}
	if json.Unmarshal(line, &record) != nil {
		return errors.New("not a JSON object on one line")
	}
	kind := gjson.ParseBytes(record.Type).Str
	if record.Text == nil && kind != "" && (log.begun || kind == "session" || record.Seq != nil || record.Seq0 != nil) {
		log.event(kind, line, number)
		return nil
	}
	text := gjson.ParseBytes(record.Text)
	if text.Type != gjson.String {
		return errors.New(`no "text" string in this record; to scan the file as it stands, use --format text`)
	}
	if name := gjson.ParseBytes(record.Channel).String(); name != "" {
		var err error
		if channel, err = detect.ParseChannel(name); err != nil {
			return err
		}
	}
	log.out.passage(passage{id: record.ID, channel: channel, line: number, text: []byte(text.Str), prompt: gjson.ParseBytes(record.Prompt).Str})
	return nil
}
