package upstream

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// Call is one guarded request to a target. It can be made once.
type Call struct {
	target  *Target
	url     *url.URL
	header  http.Header
	payload *Payload
}

// Call returns a client's request with another body.
func (t *Target) Call(in *http.Request, payload *Payload) *Call {
	c := &Call{target: t, payload: payload}
	c.url, c.header = t.Address(in)
	delete(c.header, "Expect")
	c.header["Accept-Encoding"] = []string{"identity"}
	return c
}

// AskForStream is for a client that did not: some gateways go by the header.
func (c *Call) AskForStream() { c.header["Accept"] = []string{"text/event-stream"} }

// AsNewRequest keeps a gateway from playing an earlier attempt again.
func (c *Call) AsNewRequest() {
	for _, name := range idempotency {
		delete(c.header, strings.ToLower(name))
	}
}

// At sends the call to an endpoint in place of the client's path.
func (c *Call) At(endpoint string) { c.url = c.target.locate(endpoint, false) }

// AtRoot sends the call to a path of the target's host, whatever its base path is.
func (c *Call) AtRoot(path string) { c.url.Path, c.url.RawPath = path, "" }

// Host names the call's target.
func (c *Call) Host() string { return c.target.Host() }

// Do sends the request, and keeps nothing of its body afterwards.
func (c *Call) Do(ctx context.Context) (*http.Response, error) {
	out := (&http.Request{Method: http.MethodPost, URL: c.url, Header: c.header}).WithContext(c.payload.watch(ctx))
	if err := c.payload.Attach(out); err != nil {
		return nil, err
	}
	defer c.payload.Sent()
	return c.target.Transport.RoundTrip(out)
}
