package detect

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testdata = "../../testdata"

type sample struct {
	name    string // channel/name
	channel Channel
	text    []byte
	prompt  string
}

func (s sample) options() Options { return Options{Prompt: func() []byte { return []byte(s.prompt) }} }

// samples reads the "loops" or the "healthy" samples.
func samples(t testing.TB, kind string) []sample {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testdata, kind, "*", "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s samples: %v", kind, err)
	}
	var all []sample
	for _, path := range paths {
		all = append(all, load(t, kind, filepath.Base(filepath.Dir(path))+"/"+strings.TrimSuffix(filepath.Base(path), ".txt")))
	}
	return all
}

func load(t testing.TB, kind, name string) sample {
	t.Helper()
	channel, err := ParseChannel(filepath.Dir(name))
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(testdata, kind, name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return sample{name: name, channel: channel, text: text}
}

// outcome is what a stream of one-byte deltas would meet.
type outcome struct {
	Verdict
	cut        int // bytes written at the Loop, or -1
	firstDoubt int // bytes written at the first Suspect, or -1
	held       int // bytes written while Suspect
	stall      int // bytes written when it first stopped progressing short of a Loop, or -1
	doubts     RuleSet
}

func stream(channel Channel, opts Options, text []byte) outcome {
	d, o := New(channel, opts), outcome{cut: -1, firstDoubt: -1, stall: -1}
	for i := range text {
		switch d.Write(text[i : i+1]) {
		case Suspect:
			if o.firstDoubt < 0 {
				o.firstDoubt = i + 1
			}
			if o.stall < 0 && !d.Progressing() {
				o.stall = i + 1
			}
			o.held, o.doubts = o.held+1, o.doubts.With(d.Verdict().Rule)
		case Loop:
			o.Verdict, o.cut = d.Verdict(), i+1
			return o
		}
	}
	o.Verdict = d.Verdict()
	return o
}

func verdictOn(channel Channel, opts Options, text []byte) Verdict {
	d := New(channel, opts)
	d.Write(text)
	return d.Verdict()
}

// english and chinese return size bytes of text with a real sample's words and punctuation, in an order
// that never repeats.
func english(t testing.TB, size int) []byte {
	return shuffled(bytes.SplitAfter(load(t, "healthy", "reasoning/english").text, []byte(" ")), size)
}

func chinese(t testing.TB, size int) []byte {
	return shuffled(bytes.Split(load(t, "healthy", "reasoning/chinese").text, nil), size)
}

func shuffled(pieces [][]byte, size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < size {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return text
}

func repeat(unit string, times int) []byte { return bytes.Repeat([]byte(unit), times) }

// numbered returns format filled in with each number from 1 to n.
func numbered(format string, n int) string {
	return each(n, func(i int) string { return fmt.Sprintf(format, i+1) })
}

func each(n int, piece func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(piece(i))
	}
	return text.String()
}

func allOff() Options {
	var off RuleSet
	for _, rule := range Rules() {
		off = off.With(rule)
	}
	return Options{Disabled: [3]RuleSet{off, off, off}}
}
