package mock

import (
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/tmaxmax/go-sse"
)

// grammar is how one dialect words an answer: as events, or as one body.
type grammar interface {
	start()
	open(*block)
	delta(b *block, s string)
	close(*block)
	finish()
	errorFrame(message string)
	errorEvent(message string)
	body() string
}

// player runs the steps of one reply.
type player struct {
	answer
	reply   Reply
	wire    *wire
	grammar grammar
	style   style
	quirks  quirks
	current *block
	closed  int // how many blocks are

	started, ended bool
	// atLimit means that an endless step has used up the request's tokens.
	atLimit bool
}

func play(ctx context.Context, w http.ResponseWriter, request Request, reply Reply) {
	p := newPlayer(request, reply)
	p.wire = &wire{ctx: ctx, w: w, fault: reply.Fault, run: p.run}
	if reply.BeforeHeaders != nil {
		reply.BeforeHeaders(p)
	}
	p.sendHeaders(w)
	if reply.isLiteral() {
		p.wire.write([]byte(reply.Body))
	} else {
		p.run(reply.Steps)
		p.end()
	}
	request.end.outcome = Outcome{ClosedEarly: p.wire.state == peerLeft, Written: p.wire.written, Chars: p.chars}
	p.wire.close()
}

func newPlayer(request Request, reply Reply) *player {
	p := &player{answer: newAnswer(request, reply), reply: reply}
	p.reply.DeltaChars = cmp.Or(reply.DeltaChars, 4)
	if reply.AllDialects && request.Dialect != Chat {
		p.quirks = hostQuirks[reply.Host]
	}
	switch request.Dialect {
	case Messages:
		p.grammar = messagesGrammar{p}
	case Responses:
		p.grammar = &responsesGrammar{player: p}
	default:
		p.style = styles[reply.Host]
		p.grammar = chatGrammar{p}
	}
	return p
}

func (p *player) sendHeaders(w http.ResponseWriter) {
	streams := p.request.Stream && !p.reply.isLiteral()
	w.Header().Set("Content-Type", "application/json")
	if streams {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		w.Header().Set("Cache-Control", "no-cache")
	}
	if p.reply.Gzip {
		w.Header().Set("Content-Encoding", "gzip")
		p.wire.zip = gzip.NewWriter(w)
	}
	maps.Copy(w.Header(), p.reply.Header.Clone())
	if p.reply.Status != 0 {
		w.WriteHeader(p.reply.Status)
	}
	if streams {
		p.wire.send(nil)
	}
}

func (p *player) run(steps []Step) {
	for _, step := range steps {
		if !p.wire.live() || p.atLimit {
			return
		}
		step(p)
	}
}

func (p *player) start() {
	if !p.started {
		p.started = true
		p.grammar.start()
	}
}

// enter continues the current block if it is of this kind, and otherwise opens one.
func (p *player) enter(k kind) {
	p.start()
	if p.current == nil || p.current.kind != k {
		p.open(&block{kind: k})
	}
}

func (p *player) open(b *block) {
	p.start()
	if !p.quirks.closesLate {
		p.closeBlocks()
	}
	p.add(b)
	p.current = b
	p.grammar.open(b)
}

// closeBlocks closes those that are still open.
func (p *player) closeBlocks() {
	for _, b := range p.blocks[p.closed:] {
		if p.buffers(b) {
			p.grammar.delta(b, b.content.String())
		}
		p.grammar.close(b)
	}
	p.closed = len(p.blocks)
}

func (p *player) buffers(b *block) bool { return b.kind == call && p.quirks.wholeCalls }

func (p *player) generate(s string) {
	for piece := range slices.Chunk([]rune(s), p.reply.DeltaChars) {
		p.delta(piece)
	}
}

// repeat cuts its deltas without regard to where the unit ends, as a tokenizer would.
func (p *player) repeat(unit string) {
	runes, piece := []rune(unit), make([]rune, p.reply.DeltaChars)
	for next := 0; p.wire.live(); {
		if !p.request.Stream && p.counted.Output >= p.request.tokenLimit() {
			p.atLimit, p.finishReason = true, "length"
			return
		}
		for i := range piece {
			piece[i] = runes[next]
			next = (next + 1) % len(runes)
		}
		p.delta(piece)
	}
}

func (p *player) delta(piece []rune) {
	p.pause(p.reply.Pace)
	if p.wire.live() {
		s := string(piece)
		p.extend(p.current, s)
		if !p.buffers(p.current) {
			p.grammar.delta(p.current, s)
		}
	}
}

func (p *player) pause(d time.Duration) {
	if d > 0 {
		waitFor(p.wire, time.After(d))
	}
}

func (p *player) end() {
	p.start()
	p.ended = true
	p.closeBlocks()
	if p.request.Stream {
		p.grammar.finish()
	} else {
		p.wire.write([]byte(p.grammar.body()))
	}
}

func (p *player) fail(message string, inStream func(string)) {
	if p.request.Stream {
		inStream(message)
	} else {
		p.wire.write([]byte(bareError(message)))
	}
	p.wire.stop(hungUp)
}

func (p *player) errorFrame(message string) { p.event("", bareError(message)) }

func bareError(message string) string { return fmt.Sprintf(`{"error":{"message":%s}}`, quote(message)) }

func (p *player) keepAlive() {
	if !p.request.Stream {
		p.wire.write([]byte("\n"))
		return
	}
	p.wire.writeEvent(p.style.frame(cmp.Or(p.style.keepAlive, ": keep-alive") + "\n\n"))
}

// event sends one event, if the request is streamed.
func (p *player) event(name, data string) {
	if !p.request.Stream {
		return
	}
	var message sse.Message
	if name != "" {
		message.Type = sse.Type(name)
	}
	message.AppendData(data)
	p.wire.writeEvent(p.style.frame(message.String()))
}
