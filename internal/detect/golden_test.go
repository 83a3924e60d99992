package detect

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	update     = flag.Bool("update", false, "rewrite testdata/golden.tsv")
	goldenPath = filepath.Join(testdata, "golden.tsv")
)

const goldenHead = "sample\tfirst_held\theld\tstall\trule\tonset\tcut\tend\n"

func goldenSamples(t *testing.T) []sample {
	all := slices.Concat(samples(t, "loops"), samples(t, "healthy"))
	for _, c := range slices.Concat(loopCases(t), healthyCases(), borderCases(t)) {
		all = append(all, c.samples()...)
	}
	return all
}

func goldenLine(s sample, tuning *Tuning) string {
	opts := s.options()
	opts.Tuning = tuning
	o := stream(s.channel, opts, s.text)
	line := fmt.Sprintf("%s\t%d\t%d\t%d", s.name, o.firstDoubt, o.held, o.stall)
	if o.State == Loop {
		line += fmt.Sprintf("\t%s\t%d\t%d\t%d", o.Rule, o.Onset, o.cut, Find(s.channel, s.text, opts)[0].End)
	}
	return line + "\n"
}

func readGolden(t *testing.T) []string {
	text, err := os.ReadFile(goldenPath)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(strings.Lines(strings.TrimPrefix(string(text), goldenHead)))
}

func TestGolden(t *testing.T) {
	var got []string
	for _, s := range goldenSamples(t) {
		got = append(got, goldenLine(s, nil))
	}
	if *update {
		if err := os.WriteFile(goldenPath, []byte(goldenHead+strings.Join(got, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want := readGolden(t)
	if len(got) != len(want) {
		t.Fatalf("%d samples, and %d lines", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("got  %swant %s", got[i], want[i])
		}
	}
}

func TestGoldenNoticesEachNumberDoubledOrHalved(t *testing.T) {
	all, pinned := goldenSamples(t), readGolden(t)
	numbers := reflect.TypeFor[Tuning]()
	// minClause, maxFragment, longestWord, fieldsInContext, manyCopies and unreadCount
	if constants := 6; numbers.NumField()+constants > 40 {
		t.Errorf("%d numbers are too many to keep in mind", numbers.NumField()+constants)
	}
	for i := range numbers.NumField() {
		for _, percent := range []int64{50, 200} {
			tuning := DefaultTuning()
			number := reflect.ValueOf(&tuning).Elem().Field(i)
			number.SetInt(number.Int() * percent / 100)
			if !slices.ContainsFunc(all, func(s sample) bool { return !slices.Contains(pinned, goldenLine(s, &tuning)) }) {
				t.Errorf("no sample notices %s at %d%%", numbers.Field(i).Name, percent)
			}
		}
	}
}
