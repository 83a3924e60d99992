package recovery

import (
	"regexp"
	"strings"

	"loopproxy/internal/attempt"
	"loopproxy/internal/dialect"
	"loopproxy/internal/reply"
	"loopproxy/internal/sanitize"
)

// The head of the reasoning has this many characters.
const headChars = 240

// cut is what a retry may say of the attempt before it. A nil one has nothing.
type cut struct {
	shown string
	// reasoning is all of it, of which the first bytes are healthy.
	reasoning string
	healthy   int
	facts     dialect.Facts
}

func newCut(result *attempt.Result, shown reply.Shown) *cut {
	return &cut{shown: sanitize.WithoutTokens(shown.Sound), facts: result.Facts,
		reasoning: string(result.Trip.Texts[dialect.Reasoning]), healthy: len(result.Trip.Healthy(dialect.Reasoning))}
}

// sound returns the healthy text that the client has.
func (c *cut) sound() string {
	if c == nil || strings.TrimSpace(c.shown) == "" {
		return ""
	}
	return c.shown
}

func (c *cut) healthyReasoning() string {
	if c == nil {
		return ""
	}
	return c.reasoning[:c.healthy]
}

// reasoningHead returns the opening of the reasoning, or nothing if the loop began in it.
func (c *cut) reasoningHead() string {
	healthy := c.healthyReasoning()
	if head := headOf(healthy); c == nil || len(head) < len(healthy) || len(healthy) == len(c.reasoning) {
		return head
	}
	return ""
}

var sentence = regexp.MustCompile(`^\s*[^\n.!?。！？]*[.!?。！？]?`)

func (c *cut) firstThought() string { return sentence.FindString(headOf(c.reasoning)) }

func headOf(text string) string {
	chars := 0
	for at := range text {
		if chars++; chars > headChars {
			return text[:at]
		}
	}
	return text
}
