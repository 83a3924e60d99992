package dialect

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"loopproxy/internal/rawjson"
)

// responses is the Responses dialect.
type responses struct{}

func (responses) Name() string     { return "responses" }
func (responses) Endpoint() string { return "/responses" }

func (responses) NewStream(model string, header http.Header) Stream {
	isCodex := strings.HasPrefix(strings.ToLower(header.Get("Originator")), "codex")
	return &responsesStream{model: model, sequence: -1, carriesText: isCodex}
}

func (responses) ErrorBody(status int, code, message string) []byte {
	return openAIError(status, code, message)
}

type responsesStream struct {
	responsesReader
	model string

	spliced  bool
	started  bool
	sequence int // the last number sent
	offset   int // added to the current attempt's indexes
	items    []*outputItem
	// earlierIDs are those of the items of earlier attempts.
	earlierIDs map[string]bool

	// Codex takes only the last message for the answer, and forgets an item that
	// is never closed. So for Codex a message that was cut stays open, and its
	// text is carried into the closing events of the retry's.
	carriesText bool
	carried     *outputItem
}

func (s *responsesStream) Forward(out *bytes.Buffer, event *Event) {
	var data rawjson.Value
	if event.Kind == Content && event.step != stepDelta || s.spliced {
		data = event.Data()
	}
	if event.step == stepBlockStart {
		if s.carried != nil && len(event.Deltas) > 0 { // the retry calls a tool instead
			s.write(out, s.carried.closing()...)
			s.carried = nil
		}
		s.addItem(data.Get("item"))
	}
	item := s.itemAt(event.block + s.offset)
	if !s.spliced || !data.IsObject() || !data.Valid() || !data.Get("type").IsString() {
		out.Write(event.Raw)
		s.sequence = max(s.sequence, event.sequence)
		s.started = s.started || event.Kind == Content
	} else if event.step != stepStart {
		data = s.renumber(out, event, data, item)
		s.write(out, data)
	}
	if item != nil {
		item.track(event, data)
		if s.carried != nil && event.step == stepPartStart && item.channel == Text {
			item.text, item.edited = s.carried.text, true
			s.carried.finish(s.carried.json.Set("status", "incomplete"))
			s.carried = nil
		}
	}
}

func (s *responsesStream) renumber(out *bytes.Buffer, event *Event, data rawjson.Value, item *outputItem) rawjson.Value {
	if data.Get("response").IsObject() {
		if event.Kind == Finish {
			s.closeItems(out)
		}
		for key, value := range s.identity.Members() {
			data = data.Set("response."+string(key), value)
		}
		return data.Set("response.output", s.output())
	}
	if item == nil || data.Get("output_index") == nil {
		return data
	}
	return item.restate(event, data.Set("output_index", item.index))
}

func (s *responsesStream) addItem(json rawjson.Value) *outputItem {
	item := &outputItem{index: len(s.items), id: json.Get("id").Text(), kind: json.Get("type").Text(), json: bytes.Clone(json)}
	item.channel = channelOfItem(item.kind)
	item.keepsText = s.spliced || item.channel == ToolArgs
	if s.earlierIDs[item.id] {
		item.id, item.renamed = item.id+"_"+strconv.Itoa(item.index), true
		item.json = item.json.Set("id", item.id)
	}
	s.items = append(s.items, item)
	return item
}

func (s *responsesStream) itemAt(index int) *outputItem {
	if index < 0 || index >= len(s.items) || s.items[index].done {
		return nil
	}
	return s.items[index]
}

func (s *responsesStream) write(out *bytes.Buffer, events ...rawjson.Value) {
	for _, data := range events {
		s.sequence++
		writeTyped(out, data.Set("sequence_number", s.sequence))
	}
}

// writable returns the last item, if more of the channel may be added to it.
func (s *responsesStream) writable(channel Channel) *outputItem {
	if item := s.itemAt(len(s.items) - 1); item != nil && item.channel == channel && item.partOpen && !item.textDone {
		return item
	}
	return nil
}

func (s *responsesStream) Recall(sent func(Channel) []byte) {
	var later [2]int // bytes that belong to later items
	for _, item := range slices.Backward(s.items) {
		if item.keepsText {
			continue
		}
		text := sent(item.channel)
		if end := len(text) - later[item.channel]; item.partOpen && end >= item.theirs {
			item.text.Write(text[end-item.theirs : end])
		}
		later[item.channel] += item.total
		item.keepsText = true
	}
}

func (s *responsesStream) Open(channel Channel) int {
	if item := s.writable(channel); item != nil {
		return item.theirs
	}
	return 0
}

func (s *responsesStream) Say(out *bytes.Buffer, note Note) {
	item := s.writable(note.Channel)
	if item == nil {
		s.closeItems(out)
		item = s.addItem(newItem(note.Channel, "in_progress"))
		item.partOpen, item.keepsText = true, true
		s.write(out, rawjson.Object("type", "response.output_item.added", "output_index", item.index, "item", item.json),
			item.event("content_part.added").Set("part", newPart(note.Channel, "")))
	}
	s.write(out, item.textEvent(".delta").Set("delta", note.Text))
	item.text.Truncate(max(0, item.text.Len()-note.Retract))
	item.text.WriteString(cmp.Or(note.Restated, note.Text))
	item.theirs, item.edited = 0, true
}

// closeItems leaves the client with a started response and no open item.
func (s *responsesStream) closeItems(out *bytes.Buffer) {
	s.carried = nil
	s.closeUncarried(out)
}

func (s *responsesStream) closeUncarried(out *bytes.Buffer) {
	if s.identity == nil {
		s.identity = rawjson.Object("id", newID("resp_"), "object", "response", "created_at", time.Now().Unix(), "model", s.model)
	}
	if !s.started {
		s.started = true
		s.write(out, rawjson.Object("type", "response.created", "response", s.response("in_progress")))
	}
	for _, item := range s.items {
		if !item.done && item != s.carried {
			s.write(out, item.closing()...)
		}
	}
}

func (s *responsesStream) output() rawjson.Value {
	items := make([]rawjson.Value, len(s.items))
	for i, item := range s.items {
		if items[i] = item.json; !item.done {
			items[i] = item.snapshot("incomplete")
		}
	}
	return rawjson.Array(items...)
}

func (s *responsesStream) response(status string) rawjson.Value {
	return s.identity.Set("status", status).Set("error", nil).Set("incomplete_details", nil).Set("output", s.output())
}

func (s *responsesStream) Splice(out *bytes.Buffer) {
	if item := s.writable(Text); item != nil && s.carriesText {
		s.carried = item
	}
	s.closeUncarried(out)
	s.spliced, s.offset, s.reader = true, len(s.items), reader{}
	s.earlierIDs = map[string]bool{}
	for _, item := range s.items {
		s.earlierIDs[item.id] = true
	}
}

// Heartbeat is an event, because a comment does not reset Codex's idle timer.
func (s *responsesStream) Heartbeat(out *bytes.Buffer) {
	if s.spliced {
		s.sequence++ // until then, the next number belongs to a held event
	}
	writeTyped(out, rawjson.Object("type", "keepalive", "sequence_number", max(0, s.sequence)))
}

// Complete has nothing to add: the finish is the last event.
func (s *responsesStream) Complete(*bytes.Buffer) {}

func (s *responsesStream) Stop(out *bytes.Buffer, reason StopReason, u Usage) {
	if reason == StopLimit {
		// Codex runs any call that is closed, so this one stays open.
		s.end(out, s.response("incomplete").Set("incomplete_details", rawjson.Object("reason", "max_output_tokens")), u)
		return
	}
	s.closeItems(out)
	s.end(out, s.response("completed"), u)
}

// Fail does not use response.failed, on which Codex asks again five times.
func (s *responsesStream) Fail(out *bytes.Buffer, message string, u Usage) {
	s.closeItems(out)
	s.end(out, s.response("incomplete").Set("incomplete_details", rawjson.Object("reason", ErrorCode)).
		Set("error", rawjson.Object("code", ErrorCode, "message", message)), u)
}

func (s *responsesStream) end(out *bytes.Buffer, response rawjson.Value, u Usage) {
	s.write(out, rawjson.Object("type", "response."+response.Get("status").Text(), "response", response.Set("usage", rawjson.Object(
		"input_tokens", u.Input, "input_tokens_details", rawjson.Object("cached_tokens", u.Cached),
		"output_tokens", u.Output, "output_tokens_details", rawjson.Object("reasoning_tokens", u.Reasoning),
		"total_tokens", u.Input+u.Output))))
}

func (s *responsesStream) Replay(reasoning, text string) []rawjson.Value {
	var items []rawjson.Value
	for channel, said := range [...]string{Reasoning: reasoning, Text: text} {
		if said != "" {
			items = append(items, newItem(Channel(channel), "completed", newPart(Channel(channel), said)).Delete("id"))
		}
	}
	return items
}
