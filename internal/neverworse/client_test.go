package neverworse

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"loopproxy/internal/mock"
)

// client is a program that calls a model.
type client struct {
	name     string
	dialects []string
	header   http.Header
	// asksAgain is set if it repeats a request after a broken connection, a 429 or a 5xx.
	asksAgain bool
	// eager is set if it runs a call as soon as that is whole, however the response then ends.
	eager bool
	// keepsClosed is set if what a broken response had closed stays in its history.
	keepsClosed bool
}

var (
	dsh        = client{name: "DSH", dialects: []string{mock.Chat, mock.Messages}, header: http.Header{"User-Agent": {"deepseek-harness/0.2"}}, asksAgain: true}
	opencode   = client{name: "opencode", dialects: []string{mock.Chat}, header: http.Header{"User-Agent": {"opencode/1.19"}}, asksAgain: true, eager: true}
	claudeCode = client{name: "Claude Code", dialects: []string{mock.Messages}, header: http.Header{"User-Agent": {"claude-cli/2.1"}}, eager: true}
	codex      = client{name: "Codex", dialects: []string{mock.Responses}, header: http.Header{"Originator": {"codex_exec"}}, asksAgain: true, eager: true, keepsClosed: true}
	sdk        = client{name: "an SDK", dialects: []string{mock.Chat, mock.Chat, mock.Messages, mock.Responses}, header: http.Header{"User-Agent": {"sdk/1"}}}
)

const maxAsks = 4

// exchange is one request of the client, and all that came of it.
type exchange struct {
	body []byte
	// sent is what the host was asked, and takes what it answered unless it refused the request as invalid.
	sent  []mock.Request
	takes []*take
	// leftOpen counts the host's responses that were still open at the end.
	leftOpen int
	got      *delivery
	reading  *reading
	record   record
}

// record is the receipt that the operator got. It has a fuse, or "", for each attempt.
type record struct {
	id, outcome, steps string
	resumed            bool
	status, faults     int
	fuses              []string
}

// turn is the requests that the client made for one answer, and the one that followed the answer, if there was one.
type turn struct {
	asks []*exchange
	next *exchange
}

func converse(s *scenario, upstream *host, send func(*http.Request) (*delivery, record)) (t turn) {
	history := s.history()
	ask := func(stream bool) *exchange {
		x := &exchange{body: s.requestBody(history, stream)}
		sent, takes := len(upstream.server.Requests()), len(upstream.takes)
		upstream.asked = len(history)
		x.got, x.record = send(s.request(x.body))
		x.sent, x.takes, x.leftOpen, x.reading = upstream.server.Requests()[sent:], upstream.takes[takes:], upstream.open, read(s, x.got)
		return x
	}
	for {
		x := ask(s.stream)
		t.asks = append(t.asks, x)
		mayPass := x.got.broken || x.got.status == http.StatusTooManyRequests || x.got.status >= http.StatusInternalServerError
		if x.reading.ending == done && s.output != prefill {
			upstream.resting, history = true, s.afterAnswer(history, x.reading)
			t.next = ask(true)
			return t
		} else if !mayPass || !s.client.asksAgain || len(t.asks) == maxAsks {
			return t
		}
		if s.client.keepsClosed {
			history = s.withResults(append(history, x.reading.items...), x.reading)
		}
		time.Sleep(time.Second)
	}
}

// shorten writes each long run of a loop as two copies and an ellipsis.
func shorten(quoted string, takes []*take) string {
	for _, t := range takes {
		if t.trouble == loops {
			loop := strings.Trim(strconv.Quote(t.loop), `"`)
			quoted = regexp.MustCompile("(?:"+regexp.QuoteMeta(loop)+"){3,}").ReplaceAllLiteralString(quoted, loop+loop+"…")
		}
	}
	return quoted
}

func (t turn) String() string {
	var text strings.Builder
	for i, x := range t.asks {
		fmt.Fprintf(&text, "request %d:\n", i+1)
		for _, take := range x.takes {
			fmt.Fprintf(&text, "  %v\n", take)
		}
		fmt.Fprintf(&text, "  the client has status %d, broken %t, %v\n  receipt %+v\n", x.got.status, x.got.broken, shorten(x.reading.String(), x.takes), x.record)
		if *showWire {
			fmt.Fprintf(&text, "%s\n", x.got.body)
		}
	}
	if t.next != nil && len(t.next.sent) > 0 {
		history := historyOf(t.next.sent[0].Body).Raw
		fmt.Fprintf(&text, "the next history ends in %s", strings.ToValidUTF8(history[max(0, len(history)-1500):], ""))
	}
	return text.String()
}
