package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"loopproxy/bench/traffic"
	"loopproxy/internal/mock"
)

// flood is a load that would take many times the cap if all of it were kept.
type flood struct {
	name string
	// Each of so many clients makes one request, and all are open at once.
	clients int
	request func(client int) []byte
	// The upstream sends opening, waits until every client has had its turn, and sends rest.
	opening, rest []byte
	// cure, if set, answers the retries that rest causes.
	cure []byte
	// isBody is set if that is not a stream, and stalls if the clients read nothing until then.
	isBody, stalls bool
	env            []string
}

func floods() []flood {
	c := traffic.Case{Dialect: mock.Chat, Language: "en"}
	always := func(request []byte) func(int) []byte { return func(int) []byte { return request } }
	small := always(c.Request(true, "Go."))
	short := newStream(c, kibibyte, mock.Say("Done."))
	opening, rest := short.span(0, 1), short.span(1, short.events())
	steps := func(n int, reasoning string) func(int) []byte {
		return func(client int) []byte {
			all := make([][]byte, n)
			for i := range all {
				all[i] = c.Step(i, fmt.Sprint(client, i, reasoning), "", c.Prose(uint64(i), 80))
			}
			return c.Request(true, "Go.", all...)
		}
	}
	loop := func(size int) string { return strings.Repeat(c.LoopUnit(), size/len(c.LoopUnit())) }
	calls := newStream(c, kibibyte, mock.Call("read", `{"path":"a"}`), traffic.WriteFile(c.Prose(2, 100_000)))
	long := newStream(c, kibibyte, mock.Say(c.Prose(2, 100_000)))
	stuck := newStream(c, kibibyte, mock.Think(loop(6000)))
	return []flood{
		{name: "1,000 histories of 1 MB", clients: 1000, request: c.Histories(1e6), opening: opening, rest: rest},
		{name: "the same with no folder to write to", clients: 1000, request: c.Histories(1e6), opening: opening, rest: rest, env: []string{"TMPDIR=/nonexistent"}},
		{name: "500 histories of 2 MB that loop at once", clients: 500, request: c.Histories(2e6),
			opening: stuck.span(0, 1), rest: stuck.span(1, stuck.events()), cure: short.answer},
		{name: "32 bodies of 20 MB with logprobs", clients: 32, request: always(bytes.Replace(c.Request(false, "Go."), []byte("{"), []byte(`{"logprobs":true,`), 1)),
			isBody: true, opening: withLogprobs(c, 20e6), rest: []byte("]}}]}")},
		{name: "100 held calls of 100,000 characters", clients: 100, request: small,
			opening: calls.span(0, calls.events()-2), rest: calls.span(calls.events()-2, calls.events())},
		{name: "1,000 clients that stop reading", clients: 1000, request: small, stalls: true, opening: opening, rest: long.span(1, long.events())},
		{name: "24 histories of 4 MB, half loop", clients: 24, request: steps(500, c.Prose(1, 4000)+loop(4000)), opening: opening, rest: rest},
		{name: "24 histories of 40 MB", clients: 24, request: c.Histories(40e6), opening: opening, rest: rest},
		{name: "24 histories of 40 MB, all loop", clients: 24, request: steps(40, loop(1e6)), opening: opening, rest: rest},
		{name: "24 messages of 60 MB", clients: 24, request: always(c.Request(true, strings.Repeat("a", 60e6))), opening: opening, rest: rest},
		{name: "24 times 3 million empty messages", clients: 24, opening: opening, rest: rest,
			request: always([]byte(`{"model":"m","stream":true,"messages":[` + strings.Repeat("{},", 3e6) + "{}]}"))},
		{name: "24 upstream lines of 40 MB", clients: 24, request: small, opening: bytes.Repeat([]byte("x"), 40e6)},
	}
}

// withLogprobs returns a body up to the end of its list of tokens.
func withLogprobs(c traffic.Case, size int) []byte {
	const token = `{"token":"word","logprob":-0.25,"bytes":[119,111,114,100],"top_logprobs":[]}`
	head := fmt.Appendf(nil, `{"choices":[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop","logprobs":{"content":[`, c.Prose(1, 50_000))
	return slices.Concat(head, bytes.Repeat([]byte(token+","), size/len(token)), []byte(token))
}
