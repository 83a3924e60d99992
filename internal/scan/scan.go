// Package scan replays saved model output through the guard, to show what the proxy would have done with it.
package scan

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/scan/session"
	"loopproxy/internal/steps"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options say how to read, how to judge and where to report.
type Options struct {
	Settings guard.Settings
	Steps    config.Steps
	Format   Format
	// Channel is that of plain text, and of records that name none.
	Channel detect.Channel
	// JSON prints a line for every passage, in place of the report for people.
	JSON bool
	// BySession has an agent's session make one such line, in place of those of its passages.
	BySession bool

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
	// Conversations counts the records with messages.
	Conversations int
	// Stuck counts the turns of sessions, and the conversations, that would have been nudged or stopped.
	Stuck, Empty int
	// Faults counts the files, lines and formats that could not be read.
	Faults int
}

// FoundAny reports whether the proxy would have stepped in.
func (t Totals) FoundAny() bool { return t.Cuts+t.Stuck+t.Empty > 0 }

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
	totals   Totals
	writeErr error
	// The file being read, and the agent in whose folder we found it, unless the user named it.
	file  string
	agent *session.Agent

	parser *dialect.Parser
	finder *steps.Finder
	// tallies has each agent of which a session was read.
	tallies map[*session.Agent]*tally
	// keys has the responses read so far in the agents' folders.
	keys    map[string]bool
	unknown []*unknownFormat
}

// source is a file to scan.
type source struct {
	path  string
	agent *session.Agent
}

func newScanner(opts Options) *scanner {
	return &scanner{
		Options: opts, progress: newProgress(opts.Stderr),
		parser: dialect.NewParser(0), finder: steps.New(0), // nothing is read twice
		tallies: map[*session.Agent]*tally{}, keys: map[string]bool{},
	}
}

// Run scans files and folders. Unreadable input is reported, counted and passed over;
// the error is for results that could not be written.
func Run(ctx context.Context, paths []string, opts Options) (Totals, error) {
	s := newScanner(opts)
	var sources []source
	for _, path := range paths {
		for _, file := range s.expand(path) {
			sources = append(sources, source{path: file})
		}
	}
	return s.run(ctx, sources, nil)
}

// run ends its report with the notes.
func (s *scanner) run(ctx context.Context, sources []source, notes []string) (Totals, error) {
	for i, source := range sources {
		s.file, s.agent = source.path, source.agent
		s.progress.file, s.progress.files = i+1, len(sources)
		if err := s.scanFile(ctx); err != nil {
			s.fault(0, err)
		}
		if s.writeErr != nil {
			break
		}
	}
	s.reportUnknown()
	if !s.JSON {
		s.print(s.summary(notes))
	}
	s.progress.clear()
	return s.totals, s.writeErr
}

func (s *scanner) scanFile(ctx context.Context) error {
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
	switch {
	case format == formatDatabase:
		return s.readDatabase(ctx)
	case format == FormatJSONL:
		s.readRecords(in.Reader)
	case s.agent != nil:
		s.unknownFormat(fmt.Sprintf("%s's sessions in *%s files", s.agent.Name, extension(s.file)))
	case format == FormatSSE:
		readStream(in.Reader, s)
	default:
		readText(in.Reader, s.Channel, s)
	}
	return nil
}

func (s *scanner) passage(p passage) {
	if r := s.count(p); s.JSON {
		s.print(asJSON(r))
	} else if r.cut() {
		s.print(r.asText())
	}
}

// count judges a passage, and adds it to the totals.
func (s *scanner) count(p passage) result {
	r := judge(s.Settings, p)
	r.File = s.file
	s.totals.Passages++
	s.totals.Chars += r.Chars
	if r.cut() {
		s.totals.Cuts++
		s.totals.Wasted += r.Wasted
		s.totals.AfterCuts += r.Chars - r.Trip
	}
	return r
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
