package mock

import "time"

// Step is one action of a reply. Consecutive steps of one channel share a block.
// The stream's opening events wait for the first step that generates something,
// so a KeepAlive or a Stall ahead of it is a request waiting in the queue.
type Step func(*player)

// Think generates reasoning.
func Think(s string) Step {
	return func(p *player) { p.enter(reasoning); p.generate(s) }
}

// Say generates visible text.
func Say(s string) Step {
	return func(p *player) { p.enter(text); p.generate(s) }
}

// Call generates a new tool call.
func Call(name, args string) Step {
	return func(p *player) { p.open(&block{kind: call, name: name}); p.generate(args) }
}

// CustomCall is a Call with free-form input, which Responses sends as a custom_tool_call.
func CustomCall(name, input string) Step {
	return func(p *player) { p.open(&block{kind: call, name: name, custom: true}); p.generate(input) }
}

// Args adds to the arguments of the call before it.
func Args(s string) Step {
	return func(p *player) { p.generate(s) }
}

// Opaque sends a JSON object as a whole Messages block or Responses item, as
// server-side tools do. Chat has no place for one.
func Opaque(object string) Step {
	return func(p *player) { p.open(&block{kind: opaque, object: object}) }
}

// ThinkForever repeats unit as reasoning until the peer leaves. Like the other
// endless steps, it stops at the token limit if the request is not streamed.
func ThinkForever(unit string) Step {
	return func(p *player) { p.enter(reasoning); p.repeat(unit) }
}

// SayForever repeats unit as visible text until the peer leaves.
func SayForever(unit string) Step {
	return func(p *player) { p.enter(text); p.repeat(unit) }
}

// CallForever generates a call whose arguments are prefix and then unit, until the peer leaves.
func CallForever(name, prefix, unit string) Step {
	return func(p *player) { Call(name, prefix)(p); p.repeat(unit) }
}

// KeepAlive sends a comment, or a blank line if the request is not streamed.
func KeepAlive() Step {
	return func(p *player) { p.keepAlive() }
}

// Raw sends bytes as they are.
func Raw[T string | []byte](b T) Step {
	return func(p *player) { p.wire.write([]byte(b)) }
}

// RawForever sends bytes again and again until the peer leaves.
func RawForever[T string | []byte](b T) Step {
	return func(p *player) {
		for p.wire.live() {
			Raw(b)(p)
			p.pause(p.reply.Pace)
		}
	}
}

// Wait sends nothing until the channel is closed or yields a value.
func Wait(until <-chan struct{}) Step {
	return func(p *player) { waitFor(p.wire, until) }
}

// Pause sends nothing for a while.
func Pause(d time.Duration) Step {
	return func(p *player) { p.pause(d) }
}

// Stall sends nothing more and waits for the peer to leave.
func Stall() Step { return Wait(nil) }

// Do calls f, which lets a test learn how far the reply has come.
func Do(f func()) Step {
	return func(*player) { f() }
}

// Reset breaks the connection, or on HTTP/2 the stream.
func Reset() Step {
	return func(p *player) { p.wire.stop(reset) }
}

// Hangup ends the body cleanly, without the dialect's ending.
func Hangup() Step {
	return func(p *player) { p.wire.stop(hungUp) }
}

// ErrorFrame reports an error under status 200 as DeepSeek does, in an unnamed
// frame whatever the dialect, and ends the body.
func ErrorFrame(message string) Step {
	return func(p *player) { p.fail(message, p.grammar.errorFrame) }
}

// ErrorEvent is ErrorFrame with the dialect's own event: error in Messages,
// response.failed in Responses.
func ErrorEvent(message string) Step {
	return func(p *player) { p.fail(message, p.grammar.errorEvent) }
}
