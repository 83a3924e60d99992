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
	"loopproxy/internal/rawjson"
	"loopproxy/internal/scan/session"
)

var (
	errNotObject = errors.New("not a JSON object on one line")
	errNoText    = errors.New(`no "text" string or "messages" array in this record`)
)

// records reads one file of JSON Lines: an agent's log, or records with a text or a conversation each.
type records struct {
	*scanner
	log   *session.Log // nil unless an agent wrote the file
	audit *audit
	// understood is set by the first good record. Until then, strangers has the lines of the others.
	understood bool
	strangers  []int
}

func (s *scanner) readRecords(in *bufio.Reader) {
	if head, _ := in.Peek(headBytes); arrayHead.Match(head) { // a failing read fails again below
		s.fault(0, errors.New("a JSON array, not JSON Lines; jq -c '.[]' converts it"))
		return
	}
	r, faultsBefore := records{scanner: s}, s.totals.Faults
	eachLine(in, s, r.read)
	switch {
	case r.log != nil:
		r.log.Close()
		r.audit.close(s.totals.Faults == faultsBefore)
	case r.strangers != nil && s.agent != nil:
		s.unknownFormat(s.agent.Name + "'s log with records of a new kind")
	case r.strangers != nil:
		s.unknownFormat(`JSON Lines with no "text" string or "messages" array (--format text scans any file as it stands)`)
	}
}

func eachLine(in *bufio.Reader, out sink, read func(line []byte, number int) error) {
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
			if fault := read(record, number); fault != nil {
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

func (r *records) read(line []byte, number int) error {
	if !utf8.Valid(line) {
		return errNotUTF8
	}
	if value := rawjson.Value(line); !value.IsObject() || !value.Valid() {
		return errNotObject
	}
	record := gjson.ParseBytes(line)
	if r.log == nil {
		if agent := session.Recognise(record); agent != nil {
			r.audit = r.newAudit(agent, "")
			r.log, r.strangers = session.NewLog(agent, r.audit), nil
		}
	}
	if r.log != nil && (r.agent != nil || record.Get("type").Exists() || !record.Get("text").Exists()) {
		r.log.Read(record, number)
		return nil
	}
	err := errNoText
	if r.agent == nil {
		err = r.readOwn(line, number)
	}
	if !r.understood && errors.Is(err, errNoText) {
		r.strangers = append(r.strangers, number)
		return nil
	}
	for _, stranger := range r.strangers {
		r.fault(stranger, errNoText)
	}
	r.understood, r.strangers = true, nil
	return err
}

// readOwn reads a record in the format that the manual gives.
func (r *records) readOwn(line []byte, number int) error {
	var record struct {
		ID, Channel, Text, Prompt, Messages json.RawMessage
	}
	if json.Unmarshal(line, &record) != nil {
		return errNotObject
	}
	text := gjson.ParseBytes(record.Text)
	if text.Type != gjson.String {
		if rawjson.Value(record.Messages).IsArray() {
			return r.conversation(record.ID, record.Messages, number)
		}
		return errNoText
	}
	p := passage{id: record.ID, channel: r.Channel, line: number, text: []byte(text.Str), prompt: gjson.ParseBytes(record.Prompt).Str}
	if name := gjson.ParseBytes(record.Channel).String(); name != "" {
		var err error
		if p.channel, err = detect.ParseChannel(name); err != nil {
			return err
		}
	}
	r.passage(p)
	return nil
}
