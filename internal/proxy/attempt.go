package proxy

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"loopproxy/internal/dialect"
	"loopproxy/internal/guard"
	"loopproxy/internal/observe"
	"loopproxy/internal/recovery"
)

// attempt is one request to an upstream.
type attempt struct {
	number int // 0 is the client's own request
	level  recovery.Level
	guard  *guard.Attempt
	event  dialect.Event
	// stop cancels the upstream request.
	stop context.CancelFunc

	began    time.Duration
	lastRead time.Duration
	hasEvent bool // the upstream has sent more than keep-alives
	hasDelta bool // the model has produced something
	// unread is set once bytes are relayed without being framed.
	unread bool
	// end is set by whoever stops the attempt: the reader or the timer.
	end     ending
	stopped bool
}

// ending is how an attempt came to its end.
type ending struct {
	tripped bool
	// relayed is set if the client has been given the upstream's whole answer, or our error.
	relayed bool
	// broken is set if the connection broke, rather than the body ending.
	broken bool
	// failure says, in our own words, why a response that did not finish did not.
	failure string
	// unassemblable is why a non-streaming call has to be made without a stream.
	unassemblable string
}

// halt cancels the upstream before anything else is done about the ending.
func (a *attempt) halt(end ending) {
	a.stop()
	if !a.stopped {
		a.end, a.stopped = end, true
	}
}

// begin starts an attempt's clock, and sends its request.
func (x *exchange) begin(try recovery.Try) (*http.Response, error) {
	ctx, stop := context.WithCancel(x.ctx)
	now := x.now()
	x.attempt = &attempt{number: try.Retry, level: try.Level, guard: guard.New(x.limits, x), stop: stop, began: now, lastRead: now}
	out := x.upstreamRequest(ctx)
	if try.Changes.Stream {
		out.Header.Set("Accept", "text/event-stream")
	}
	if try.Retry > 0 {
		out.Header.Del("Idempotency-Key") // or a gateway would play the loop again
	}
	if try.Fallback {
		x.redirectToFallback(out)
	}
	defer x.attach(out, x.parsed.Build(try.Changes)).sent()
	x.schedule()

	x.mu.Unlock()
	defer x.mu.Lock()
	return x.proxy.transport.RoundTrip(out)
}

// try makes one attempt. When it returns, the upstream request is over.
func (x *exchange) try(try recovery.Try) ending {
	response, err := x.begin(try)
	defer x.stop()
	if err != nil {
		return x.unanswered(err)
	}
	defer func() { _ = response.Body.Close() }()
	x.noteStatus(response.StatusCode)
	body, reason := eventStream(response)
	switch {
	case body != nil:
		x.output.begin(response)
		x.shed()
		if x.relay(body); !x.stopped {
			x.copyUnread(body)
		}
	case x.number > 0 && response.StatusCode != http.StatusOK:
		x.halt(ending{failure: fmt.Sprintf("the upstream answered HTTP %d", response.StatusCode)})
	case x.number > 0:
		x.halt(ending{failure: "the upstream did not answer with a stream"})
	case !x.streaming && reason == observe.UnguardedEncoding:
		x.halt(ending{unassemblable: reason})
	case !x.streaming && x.refusesToStream(response):
		x.halt(ending{unassemblable: observe.UnguardedNonStreaming})
	default:
		if reason != "" {
			x.countUnguarded(reason)
		}
		x.relayWhole(response)
	}
	return x.end
}

func (x *exchange) unanswered(err error) ending {
	if x.number > 0 && !x.stopped && x.ctx.Err() == nil {
		x.countUpstreamError("connect", networkCause(err))
		x.halt(ending{failure: "the upstream could not be reached"})
	} else if x.number == 0 && !x.stopped {
		x.output.fail(x.unreachable(err))
		x.halt(ending{relayed: true})
	}
	return x.end
}

// eventStream returns a response's events, or else why a success has none.
func eventStream(response *http.Response) (body io.Reader, unguarded string) {
	if response.StatusCode != http.StatusOK {
		return nil, ""
	}
	if !strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream") {
		return nil, observe.UnguardedNotStream
	}
	if body = decoded(response); body == nil {
		return nil, observe.UnguardedEncoding
	}
	return body, ""
}

// decoded returns a response's plain body, or nil if its encoding is unknown.
func decoded(response *http.Response) io.Reader {
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "", "identity":
		return response.Body
	case "gzip":
		response.Header.Del("Content-Encoding")
		return &gunzip{source: response.Body}
	}
	return nil
}

// gunzip waits for the gzip header in Read, where the exchange is not locked.
type gunzip struct {
	source io.Reader
	reader *gzip.Reader
}

func (g *gunzip) Read(b []byte) (n int, err error) {
	if g.reader == nil {
		if g.reader, err = gzip.NewReader(g.source); err != nil {
			return 0, err
		}
	}
	return g.reader.Read(b)
}

// refusesToStream reports whether a host has refused the stream that we, and not
// the client, asked for. The body can still be read whole.
func (x *exchange) refusesToStream(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest && response.StatusCode != http.StatusUnprocessableEntity {
		return false
	}
	x.mu.Unlock()
	defer x.mu.Lock()
	body := bufio.NewReader(response.Body)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	opening, _ := body.Peek(body.Size()) // a short body is an error to Peek
	return namesStreaming.Match(opening)
}

var namesStreaming = regexp.MustCompile(`(?i)\bstream`)

// relayWhole passes on a response that is not a stream of events.
func (x *exchange) relayWhole(response *http.Response) {
	x.unread = true
	body := io.Reader(response.Body)
	if x.client.status != 0 {
		body = x.lateBody(response)
	}
	x.output.beginWhole(response)
	x.copyUnread(body)
	if x.end.broken {
		panic(http.ErrAbortHandler)
	}
	x.end = ending{relayed: true}
}

// askWithoutStream makes a non-streaming call as the client made it.
func (x *exchange) askWithoutStream() {
	asked := x.base
	asked.Stream = false
	response, err := x.begin(recovery.Try{Changes: asked})
	defer x.stop()
	if err != nil {
		if end := x.unanswered(err); !end.relayed {
			x.output.finish(end)
		}
		return
	}
	defer func() { _ = response.Body.Close() }()
	x.relayWhole(response)
}
