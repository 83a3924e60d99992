package scan

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"loopproxy/internal/terminal"
)

const (
	redrawInterval = 500 * time.Millisecond
	logInterval    = 10 * time.Second
)

// progress tells how far a long scan is: on one redrawn line of a terminal, and seldom anywhere else.
type progress struct {
	out         io.Writer
	redraw      bool
	last        time.Time
	drawn       int
	file, files int
	bytes       uint64
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, redraw: terminal.Is(out), last: time.Now()}
}

// Write counts input that has been read.
func (p *progress) Write(read []byte) (int, error) {
	p.bytes += uint64(len(read))
	p.tick()
	return len(read), nil
}

func (p *progress) tick() {
	if since := time.Since(p.last); since >= logInterval || p.redraw && since >= redrawInterval {
		p.show()
	}
}

func (p *progress) show() {
	p.clear()
	p.last = time.Now()
	line := fmt.Sprintf("scanning file %d of %d, %s read", p.file, p.files, humanize.Bytes(p.bytes))
	if p.redraw {
		p.drawn, _ = fmt.Fprint(p.out, line)
	} else {
		fmt.Fprintln(p.out, line)
	}
}

// clear makes way for other output.
func (p *progress) clear() {
	if p.drawn > 0 {
		fmt.Fprintf(p.out, "\r%s\r", strings.Repeat(" ", p.drawn))
		p.drawn = 0
	}
}
