// Package scan replays saved model output through the guard, to show what the proxy would have done with it.
package scan

import (
	"encoding/json"
	"fmt"
	"io"

	"loopproxy/internal/detect"
	"loopproxy/internal/guard"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options say how to read, how to judge and where to report.
type Options struct {
	Settings guard.Settings
	Format   Format
	// Channel is that of plain text, and of records that name none.
	Channel detect.Channel
	// JSON prints a line for every passage, in place of the report for people.
	JSON bool

	Stdin io.Reader
	// Stdout gets the results; Stderr gets faults and progress.
	Stdout, Stderr io.Writer
}

// Totals sum up a scan.
type Totals struct {
	Files, Skipped, Passages, Chars int
	// Cuts counts the passages that tripped a fuse.
	Cuts int
	// Wasted counts the characters of their loops; AfterCuts, all that came after the cuts.
	Wasted, AfterCuts int
	// Faults counts the files and lines that could not be read.
	Faults int
}

// A passage is what a model wrote in one channel of one response.
type passage struct {
	id      json.RawMessage // as the input gave it; nil if it gave none
	channel detect.Channel
	line    int
	text    []byte
	prompt  string // the user message that it answers, if that is known
	// verbatim says that the lines of text are lines of the file.
	verbatim bool
}

// A sink takes what a reader finds in one file. Line 0 stands for the file as a whole.
type sink interface {
	passage(passage)
	fault(line int, err error)
}

type scanner struct {
	Options
	progress *progress
	file     string
	totals   Totals
	writeErr error
}

// Run scans files and folders. Unreadable input is reported, counted and passed over;
// the error is for results that could not be written.
func Run(paths []string, opts Options) (Totals, error) {
	s := &scanner{Options: opts, progress: newProgress(opts.Stderr)}
	var files []string
	for _, path := range paths {
		files = append(files, s.expand(path)...)
	}
	for i, file := range files {
		s.file = file
		s.progress.file, s.progress.files = i+1, len(files)
		if err := s.scanFile(); err != nil {
			s.fault(0, err)
		}
		if s.writeErr != nil {
			break
		}
	}
	if !s.JSON {
		s.print(summary(s.totals))
	}
	s.progress.clear()
	return s.totals, s.writeErr
}

func (s *scanner) scanFile() error {
	in, err := open(s.file, s.Stdin, s.progress)
	if err != nil {
		return err
	}
	defer in.close()
	s.totals.Files++
	format := s.Format
	if format == FormatAuto {
		format = in.format()
	}
	switch format {
	case FormatJSONL:
		readRecords(in.Reader, s.Channel, s)
	case FormatSSE:
		readStream(in.Reader, s)
	default:
		readText(in.Reader, s.Channel, s)
	}
	return nil
}

func (s *scanner) passage(p passage) {
	r := judge(s.Settings, p)
	r.File = s.file
	s.totals.Passages++
	s.totals.Chars += r.Chars
	if r.cut() {
		s.totals.Cuts++
		s.totals.Wasted += r.Wasted
		s.totals.AfterCuts += r.Chars - r.Trip
	}
	if s.JSON {
		s.print(r.asJSON())
	} else if r.cut() {
		s.print(r.asText())
	}
}

func (s *scanner) fault(line int, err error) {
	s.totals.Faults++
	s.progress.clear()
	fmt.Fprintln(s.Stderr, describeFault(s.file, line, err))
}

func (s *scanner) print(text string) {
	s.progress.clear()
	if s.writeErr == nil {
		_, s.writeErr = fmt.Fprintln(s.Stdout, text)
	}
}
