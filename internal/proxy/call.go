package proxy

import (
	"context"
	"errors"
	"net/http"

	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/receipt"
	"loopproxy/internal/reply"
	"loopproxy/internal/upstream"
)

// call is one request of a client, guarded or not.
type call struct {
	in     *http.Request
	client *reply.Client
	record *recorder
	// dialect is nil unless the path is that of a model call.
	dialect *dialect.Dialect
}

// speech returns the dialect in which the client would understand an error.
func (c *call) speech() *dialect.Dialect {
	switch {
	case c.dialect != nil:
		return c.dialect
	case upstream.IsAnthropic(c.in.Header):
		return messages.Dialect
	}
	return chat.Dialect
}

// refuse turns a request away. The reason is a metric label and the error's code.
func (c *call) refuse(status int, reason, message string) {
	c.record.Refused, c.record.Outcome = reason, receipt.Failed
	c.client.Fail(c.speech(), status, reason, message)
}

// leave ends a request whose client has gone, or that a shutdown has overtaken.
func (c *call) leave() {
	if c.record.Outcome = receipt.Abandoned; errors.Is(context.Cause(c.in.Context()), errShutdown) {
		c.client.Fail(c.speech(), http.StatusServiceUnavailable, "shutting_down", "shutting down; ask again")
	} else {
		c.client.Break()
	}
}

func (c *call) close() {
	if c.client.TooSlow() {
		c.record.Refused = "slow_client"
	}
	c.record.done()
	c.client.Close()
}
