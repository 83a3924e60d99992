package proxy

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
)

// silent takes ReverseProxy's log, whose lines can quote the upstream.
var silent = log.New(io.Discard, "", 0)

// passStreaming relays a request and its response unread.
func (c *call) passStreaming() {
	// Otherwise the server closes the request's body at the response's first byte.
	_ = c.client.control.EnableFullDuplex() // HTTP/2 needs no asking
	body := c.client.upload(c.request.Body)
	defer func() {
		if _ = body.Close(); body.tooSlow() {
			c.proxy.report.do(func(r Reporter) { r.Refused("slow_client") })
		}
	}()
	c.pass(func(out *http.Request) {
		if out.Body != nil {
			out.Body = body
		}
	}, func() {})
}

// passUnguarded relays a model call that has been read and cannot be guarded.
func (c *call) passUnguarded(pieces [][]byte) {
	var body *payload
	c.pass(func(out *http.Request) {
		body, pieces, out.TransferEncoding = c.attach(out, pieces), nil, nil
	}, func() {
		body.sent()
		c.keepOnly(0)
	})
}

func (c *call) pass(setBody func(out *http.Request), answered func()) {
	relay := httputil.ReverseProxy{
		Transport: c.proxy.transport,
		ErrorLog:  silent,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Host = c.upstreamURL(), ""
			r.Out.Header.Del(modeHeader)
			// ReverseProxy removes these, but guarded routes pass them.
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values := r.In.Header[name]; values != nil {
					r.Out.Header[name] = values
				}
			}
			setBody(r.Out)
		},
		ModifyResponse: func(response *http.Response) error {
			answered()
			response.Header.Del("Alt-Svc")
			c.noteStatus(response.StatusCode)
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { c.fail(c.unreachable(err)) },
	}
	relay.ServeHTTP(c.client, c.request.WithContext(c.ctx))
}

// noteStatus counts the statuses that are the upstream's trouble, not the client's mistake.
func (c *call) noteStatus(status int) {
	if c.dialect != nil && (status >= http.StatusInternalServerError || status == http.StatusTooManyRequests) {
		c.countUpstreamError("status", fmt.Errorf("HTTP %d", status))
	}
}
