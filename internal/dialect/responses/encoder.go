package responses

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/rawjson"
)

type encoder struct {
	audience dialect.Audience
	// identity has the id, time and model under which the response began.
	identity rawjson.Value
	spliced  bool
	sequence int // the last number sent
	items    []*outputItem
	sources  map[int]*outputItem // those of the current attempt, by block

	// Codex takes only the last message for the answer, and forgets an item that
	// is never closed. So for Codex a message that was cut stays open, and its
	// text is carried into the closing events of the retry's.
	carried *outputItem
}

func (e *encoder) Forward(out *bytes.Buffer, event *dialect.Event) {
	var data rawjson.Value
	if event.Kind == dialect.Content && (event.Step != dialect.BlockDelta || e.spliced) {
		data = event.Data()
	}
	if event.Step == dialect.Start && e.identity == nil {
		e.identity = rawjson.Object("object", "response").SetFrom(data.Get("response"), "id", "created_at", "model")
		// The host's own word beats the table's. The SDKs' stream helpers refuse a change of id, so none is made without need.
		if stores := data.Get("response", "store"); stores.IsSet() {
			e.audience.StoresResponses = stores.IsTrue()
		}
	}
	item := e.itemOf(out, event, data)
	switch {
	case e.spliced && event.Kind == dialect.Failure && event.Data().Get("sequence_number") != nil:
		e.write(out, event.Data())
	case !e.spliced || data == nil:
		out.Write(event.Raw)
		if !e.spliced {
			e.sequence = max(e.sequence, event.Sequence)
		}
	case event.Step == dialect.Start:
	case item != nil:
		data = item.restate(event, data)
		fallthrough
	default:
		e.write(out, data)
	}
	if item != nil {
		item.track(event, data)
	}
	if item != nil && event.Step == dialect.PartStart {
		e.carryInto(item)
	}
}

// carryInto gives a message that begins the text of the one that was cut.
func (e *encoder) carryInto(item *outputItem) {
	if e.carried != nil && item.channel == dialect.Text {
		item.text, item.edited = e.carried.text, true
		e.carried.finish(e.carried.json.Set("status", "incomplete"))
		e.carried = nil
	}
}

// toCarry returns the message that is to stay open, if any.
func (e *encoder) toCarry() *outputItem {
	if item := e.writable(dialect.Text); item != nil && e.audience.ReadsLastMessage {
		return item
	}
	return e.carried
}

// itemOf returns the open item that an event belongs to, which may be new.
func (e *encoder) itemOf(out *bytes.Buffer, event *dialect.Event, data rawjson.Value) *outputItem {
	item := e.sources[event.Block]
	if event.Step == dialect.BlockStart || event.Step == dialect.BlockStop && item == nil {
		if e.carried != nil && len(event.Deltas) > 0 { // the retry calls a tool instead
			e.write(out, e.carried.closing()...)
			e.carried = nil
		}
		if item = e.addItem(data.Get("item")); e.sources == nil {
			e.sources = map[int]*outputItem{}
		}
		e.sources[event.Block] = item
	}
	if item == nil || item.done || event.Kind != dialect.Content || event.Step == dialect.Start {
		return nil
	}
	return item
}

func (e *encoder) addItem(json rawjson.Value) *outputItem {
	item := &outputItem{index: len(e.items), id: json.Get("id").Text(), channel: channelOf(json), json: bytes.Clone(json)}
	earlier := e.items[:len(e.items)-min(len(e.items), len(e.sources))]
	if e.spliced && slices.ContainsFunc(earlier, func(other *outputItem) bool { return other.id == item.id }) {
		item.id, item.renamed = item.id+"_"+strconv.Itoa(item.index), true
		item.json = item.json.Set("id", item.id)
	}
	e.items = append(e.items, item)
	return item
}

func (e *encoder) write(out *bytes.Buffer, events ...rawjson.Value) {
	for _, data := range events {
		out.Write(e.numbered(data))
	}
}

func (e *encoder) numbered(data rawjson.Value) []byte {
	e.sequence++
	return dialect.Typed(data.Set("sequence_number", e.sequence))
}

// writable returns the last item, if more of the channel may be added to it.
func (e *encoder) writable(channel dialect.Channel) *outputItem {
	if n := len(e.items); n > 0 {
		if item := e.items[n-1]; item.channel == channel && item.open != nil && !item.textDone {
			return item
		}
	}
	return nil
}

func (e *encoder) Interrupt(dialect.Facts) {}

func (e *encoder) Open(channel dialect.Channel) (size int, open bool) {
	if item := e.writable(channel); item != nil {
		return item.theirs, true
	}
	return 0, false
}

func (e *encoder) Say(out *bytes.Buffer, note dialect.Note) {
	item := e.writable(note.Channel)
	if item == nil {
		e.closeItems(out, e.toCarry())
		item = e.addItem(newItem(note.Channel, "in_progress"))
		item.open = usualPart[note.Channel]
		e.carryInto(item)
		e.write(out, rawjson.Object("type", "response.output_item.added", "output_index", item.index, "item", item.json),
			item.event("content_part.added").Set("part", item.open.with("")))
	}
	e.write(out, item.textEvent(".delta").Set("delta", note.Text))
	item.text.Truncate(max(0, item.text.Len()-note.Retract))
	item.text.WriteString(cmp.Or(note.Restated, note.Text))
	if item.theirs, item.edited = item.theirs+len(note.Text), true; !note.Theirs {
		item.theirs = 0
	}
}

// closeItems leaves the client with a started response, and no open item but the one to carry.
// A call is never closed, since Codex runs any that is.
func (e *encoder) closeItems(out *bytes.Buffer, carry *outputItem) {
	if e.identity == nil {
		e.identity = rawjson.Object("id", dialect.NewID("resp_"), "object", "response", "created_at", time.Now().Unix(), "model", e.audience.Model)
		if len(e.items) == 0 {
			e.audience.StoresResponses = false // no host knows this id
			e.write(out, rawjson.Object("type", "response.created", "response", e.response("in_progress")))
		}
	}
	e.carried = carry
	for _, item := range e.items {
		if !item.done && item != carry && !item.isCall() {
			e.write(out, item.closing()...)
		}
	}
}

func (e *encoder) Splice(out *bytes.Buffer) {
	e.closeItems(out, e.toCarry())
	e.spliced, e.sources = true, nil
}

// Heartbeat is an event, because a comment does not reset Codex's idle timer.
func (e *encoder) Heartbeat(out *bytes.Buffer) {
	if e.spliced {
		e.sequence++ // until then, the next number belongs to a held event
	}
	out.Write(dialect.Typed(rawjson.Object("type", "keepalive", "sequence_number", max(0, e.sequence))))
}
