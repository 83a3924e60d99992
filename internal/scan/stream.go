package scan

import (
	"errors"
	"io"

	"loopproxy/internal/dialects"
)

// readStream reads a captured response stream, in any dialect.
func readStream(in io.Reader, out sink) {
	passages, err := dialects.Transcribe(in)
	if err != nil {
		reportEach(err, out)
	} else if len(passages) == 0 {
		out.fault(0, errors.New("no model output in this stream; if it is plain text, use --format text"))
	}
	for _, p := range passages {
		out.passage(passage{channel: p.Channel, line: p.Line, text: p.Text})
	}
}

func reportEach(err error, out sink) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			reportEach(each, out)
		}
	} else if bad, ok := errors.AsType[*dialects.LineError](err); ok {
		out.fault(bad.Line, bad.Err)
	} else {
		out.fault(0, err)
	}
}
