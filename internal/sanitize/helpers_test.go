package sanitize_test

import (
	"slices"
	"strings"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/fence"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
	"loopproxy/internal/receipt"
	"loopproxy/internal/sanitize"
)

const unit = "Let me check it again. "

var (
	parser = dialect.NewParser(1 << 24)
	// All tests share one cache, so a key that lacks something shows.
	sanitizer = sanitize.New(1 << 24)
	defaults  = sanitize.Options{Scrub: true, HonourOff: true}
	loop      = strings.Repeat(unit, 400)
	notice    = marker.Seal("Stopped.")
)

type failer interface{ Fatal(...any) }

func body(d *dialect.Dialect, items ...string) string {
	return `{ "model":"m", "` + d.History.Key() + `": [` + strings.Join(items, ",") + `], "x":1.0 }`
}

func parse(t failer, d *dialect.Dialect, body string) *dialect.Request {
	request, err := parser.Parse(d, []byte(body))
	if err != nil {
		t.Fatal(err, body)
	}
	return request
}

// scrubWith returns the items that go upstream, with commas between them.
func scrubWith(t failer, s *sanitize.Sanitizer, d *dialect.Dialect, options sanitize.Options, items ...string) (string, sanitize.Review) {
	request := parse(t, d, body(d, items...))
	review := s.Review(request, options)
	sent := parse(t, d, string(slices.Concat(request.Build(dialect.Changes{Replace: review.Replace})...))).Get(d.History.Key())
	return string(sent[1 : len(sent)-1]), review
}

func scrub(t failer, items ...string) (string, sanitize.Review) {
	return scrubWith(t, sanitizer, chat.Dialect, defaults, items...)
}

func join(items ...string) string { return strings.Join(items, ",") }

func quote(text string) string { return string(rawjson.Quote(text)) }

func user(text string) string { return `{"role":"user","content":` + quote(text) + `}` }

func answer(reasoning, text string) string {
	return `{"role":"assistant","reasoning_content":` + quote(reasoning) + `, "content":` + quote(text) + `}`
}

func stepWith(reasoning, arguments string) string {
	return `{"role":"assistant","content":"","reasoning_content":` + quote(reasoning) +
		`,"tool_calls":[{"id":"c","function":{"name":"shell","arguments":` + quote(arguments) + `}}]},{"role":"tool","content":"loopproxy: off"}`
}

func step(reasoning string) string { return stepWith(reasoning, `{"command":"ls"}`) }

// message is the assistant's in Messages.
func message(blocks ...string) string {
	return `{"role":"assistant","content":[` + join(blocks...) + `]}`
}

func thinking(text string) string {
	return `{"type":"thinking","thinking":` + quote(text) + `,"signature":"s"}`
}

func textBlock(text string) string { return `{"type":"text","text":` + quote(text) + `}` }

const (
	toolUse      = `{"type":"tool_use","id":"c","name":"shell","input":{"command":"ls"}}`
	toolResult   = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"a"}]}`
	functionCall = `{"type":"function_call","call_id":"c","name":"shell","arguments":"{}"},{"type":"function_call_output","call_id":"c","output":"a"}`
)

func reasoningItem(text string) string {
	return `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":` + quote(text) + `}],"encrypted_content":"e"}`
}

func outputItem(text string) string {
	return `{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quote(text) + `}]}`
}

func cut(healthy, stub string) string {
	text := []byte(healthy + stub)
	return string(text) + marker.Cut{Cause: receipt.FuseLoop, Retry: 1}.After(text, len(stub), fence.At(text).Closing())
}
