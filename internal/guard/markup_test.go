package guard_test

import (
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
)

const (
	invoke   = "<｜DSML｜invoke name=\"sh\">\n<｜DSML｜parameter name=\"c\">test 1 < 2 && ls</｜DSML｜parameter>\n</｜DSML｜invoke>"
	leakedV4 = "<｜DSML｜tool_calls>\n" + invoke + "\n</｜DSML｜tool_calls>"
)

// markupCases say of a text how much the client has when it is cut, or "all" if it is not.
var markupCases = map[string]string{
	"Listing.\n" + leakedV4:                      "Listing.\n",
	leakedV4 + "\n\n":                            "",
	strings.ReplaceAll(leakedV4, "｜", "||"):      "",
	strings.ReplaceAll(leakedV4, "｜", " | "):     "",
	"Now.\n" + leakedV4 + "<｜end▁of▁sentence｜>":  "Now.\n",
	"a < b, and that is all<｜end▁of▁sentence｜>":  "all",
	"So:\n" + invoke[:60]:                        "So:\n",
	"```\n" + leakedV4 + "\n```":                 "all",
	"> " + strings.ReplaceAll(invoke, "\n", " "): "all",
	"It opens with `<｜DSML｜invoke>`":             "all",
	"The last tag is </｜DSML｜tool_calls>":        "all",
	leakedV4 + "\nThat is the format.":           "all",
	"<div>\n<|im_end|>\n<":                       "all",
}

// sendInPieces returns the trip of a finished response whose text came in pieces of a size, or nil.
func (r *rig) sendInPieces(text string, size int) *guard.Trip {
	for piece := range slices.Chunk([]rune(text), size) {
		r.send(dialect.Text, string(piece))
	}
	if r.finish() {
		return r.Cut(r.now)
	}
	return nil
}

func TestLeakedMarkupIsHeldAndQuotedMarkupIsNot(t *testing.T) {
	for text, want := range markupCases {
		for _, size := range []int{1, 3, 1000} {
			r, got := newRig(defaults), "all"
			if trip := r.sendInPieces(text, size); trip != nil {
				got = text[:trip.Shown(dialect.Text)]
			} else if r.got.String() != text {
				got = r.got.String()
			}
			if got != want {
				t.Errorf("%q in pieces of %d: the client has %q, want %q", text, size, got, want)
			}
		}
	}
}

func FuzzMarkup(f *testing.F) {
	for text := range markupCases {
		f.Add(text, uint8(0))
	}
	settings := guard.Settings{LeakedCall: guard.Cut, Hold: guard.HoldEndings}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		text = string([]rune(text))
		whole, r := newRig(settings).sendInPieces(text, len(text)+1), newRig(settings)
		split := r.sendInPieces(text, int(size)+1)
		switch {
		case (whole == nil) != (split == nil) || whole != nil && whole.Onset != split.Onset:
			t.Fatalf("whole: %+v, split: %+v", whole, split)
		case split == nil && r.got.String() != text:
			t.Fatalf("the client has %q", r.got.String())
		case split != nil && !strings.Contains(text[split.Onset:], "DSML"):
			t.Fatalf("cut at %d, where there is no markup", split.Onset)
		}
	})
}
