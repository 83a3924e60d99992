package sse_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	gosse "github.com/tmaxmax/go-sse"
	"pgregory.net/rapid"

	"loopproxy/internal/sse"
)

// pieces reads a stream in the given sizes, over and over.
type pieces struct {
	rest  []byte
	sizes []int
	n     int
}

func (p *pieces) Read(b []byte) (int, error) {
	if len(p.rest) == 0 {
		return 0, io.EOF
	}
	p.n++
	n := copy(b[:min(len(b), p.sizes[p.n%len(p.sizes)])], p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

func split(source io.Reader, limit int) (frames []string, rest string, err error) {
	framer := sse.NewFramer(source, limit)
	for err == nil {
		err = framer.Fill()
		for frame := framer.Next(); frame != nil; frame = framer.Next() {
			frames = append(frames, string(frame))
		}
	}
	return frames, string(framer.Take()), err
}

func events(frames []string) (found [][2]string) {
	for _, frame := range frames {
		if name, data := sse.Fields([]byte(frame)); len(data) > 0 {
			found = append(found, [2]string{string(name), string(data)})
		}
	}
	return found
}

func TestAnySplitLosesNothingAndAgreesWithGoSSE(t *testing.T) {
	line := rapid.SampledFrom([]string{"", "", "data: a", "data:好", "data:  b", "event: x", "event:y", ": keep-alive", "id: 1", "junk",
		"data: " + strings.Repeat("x", 3000), "data: " + strings.Repeat("y", 70000)})
	rapid.Check(t, func(t *rapid.T) {
		stream := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "bom")
		for _, text := range rapid.SliceOfN(line, 0, 30).Draw(t, "lines") {
			stream += text + rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
		}
		stream += "\n\n"
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 7, 4096, 1 << 20}), 1, 5).Draw(t, "sizes")
		frames, rest, _ := split(&pieces{rest: []byte(stream), sizes: sizes}, 1<<24)
		if strings.Join(frames, "") != stream || rest != "" {
			t.Fatalf("the frames do not add up to the stream; rest %q", rest)
		}
		var want [][2]string
		for event, err := range gosse.Read(strings.NewReader(stream), &gosse.ReadConfig{MaxEventSize: 1 << 24}) {
			if err != nil {
				t.Fatal(err)
			}
			if event.Data != "" {
				want = append(want, [2]string{event.Type, event.Data})
			}
		}
		if got := events(frames); !slices.Equal(got, want) {
			t.Fatalf("got %.40q, go-sse read %.40q", got, want)
		}
	})
}

func TestAFrameIsReturnedWithoutWaitingForMore(t *testing.T) {
	for _, frame := range []string{"data: a\n\n", "data: a\r\r", "data: a\r\n\r", ": keep-alive\n", "\n"} {
		frames, rest, _ := split(strings.NewReader(frame), 100)
		if len(frames) != 1 || rest != "" {
			t.Errorf("%q gave %q and left %q", frame, frames, rest)
		}
	}
}

func TestHalfAnEventIsLeftOver(t *testing.T) {
	frames, rest, err := split(iotest.OneByteReader(strings.NewReader("data: a\n\ndata: [DONE]\r\n")), 100)
	if len(frames) != 1 || rest != "data: [DONE]\r\n" || !errors.Is(err, io.EOF) {
		t.Errorf("got %q, %q, %v", frames, rest, err)
	}
}

func TestAnEndlessLineStopsNearTheLimit(t *testing.T) {
	const limit = 200_000
	_, rest, err := split(strings.NewReader(strings.Repeat("x", 10*limit)), limit)
	if !errors.Is(err, sse.ErrTooLarge) || len(rest) > 2*limit {
		t.Errorf("got %v with %d bytes read", err, len(rest))
	}
}

func TestOurOwnFrames(t *testing.T) {
	out := string(slices.Concat(sse.Event("ping", []byte("{}")), sse.Event("", []byte("a\nb")), sse.Comment("hi")))
	if want := "event: ping\ndata: {}\n\ndata: a\ndata: b\n\n: hi\n\n"; out != want {
		t.Errorf("got %q", out)
	}
}

func FuzzFramer(f *testing.F) {
	f.Add([]byte("event: a\r\ndata: b\r\n\r\n: c\ndata:d\r\rdata"), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		whole, _, _ := split(bytes.NewReader(stream), 1<<24)
		frames, rest, _ := split(&pieces{rest: stream, sizes: []int{int(size) + 1}}, 1<<24)
		if strings.Join(frames, "")+rest != string(stream) {
			t.Fatal("bytes were lost")
		}
		// Only a stream's first bytes are a byte order mark.
		if !bytes.Contains(stream[min(1, len(stream)):], []byte("\uFEFF")) && !slices.Equal(events(frames), events(whole)) {
			t.Fatalf("split: %q, whole: %q", events(frames), events(whole))
		}
	})
}
