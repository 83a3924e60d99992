package detect

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless the command line names another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// texts joins slices of the samples, repeats of odd units and raw bytes. Some outgrow the window.
func texts(t *testing.T) *rapid.Generator[[]byte] {
	all := slices.Concat(samples(t, "loops"), samples(t, "healthy"))
	long := english(t, maxWindow)
	atoms := rapid.SampledFrom([]string{"a", "Go", " ", ".", "\n", ",", "7", "好", "。", "三", "🎉", "```", `\n`, "</think>", "\xe4", "\x80", "-", "{"})
	piece := rapid.Custom(func(t *rapid.T) []byte {
		switch kind := rapid.IntRange(0, 19).Draw(t, "kind"); {
		case kind < 9:
			text := all[rapid.IntRange(0, len(all)-1).Draw(t, "sample")].text
			return text[rapid.IntRange(0, len(text)).Draw(t, "from"):]
		case kind < 16:
			var unit string
			for _, atom := range rapid.SliceOfN(atoms, 1, 6).Draw(t, "unit") {
				unit += atom
			}
			return repeat(unit, rapid.IntRange(1, 800).Draw(t, "times"))
		case kind < 19:
			return rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")
		}
		return long
	})
	return rapid.Map(rapid.SliceOfN(piece, 1, 4), func(pieces [][]byte) []byte { return bytes.Join(pieces, nil) })
}

var channels = rapid.SampledFrom([]Channel{Reasoning, Text, ToolArgs})

var options = rapid.Custom(func(t *rapid.T) Options {
	opts := withPrompt(rapid.SampledFrom([]string{"", "Say Go 300 times.", "List 40 of them."}).Draw(t, "prompt"))
	opts.Sensitivity = rapid.SampledFrom([]Sensitivity{Normal, Low, High}).Draw(t, "sensitivity")
	opts.UnitRepeats = rapid.SampledFrom([]int{0, 0, 0, 3, 40}).Draw(t, "repeats")
	off := RuleSet(0).With(rapid.SampledFrom(append(make([]Rule, 7), Rules()...)).Draw(t, "off"))
	opts.Disabled = [3]RuleSet{off, off, off}
	return opts
})

func TestPromptOnlyAddsPatience(t *testing.T) {
	texts := texts(t)
	rapid.Check(t, func(t *rapid.T) {
		channel, opts, text := channels.Draw(t, "channel"), options.Draw(t, "options"), texts.Draw(t, "text")
		if rapid.Bool().Draw(t, "quoting") {
			opts.Prompt = func() []byte { return text[:min(len(text), 2000)] }
		}
		with := stream(channel, opts, text)
		opts.Prompt = nil
		if without := stream(channel, opts, text); with.cut >= 0 && (without.cut < 0 || without.cut > with.cut) {
			t.Fatalf("cut at %d with the prompt and at %d without", with.cut, without.cut)
		}
	})
}

func TestVerdictDoesNotDependOnTheSplit(t *testing.T) {
	texts := texts(t)
	rapid.Check(t, func(t *rapid.T) {
		opts := options.Draw(t, "options")
		sizes := rapid.SliceOfN(rapid.IntRange(1, 5000), 1, 8).Draw(t, "sizes")
		checkSplit(t, channels.Draw(t, "channel"), opts, texts.Draw(t, "text"), sizes)
	})
}

func TestFindAgreesWithTheStreamAndIsIdempotent(t *testing.T) {
	texts := texts(t)
	rapid.Check(t, func(t *rapid.T) {
		checkFind(t, channels.Draw(t, "channel"), options.Draw(t, "options"), texts.Draw(t, "text"))
	})
}

// FuzzDetector repeats a part of its input, since random bytes alone never loop.
func FuzzDetector(f *testing.F) {
	for i, s := range samples(f, "loops") {
		f.Add(s.text[:300], s.text[300:400], []byte("The end."), uint8(60), uint8(i))
	}
	f.Add([]byte("```\n\xe4"), []byte("\x80。"), []byte("\xf0\x9f"), uint8(255), uint8(3))
	f.Fuzz(func(t *testing.T, before, unit, after []byte, times, mode uint8) {
		text := slices.Concat(before, bytes.Repeat(unit[:min(len(unit), 200)], int(times)), after)
		channel := Channel(mode % 3)
		opts := withPrompt(string(after))
		opts.UnitRepeats = int(mode / 64 * 3)
		checkSplit(t, channel, opts, text, []int{int(mode) + 1, 2})
		checkFind(t, channel, opts, text)
	})
}

type fataler interface{ Fatalf(string, ...any) }

// checkSplit compares, after every delta, a detector that got it whole with one that got it byte by byte.
func checkSplit(t fataler, channel Channel, opts Options, text []byte, sizes []int) {
	deltas, single := New(channel, opts), New(channel, opts)
	for at, i := 0, 0; at < len(text); i++ {
		delta := text[at:min(at+sizes[i%len(sizes)], len(text))]
		at += len(delta)
		for j := range delta {
			single.Write(delta[j : j+1])
		}
		if state := deltas.Write(delta); deltas.Verdict() != single.Verdict() || state != single.Verdict().State || deltas.Progressing() != single.Progressing() {
			t.Fatalf("at %d: %v in deltas, %v byte by byte", at, deltas.Verdict(), single.Verdict())
		}
	}
	got := verdictOn(channel, opts, text)
	if got != deltas.Verdict() || !onBoundary(text, got.Onset) {
		t.Fatalf("%v in one piece, %v in deltas", got, deltas.Verdict())
	}
}

func checkFind(t fataler, channel Channel, opts Options, text []byte) {
	at := 0
	for _, span := range Find(channel, text, opts) {
		if span.Start <= at || span.End <= span.Start || !onBoundary(text, span.Start) || !onBoundary(text, span.End) {
			t.Fatalf("bad span %v after %d", span, at)
		}
		if got, want := verdictOn(channel, opts, text[at:]), (Verdict{Loop, span.Rule, span.Start - at}); got != want {
			t.Fatalf("span %v, but the stream from %d says %v", span, at, got)
		}
		if again := Find(channel, text[at:span.Start], opts); again != nil {
			t.Fatalf("%v is left in front of %v", again, span)
		}
		at = span.End
	}
	if rest := verdictOn(channel, opts, text[at:]); rest.State == Loop {
		t.Fatalf("%v is left after %d", rest, at)
	}
}
