package dialects_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
	"loopproxy/internal/dialects"
	"loopproxy/internal/mock"
	"loopproxy/internal/sse"
)

// record returns the stream that the mock sends for a reply.
func record(d *dialect.Dialect, reply mock.Reply) []byte {
	upstream, w := mock.New(mock.Sequence(reply)), httptest.NewRecorder()
	upstream.Lenient = true
	upstream.ServeHTTP(w, httptest.NewRequest(http.MethodPost, d.Endpoint, strings.NewReader(`{"model":"m","stream":true}`)))
	return w.Body.Bytes()
}

// relay passes frames from a decoder to an encoder.
type relay struct {
	dialect.Encoder
	dialect *dialect.Dialect
	decoder dialect.Decoder
	event   dialect.Event
	out     bytes.Buffer
}

func newRelay(d *dialect.Dialect, audience dialect.Audience) *relay {
	return &relay{Encoder: d.NewEncoder(audience), dialect: d, decoder: d.NewDecoder()}
}

func (r *relay) pass(frame []byte) {
	r.decoder.Read(frame, &r.event)
	r.Forward(&r.out, &r.event)
}

func (r *relay) retry() {
	r.Splice(&r.out)
	r.decoder = r.dialect.NewDecoder()
}

// readAll returns the text by channel and the assembled body.
func readAll(d *dialect.Dialect, input []byte) (texts [3]string, body string) {
	decoder, assembler, event := d.NewDecoder(), d.NewAssembler(), dialect.Event{}
	for _, frame := range frames(input) {
		decoder.Read(frame, &event)
		for _, delta := range event.Deltas {
			texts[delta.Channel] += string(delta.Text)
		}
		if event.Kind == dialect.Content || event.Kind == dialect.Finish || event.Kind == dialect.End {
			_ = assembler.Add(&event) // even then, the body must be JSON
		}
	}
	return texts, string(d.EnsureReasoning(assembler.Body(), "r"))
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
	streams := map[string][]byte{"messages": record(messages.Dialect, script), "responses": record(responses.Dialect, script)}
	for _, host := range mock.Hosts() {
		reply := script
		reply.Host = host
		streams["chat "+string(host)] = record(chat.Dialect, reply)
	}
	for name, stream := range streams {
		want := []string{"0" + thought, "1" + said, "2" + arguments, "2{}"}
		switch name {
		case "chat " + string(mock.LlamaCpp):
			want[0] = "0<think>" + thought + "</think>"
		case "chat " + string(mock.NoParser):
			want = append([]string{"1" + thought + "</think>" + said}, want[2:]...)
		}
		passages, err := dialects.Transcribe(bytes.NewReader(slices.Concat(stream, bytes.ReplaceAll(stream, []byte("00000001-"), []byte("00000002-")))))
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
	passages, err := dialects.Transcribe(strings.NewReader(delta + "\r\n\r\ndata: {oops\r\n\r\n" + delta))
	if bad, ok := errors.AsType[*dialects.LineError](err); !ok || bad.Line != 3 || len(passages) != 1 || string(passages[0].Text) != "aa" {
		t.Errorf("got %v, %v", passages, err)
	}
}

func TestDeltasAfterTheFirstNeedNoParsingAndNoAllocation(t *testing.T) {
	for _, d := range dialects.All {
		for _, host := range []mock.Host{mock.DeepSeek, mock.OpenRouter, mock.Gateway} {
			all := frames(record(d, mock.Reply{Host: host, Steps: []mock.Step{mock.Think(strings.Repeat("a\n好\"x", 100))}}))
			stream := newRelay(d, dialect.Audience{})
			for _, frame := range all[:50] {
				stream.pass(frame)
			}
			allocations := testing.AllocsPerRun(100, func() {
				stream.out.Reset()
				stream.pass(all[50])
			})
			if stream.event.Varied == nil || allocations > 0 {
				t.Errorf("%s %s: %v allocations for %s", d.Name, host, allocations, all[50])
			}
		}
	}
}

func TestCodexGetsAnAnswerThatWasCutAsOneMessage(t *testing.T) {
	for want, retry := range map[string]mock.Step{"message:Half, [cut] the rest.": mock.Say("the rest."), "message:Half, [cut] function_call:": mock.Call("f", "{}")} {
		stream := newRelay(responses.Dialect, dialect.Audience{ReadsLastMessage: true})
		play := func(reply mock.Reply) {
			for _, frame := range frames(record(responses.Dialect, reply)) {
				stream.pass(frame)
			}
		}
		play(mock.Script(mock.Say("Half, "), mock.Hangup()))
		stream.Say(&stream.out, dialect.Note{Channel: dialect.Text, Text: "[cut] "})
		stream.retry()
		play(mock.Script(mock.Think("Hm."), retry))
		got := ""
		for _, frame := range frames(stream.out.Bytes()) {
			data := (&dialect.Event{Raw: frame}).Data()
			if item := data.Get("item"); data.Get("type").Is("response.output_item.done") && !item.Get("type").Is("reasoning") {
				got += item.Get("type").Text() + ":" + item.Get("content").First().Get("text").Text()
			}
		}
		if got != want {
			t.Errorf("Codex keeps %q, want %q", got, want)
		}
	}
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	const call = `data: {"choices":[{"delta":{"tool_calls":[{"id":"%s","function":{"arguments":"{}"}}]}}]}` + "\n\n"
	_, body := readAll(chat.Dialect, fmt.Appendf(nil, call+call, "a", "b"))
	if want := `[{"id":"a","function":{"arguments":"{}"}},{"id":"b","function":{"arguments":"{}"}}]`; !strings.Contains(body, want) {
		t.Errorf("got %s", body)
	}
}

func TestARetryLosesOnlyItsOpeningChunk(t *testing.T) {
	const opening, usage = `data: {"choices":[{"delta":{"role":"assistant"}}]}`, `data: {"choices":[{"delta":{"role":"assistant"}}],"usage":{}}`
	stream := newRelay(chat.Dialect, dialect.Audience{})
	for i, frame := range []string{opening, opening, usage} {
		if stream.pass([]byte(frame + "\n\n")); i == 0 {
			stream.retry()
		}
	}
	if want := opening + "\n\n" + `data: {"choices":[{"delta":{}}],"usage":{}}` + "\n\n"; stream.out.String() != want {
		t.Errorf("got %s", &stream.out)
	}
}

func TestOtherHostsReasoningEventsAreRead(t *testing.T) {
	const delta = `data: {"type":"response.%s.delta","delta":"a"}` + "\n\n"
	if texts, _ := readAll(responses.Dialect, fmt.Appendf(nil, delta+delta, "reasoning", "reasoning_summary_text")); texts[dialect.Reasoning] != "aa" {
		t.Errorf("got %q", texts)
	}
}
