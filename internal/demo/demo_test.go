package demo

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
)

const testSpeed = 1000

func TestShowsTheLoopTheCutTheRetryAndTheAnswer(t *testing.T) {
	var out strings.Builder
	if err := Run(t.Context(), &out, Options{Width: 60, Speed: testSpeed}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	rest := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{healthyAnswer, loopUnit, markerStart, "degenerate-loop", retryAnswer, lastAnswer, "measured", "estimate"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in\n%s", want, &out)
		}
	}
	for line := range strings.Lines(out.String()) {
		if len([]rune(strings.TrimSuffix(line, "\n"))) > 60 || strings.Contains(line, "\x1b") {
			t.Errorf("line is too wide or not plain: %q", line)
		}
	}
}

func TestInterruptEndsTheDemo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Run(ctx, &strings.Builder{}, Options{Width: 60, Speed: testSpeed}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

func TestScreenWrapsStreamedWordsTheSameWithAndWithoutColour(t *testing.T) {
	const want = "  thinking   one two\n             three\n  answer     four\n"
	for _, coloured := range []bool{false, true} {
		var out strings.Builder
		s := &screen{out: &out, width: 24, coloured: coloured}
		for _, piece := range []string{"one t", "wo th", "ree"} {
			s.stream("thinking", dim, piece)
		}
		s.say("answer", plain, "four")
		text := regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(out.String(), "")
		if text != want || (text != out.String()) != coloured {
			t.Errorf("coloured %t: got %q, want %q", coloured, &out, want)
		}
	}
}
