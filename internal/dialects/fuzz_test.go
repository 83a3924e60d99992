package dialects_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
	"loopproxy/internal/dialects"
	"loopproxy/internal/guard"
	"loopproxy/internal/mock"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/sse"
)

func FuzzChatStream(f *testing.F)      { fuzzStream(f, chat.Dialect) }
func FuzzMessagesStream(f *testing.F)  { fuzzStream(f, messages.Dialect) }
func FuzzResponsesStream(f *testing.F) { fuzzStream(f, responses.Dialect) }

var fuzzScript = mock.Script(mock.Think("ab\"c好"), mock.Say("def"), mock.Call("f", `{"a":1}`))

func fuzzStream(f *testing.F, d *dialect.Dialect) {
	for _, host := range []mock.Host{mock.DeepSeek, mock.OpenRouter, mock.LlamaCpp, mock.LlamaServer, mock.Ollama} {
		reply := fuzzScript
		reply.Host, reply.AllDialects, reply.DeltaChars = host, true, 2
		for _, cutAt := range []uint8{0, 4, 9, 200} {
			f.Add(record(d, reply), cutAt)
		}
	}
	f.Fuzz(func(t *testing.T, input []byte, cutAt uint8) {
		all := frames(input)
		checkPattern(t, d, all)
		checkSplice(t, d, all, cutAt)
		// A Responses stream has no body until its last event, and without one an attempt asks for none.
		if _, body := readAll(d, input); !json.Valid([]byte(body)) && (body != "" || d != responses.Dialect) {
			t.Fatalf("we assembled %q", body)
		}
	})
}

// checkPattern fails if the decoder's fast path changes an event's meaning.
func checkPattern(t *testing.T, d *dialect.Dialect, all [][]byte) {
	fast, parsing := d.NewDecoder(), d.NewDecoder()
	for _, frame := range all {
		var event, parsed dialect.Event
		fast.Read(frame, &event)
		parsing.Read([]byte("data: ?\n\n"), &parsed) // which makes it forget its pattern
		parsing.Read(frame, &parsed)
		if parsed.Varied = event.Varied; !reflect.DeepEqual(event, parsed) {
			t.Fatalf("%q: by pattern %+v, parsed %+v", frame, event, parsed)
		}
	}
}

// checkSplice fails unless a first attempt is relayed as it is, and all that we add to it is JSON.
func checkSplice(t *testing.T, d *dialect.Dialect, all [][]byte, cutAt uint8) {
	odd := cutAt/2%2 == 1
	stream, first := newRelay(d, dialect.Audience{Model: "m", ReadsLastMessage: odd, StoresResponses: odd}), all[:min(len(all), int(cutAt))]
	for _, frame := range first {
		stream.pass(frame)
	}
	if !bytes.Equal(stream.out.Bytes(), slices.Concat(first...)) {
		t.Fatal("the first attempt was altered")
	}
	var ours bytes.Buffer
	channel := dialect.Channel(cutAt % 2)
	stream.Interrupt(stream.decoder.Facts())
	open, _ := stream.Open(channel)
	stream.Say(&ours, dialect.Note{Channel: channel, Text: "x", Retract: open})
	stream.Splice(&ours)
	stream.decoder = d.NewDecoder()
	for _, frame := range all {
		stream.pass(frame)
	}
	stream.Heartbeat(&ours)
	ours.Write(stream.Stop(&ours, dialect.Normal+dialect.Stop(cutAt%3), dialect.Usage{}))
	for _, frame := range frames(ours.Bytes()) {
		if _, data := sse.Fields(frame); len(data) > 0 && string(data) != "[DONE]" && !json.Valid(data) {
			t.Fatalf("we wrote %q", frame)
		}
	}
}

// FuzzBody passes answers that did not stream through the guard, as an attempt does.
func FuzzBody(f *testing.F) {
	for _, d := range dialects.All {
		_, body := readAll(d, record(d, fuzzScript))
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		whole := rawjson.Trim(body)
		for _, d := range dialects.All {
			if !whole.Valid() {
				return
			}
			if event, _, isAnswer := d.ReadBody(whole); isAnswer {
				if event.Kind != dialect.End {
					t.Fatalf("%s: a whole body is no last event: %+v", d.Name, event)
				}
				guard.New(guard.Settings{Loops: guard.Cut, LeakedCall: guard.Cut}, guard.Discard{}).Feed(&event, time.Time{})
			}
		}
	})
}
