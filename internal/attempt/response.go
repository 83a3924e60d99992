package attempt

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"loopproxy/internal/receipt"
	"loopproxy/internal/upstream"
)

// read takes the upstream's response by its status and its headers.
func (r *run) read(response *http.Response) {
	open := &Response{Status: response.StatusCode, Header: response.Header, Body: response.Body}
	defer func() {
		r.step(func(time.Time) { r.fail(receipt.FailureUnfinished, "the upstream's answer could not be read") })
		if r.handedOver() == nil {
			_ = response.Body.Close() // nothing more is wanted of it
		}
	}()
	isStream := open.IsStream()
	encoding := strings.ToLower(response.Header.Get("Content-Encoding"))
	switch form := r.spec.Form; {
	case open.Status != http.StatusOK:
		r.readRefusal(open)
	case !slices.Contains([]string{"", "identity", "gzip"}, encoding):
		r.step(func(time.Time) { r.cannotRead(receipt.Encoding, open, open.Body) })
	case isStream && form == Plain || !isStream && form <= Spliced:
		r.step(func(time.Time) { r.cannotRead(receipt.NotStream, open, open.Body) })
	default:
		r.readAnswer(open, isStream, encoding == "gzip")
	}
}

func (r *run) readAnswer(response *Response, isStream, isGzip bool) {
	var body io.Reader = response.Body
	if isGzip {
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			r.step(func(time.Time) { r.fail(receipt.FailureReset, upstream.Cause(err)) })
			return
		}
		response.Header.Del("Content-Encoding")
	}
	response.Header.Del("Content-Length") // a cut would change it
	if !r.step(func(now time.Time) {
		r.sink.Begin(response)
		r.clock.quietSince = now
		r.flush(now)
	}) {
		return
	}
	if isStream {
		r.readStream(response, body)
	} else {
		r.readBody(response, body)
	}
}

var (
	namesStreaming = regexp.MustCompile(`(?i)\bstream|\bSSE\b|include_usage|流式`)
	namesTemplate  = regexp.MustCompile(`(?i)template|jinja|must alternate|unexpected role`)
)

func (r *run) readRefusal(response *Response) {
	const openingBytes = 4 << 10
	var opening []byte
	mayRefuseStream := r.spec.Form == Assembled && (response.Status == http.StatusBadRequest || response.Status == http.StatusUnprocessableEntity)
	if mayRefuseStream || response.Status == http.StatusInternalServerError {
		opening, _ = io.ReadAll(io.LimitReader(response.Body, openingBytes)) // whoever reads the rest meets the error again
	}
	r.step(func(time.Time) {
		if mayRefuseStream && namesStreaming.Match(opening) { // which we asked for, and not the client
			r.doubt(receipt.NonStreaming)
			return
		}
		r.result.Failure = receipt.StatusFailure(response.Status)
		r.result.BlamesTemplate = namesTemplate.Match(opening)
		r.handOver(Refused, response, io.MultiReader(bytes.NewReader(opening), response.Body))
	})
}

// cannotRead ends an attempt whose answer, from unread on, cannot be guarded.
func (r *run) cannotRead(reason receipt.Unguarded, response *Response, unread io.Reader) {
	switch r.spec.Form {
	case Spliced:
		r.fail(receipt.FailureUnfinished, "the upstream's answer could not be read")
	case Assembled:
		r.doubt(reason)
	default:
		r.noteUnread(reason)
		r.handOver(Unguarded, response, unread)
	}
}

func (r *run) doubt(reason receipt.Unguarded) {
	r.end(Doubted)
	r.noteUnread(reason)
}

func (r *run) noteUnread(reason receipt.Unguarded) {
	if !slices.Contains(r.result.Unread, reason) {
		r.result.Unread = append(r.result.Unread, reason)
	}
}

// handOver ends the attempt with the upstream request still open.
func (r *run) handOver(kind Kind, response *Response, unread io.Reader) {
	r.result.Kind = kind
	r.result.Response = &Response{response.Status, response.Header, &rest{unread, r.spec.Silence, response.Body, r.cancel}}
}

func (r *run) handedOver() *Response {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.result.Response
}
