package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"loopproxy/internal/detect"
)

// Lengths are in characters.
const (
	runOn        = 40_000 // an exact cycle is run on, and a miss counts as cut, this far past the onset
	shortestLoop = 3_000  // one that ends sooner is not scored
	shortestList = 20_000 // nor is a shorter count in visible text, which may have been asked for
)

// A sample is one line of a corpus file.
type sample struct {
	ID, Label, Channel, Kind, Source, Text, Prompt string

	Onset         int
	By            int  // the latest allowed cut past the onset, if not 0
	EarlierRepeat *int `json:"earlier_repeat"`

	channel detect.Channel
	text    []byte
}

func (s *sample) isLoop() bool { return s.Label == "loop" }

// repository is the source without its commit and file.
func (s *sample) repository() string {
	name, _, _ := strings.Cut(s.Source, "@")
	return name
}

// readCorpus returns the samples of a JSON Lines file that can be scored.
func readCorpus(path string) ([]*sample, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var in io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if in, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var samples []*sample
	for lines, number := json.NewDecoder(in), 1; lines.More(); number++ {
		s := new(sample)
		if err = lines.Decode(s); err == nil {
			s.channel, err = detect.ParseChannel(s.Channel)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: sample %d: %w", path, number, err)
		}
		if s.text, s.Text = []byte(s.Text), ""; !s.isLoop() || s.runOn() {
			samples = append(samples, s)
		}
	}
	return samples, nil
}

// runOn lengthens a loop that was recorded as far as an exact cycle, and reports whether it is long enough to score.
func (s *sample) runOn() bool {
	text, end := bytes.Runes(s.text), s.Onset+runOn
	if period := finalPeriod(text); period > 0 && len(text) < end {
		for len(text) < end {
			text = append(text, text[len(text)-period])
		}
		s.text = []byte(string(text))
	}
	if s.channel == detect.Text && s.Kind == "counter" {
		return len(text)-s.Onset >= shortestList
	}
	return len(text)-s.Onset >= shortestLoop
}

// finalPeriod returns the length of the exact cycle inside which text stops, or 0.
func finalPeriod(text []rune) int {
	const longest, leastCopies, leastSpan = 12_000, 3, 300
	for period := 1; period < longest; period++ {
		span := max(leastCopies*period, leastSpan)
		if span > len(text) {
			break
		}
		if tail := text[len(text)-span:]; slices.Equal(tail[:span-period], tail[period:]) {
			return period
		}
	}
	return 0
}
