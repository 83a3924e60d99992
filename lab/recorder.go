package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// hangUpWait is how long a caller gets to cut a replay where the recording was cut.
const hangUpWait = 2 * time.Second

var errTooShort = errors.New("the recording was cut earlier than this arm cuts")

// recording is as much of a stream as was read.
type recording struct {
	Stream []byte
	Ended  bool
}

// recorder is the transport of one prompt in one arm. It asks the server only for what no run has asked before.
// So all arms meet the same loop, though few servers give the same answer twice.
type recorder struct {
	dir string
	// pace is the time between replayed events. Without it, a whole loop would pass before the cut arrives.
	pace time.Duration

	// asked has all the requests so far, so that one that is sent twice is answered twice.
	asked []byte
	// failure spoils the prompt's result.
	failure error
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.failure != nil {
		return nil, r.failure
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	r.asked = append(r.asked, body...)
	file := filepath.Join(r.dir, digest(r.asked))
	var known recording
	if content, err := os.ReadFile(file); err == nil && json.Unmarshal(content, &known) == nil {
		return &http.Response{
			StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, ContentLength: -1,
			Body: io.NopCloser(&replay{request.Context(), r, file, known}),
		}, nil
	}
	request = request.Clone(request.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK {
		response.Body = &take{ReadCloser: response.Body, recorder: r, file: file}
	}
	return response, err
}

// take is a stream that is being recorded.
type take struct {
	io.ReadCloser
	recorder *recorder
	file     string
	recording
}

func (t *take) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	t.Stream = append(t.Stream, p[:n]...)
	t.Ended = err == io.EOF || bytes.HasSuffix(t.Stream, []byte("data: [DONE]\n\n"))
	return n, err
}

func (t *take) Close() error {
	content, _ := json.Marshal(t.recording) // these types always encode
	t.recorder.failure = os.WriteFile(t.file, content, 0o600)
	return t.ReadCloser.Close()
}

// replay is a recording that is being read.
type replay struct {
	ctx      context.Context
	recorder *recorder
	file     string
	rest     recording
}

func (r *replay) Read(p []byte) (int, error) {
	wait := r.recorder.pace
	if len(r.rest.Stream) == 0 {
		if r.rest.Ended {
			return 0, io.EOF
		}
		wait = hangUpWait
	}
	select {
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	case <-time.After(wait):
	}
	if len(r.rest.Stream) == 0 {
		if r.recorder.failure = os.Remove(r.file); r.recorder.failure == nil {
			r.recorder.failure = errTooShort
		}
		return 0, r.recorder.failure
	}
	_, later, _ := bytes.Cut(r.rest.Stream, []byte("\n\n"))
	n := copy(p, r.rest.Stream[:len(r.rest.Stream)-len(later)])
	r.rest.Stream = r.rest.Stream[n:]
	return n, nil
}

func digest(content []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(content)) }
