package dialect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/mock"
	"loopproxy/internal/sse"
)

var dialects = []Dialect{Chat, Messages, Responses}

// record returns the stream that the mock sends for a reply.
func record(tb testing.TB, d Dialect, reply mock.Reply) []byte {
	tb.Helper()
	upstream := mock.New(mock.Sequence(reply))
	upstream.Lenient = true
	server := httptest.NewServer(upstream)
	defer server.Close()
	response, err := http.Post(server.URL+d.Endpoint(), "application/json", strings.NewReader(`{"model":"m","stream":true}`))
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	stream, err := io.ReadAll(response.Body)
	if err != nil {
		tb.Fatal(err)
	}
	return stream
}

func frames(stream []byte) (all [][]byte) {
	framer := sse.NewFramer(bytes.NewReader(stream), 1<<24)
	for err := error(nil); err == nil; {
		err = framer.Fill()
		for frame := framer.Next(); frame != nil; frame = framer.Next() {
			all = append(all, bytes.Clone(frame))
		}
	}
	return all
}

const (
	thought   = "Think \"twice\",\n好 😀 <b>\\"
	said      = "<p>Then\tanswer.</p>"
	arguments = `{"path":"a\nb"}`
)

var script = mock.Script(mock.Think(thought), mock.Say(said), mock.Call("f", arguments), mock.Call("g", "{}"))

func TestTranscribeReadsEveryDialectAndHost(t *testing.T) {
	streams := map[string][]byte{"messages": record(t, Messages, script), "responses": record(t, Responses, script)}
	for _, host := range mock.Hosts() {
		reply := script
		reply.Host = host
		streams["chat "+string(host)] = record(t, Chat, reply)
	}
	for name, stream := range streams {
		want := []string{"0" + thought, "1" + said, "2" + arguments, "2{}"}
		switch name {
		case "chat " + string(mock.LlamaCpp):
			want[0] = "0<think>" + thought + "</think>"
		case "chat " + string(mock.NoParser):
			want = append([]string{"1" + thought + "</think>" + said}, want[2:]...)
		}
		passages, err := Transcribe(bytes.NewReader(slices.Concat(stream, stream)))
		var got []string
		for _, passage := range passages {
			if len(passage.Text) > 0 {
				got = append(got, fmt.Sprintf("%d%s", passage.Channel, passage.Text))
			}
		}
		if err != nil || !slices.Equal(got, slices.Concat(want, want)) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestTranscribeNamesABadLineAndGoesOn(t *testing.T) {
	const delta = `data: {"choices":[{"delta":{"content":"a"}}]}`
	passages, err := Transcribe(strings.NewReader(delta + "\r\n\r\ndata: {oops\r\n\r\n" + delta))
	if bad, ok := errors.AsType[*LineError](err); !ok || bad.Line != 3 || len(passages) != 1 || string(passages[0].Text) != "aa" {
		t.Errorf("got %v, %v", passages, err)
	}
}

func TestDeltasAfterTheFirstNeedNoParsingAndNoAllocation(t *testing.T) {
	for _, d := range dialects {
		for _, host := range []mock.Host{mock.DeepSeek, mock.OpenRouter, mock.Gateway} {
			all := frames(record(t, d, mock.Reply{Host: host, Steps: []mock.Step{mock.Think(strings.Repeat("a\n好\"x", 100))}}))
			stream, event, out := d.NewStream("m", nil), Event{}, bytes.Buffer{}
			for _, frame := range all[:50] {
				stream.Read(frame, &event)
				stream.Forward(&out, &event)
			}
			allocations := testing.AllocsPerRun(100, func() {
				out.Reset()
				stream.Read(all[50], &event)
				stream.Forward(&out, &event)
			})
			if event.varied == nil || allocations > 0 {
				t.Errorf("%s %s: %v allocations for %s", d.Name(), host, allocations, all[50])
			}
		}
	}
}

func readerOf(stream Stream) *reader {
	switch s := stream.(type) {
	case *chatStream:
		return &s.reader
	case *messagesStream:
		return &s.reader
	}
	return &stream.(*responsesStream).reader
}

// fuzzStream checks that the pattern changes no meaning, that a first attempt is
// relayed as it is, and that no stream, cut and spliced anywhere, makes us panic
// or write bad JSON.
func fuzzStream(f *testing.F, d Dialect) {
	for _, host := range []mock.Host{mock.DeepSeek, mock.OpenRouter, mock.LlamaCpp} {
		reply := mock.Script(mock.Think("ab\"c好"), mock.Say("def"), mock.Call("f", `{"a":1}`))
		reply.Host, reply.DeltaChars = host, 2
		for _, cutAt := range []uint8{0, 4, 9, 200} {
			f.Add(record(f, d, reply), cutAt)
		}
	}
	f.Fuzz(func(t *testing.T, input []byte, cutAt uint8) {
		stream, parsing, assembler := d.NewStream("m", [2]http.Header{nil, codex}[cutAt/2%2]), d.NewStream("m", nil), d.NewAssembler()
		wantTexts, _, wantBody := readAll(d, input, false)
		if texts, _, body := readAll(d, input, true); texts != wantTexts || body != wantBody {
			t.Fatalf("in runs %q, %s; one by one %q, %s", texts, body, wantTexts, wantBody)
		}
		var out, ours bytes.Buffer
		all := frames(input)
		for i, frame := range slices.Concat(all[:min(len(all), int(cutAt))], [][]byte{nil}, all) {
			if frame == nil {
				if !bytes.Equal(out.Bytes(), slices.Concat(all[:i]...)) {
					t.Fatal("the first attempt was altered")
				}
				stream.Recall(func(Channel) []byte { return input })
				stream.Say(&ours, Note{Channel: Channel(cutAt % 2), Text: "x", Retract: stream.Open(Channel(cutAt % 2))})
				stream.Splice(&ours)
				parsing.Splice(&out)
				continue
			}
			var event, parsed Event
			stream.Read(frame, &event)
			readerOf(parsing).pattern.forget()
			parsing.Read(frame, &parsed)
			if parsed.varied = event.varied; !reflect.DeepEqual(event, parsed) {
				t.Fatalf("%q: by pattern %+v, parsed %+v", frame, event, parsed)
			}
			stream.Forward(&out, &event)
			if event.Kind == Content || event.Kind == Finish {
				_ = assembler.Add(&event)
			}
		}
		stream.Heartbeat(&ours)
		stream.Stop(&ours, StopReason(cutAt%3), Usage{})
		for _, frame := range frames(ours.Bytes()) {
			if _, data := sse.Fields(frame); len(data) > 0 && string(data) != "[DONE]" && !json.Valid(data) {
				t.Fatalf("we wrote %q", frame)
			}
		}
		if body := assembler.Body("r"); !json.Valid(body) {
			t.Fatalf("we assembled %q", body)
		}
	})
}

func FuzzChatStream(f *testing.F)      { fuzzStream(f, Chat) }
func FuzzMessagesStream(f *testing.F)  { fuzzStream(f, Messages) }
func FuzzResponsesStream(f *testing.F) { fuzzStream(f, Responses) }

var codex = http.Header{"Originator": {"codex_exec"}}

func TestCodexGetsAnAnswerThatWasCutAsOneMessage(t *testing.T) {
	for want, retry := range map[string]mock.Step{"message:Half, [cut] the rest.": mock.Say("the rest."), "message:Half, [cut] function_call:": mock.Call("f", "{}")} {
		stream, event, out := Responses.NewStream("m", codex), Event{}, bytes.Buffer{}
		play := func(reply mock.Reply) {
			for _, frame := range frames(record(t, Responses, reply)) {
				stream.Read(frame, &event)
				stream.Forward(&out, &event)
			}
		}
		play(mock.Script(mock.Say("Half, "), mock.Hangup()))
		stream.Recall(func(Channel) []byte { return []byte("Half, ") })
		stream.Say(&out, Note{Channel: Text, Text: "[cut] "})
		stream.Splice(&out)
		play(mock.Script(mock.Think("Hm."), retry))
		got := ""
		for _, frame := range frames(out.Bytes()) {
			data := (&Event{Raw: frame}).Data()
			if item := data.Get("item"); data.Get("type").Is("response.output_item.done") && !item.Get("type").Is("reasoning") {
				got += item.Get("type").Text() + ":" + item.Get("content").First().Get("text").Text()
			}
		}
		if got != want {
			t.Errorf("Codex keeps %q, want %q", got, want)
		}
	}
}

type passAll struct{}

func (passAll) Passes(Channel, []byte) bool { return true }

// readAll returns the text by channel, the events read and the assembled body.
func readAll(d Dialect, input []byte, inRuns bool) (texts [3]string, events int, body string) {
	stream, assembler, event := d.NewStream("m", nil), d.NewAssembler(), Event{}
	framer := sse.NewFramer(bytes.NewReader(input), 1<<24)
	next := func() bool {
		if inRuns && assembler.TakesRun() {
			if size := stream.ReadRun(framer.Rest(), &event, passAll{}); size > 0 {
				framer.Skip(size)
				return true
			}
		}
		frame := framer.Next()
		stream.Read(frame, &event)
		return frame != nil
	}
	for err := error(nil); err == nil; {
		for err = framer.Fill(); next(); events++ {
			for _, delta := range event.Deltas {
				texts[delta.Channel] += string(delta.Text)
			}
			if event.Kind == Content || event.Kind == Finish {
				_ = assembler.Add(&event)
			}
		}
	}
	return texts, events, string(assembler.Body(""))
}

func TestRunsSayWhatTheirEventsSay(t *testing.T) {
	text := mock.Prose(mock.Chinese, 1, 300) + thought + mock.Prose(mock.English, 1, 300)
	for _, d := range dialects {
		for _, host := range mock.Hosts() {
			input := record(t, d, mock.Reply{Host: host, Steps: []mock.Step{mock.Think(text), mock.Say(text), mock.Call("f", `{"a":"bcdefghijk"}`)}})
			wantTexts, single, wantBody := readAll(d, input, false)
			if texts, events, body := readAll(d, input, true); texts != wantTexts || body != wantBody || events >= single {
				t.Errorf("%s %s: %d events for %d, body %s", d.Name(), host, events, single, body)
			}
		}
	}
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	const call = `data: {"choices":[{"delta":{"tool_calls":[{"id":"%s","function":{"arguments":"{}"}}]}}]}` + "\n\n"
	_, _, body := readAll(Chat, fmt.Appendf(nil, call+call, "a", "b"), false)
	if want := `[{"id":"a","function":{"arguments":"{}"}},{"id":"b","function":{"arguments":"{}"}}]`; !strings.Contains(body, want) {
		t.Errorf("got %s", body)
	}
}

func TestARetryLosesOnlyItsOpeningChunk(t *testing.T) {
	const opening, usage = `data: {"choices":[{"delta":{"role":"assistant"}}]}`, `data: {"choices":[{"delta":{"role":"assistant"}}],"usage":{}}`
	stream, event, out := Chat.NewStream("m", nil), Event{}, bytes.Buffer{}
	for i, frame := range []string{opening, opening, usage} {
		stream.Read([]byte(frame+"\n\n"), &event)
		if stream.Forward(&out, &event); i == 0 {
			stream.Splice(&out)
		}
	}
	if want := opening + "\n\n" + `data: {"choices":[{"delta":{}}],"usage":{}}` + "\n\n"; out.String() != want {
		t.Errorf("got %s", &out)
	}
}

func TestOtherHostsReasoningEventsAreRead(t *testing.T) {
	const delta = `data: {"type":"response.%s.delta","delta":"a"}` + "\n\n"
	if texts, _, _ := readAll(Responses, fmt.Appendf(nil, delta+delta, "reasoning", "reasoning_summary_text"), true); texts[Reasoning] != "aa" {
		t.Errorf("got %q", texts)
	}
}
