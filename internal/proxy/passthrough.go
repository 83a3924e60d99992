package proxy

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"

	"loopproxy/internal/body"
	"loopproxy/internal/receipt"
	"loopproxy/internal/upstream"
)

// silent takes ReverseProxy's log, whose lines can quote the upstream.
var silent = log.New(io.Discard, "", 0)

// passUnread relays a request, whose body is source, and its response as they come.
func (c *call) passUnread(target *upstream.Target, upload *body.Upload, source io.Reader) {
	// Otherwise the server closes the request's body at the response's first byte.
	_ = http.NewResponseController(c.client).EnableFullDuplex() // HTTP/2 needs no asking
	defer func() {
		if _ = upload.Close(); upload.TooSlow() {
			c.record.Refused = "slow_client"
		}
	}()
	c.pass(target, func(out *http.Request) {
		if out.Body != nil {
			out.Body = io.NopCloser(source)
		}
	}, func() {})
}

// passRead relays a request that has been read, and its response unread.
func (c *call) passRead(target *upstream.Target, pieces [][]byte, kept *body.Kept) {
	payload := upstream.NewPayload(pieces, kept.Close)
	c.pass(target, func(out *http.Request) { _ = payload.Attach(out) }, payload.Sent) // only building can fail
}

// watch has the receipt say so if a body that is relayed unread breaks off.
func (c *call) watch(unread io.ReadCloser) io.ReadCloser { return watched{unread, c} }

type watched struct {
	io.ReadCloser
	call *call
}

func (w watched) Read(b []byte) (int, error) {
	n, err := w.ReadCloser.Read(b)
	if c := w.call; err != nil && !errors.Is(err, io.EOF) && c.in.Context().Err() == nil {
		c.record.Outcome, c.record.Failure = receipt.Failed, &receipt.Failure{Kind: receipt.FailureReset, Cause: upstream.Cause(err)}
	}
	return n, err
}

func (c *call) pass(target *upstream.Target, setBody func(out *http.Request), answered func()) {
	c.record.Outcome = receipt.Relayed
	if c.in.Header.Get("Upgrade") != "" {
		c.record.noteUnguarded(receipt.Upgrade)
	}
	c.record.begun()
	relay := httputil.ReverseProxy{
		Transport: target.Transport,
		ErrorLog:  silent,
		Rewrite: func(r *httputil.ProxyRequest) {
			ofThisHop := r.Out.Header
			r.Out.URL, r.Out.Header = target.Address(r.In)
			for _, name := range []string{"Connection", "Upgrade", "Te"} {
				if values := ofThisHop[name]; values != nil {
					r.Out.Header[name] = values
				}
			}
			r.Out.Host = ""
			setBody(r.Out)
		},
		ModifyResponse: func(response *http.Response) error {
			answered()
			response.Header.Del("Alt-Svc")
			switch status := response.StatusCode; {
			case c.record.Dialect == "":
			case status >= http.StatusBadRequest:
				c.record.Outcome, c.record.Failure = receipt.Failed, receipt.StatusFailure(status)
			case status == http.StatusOK:
				response.Body = c.watch(response.Body)
			}
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if c.in.Context().Err() != nil {
				c.leave()
				return
			}
			c.record.Outcome, c.record.Failure = receipt.Failed, &receipt.Failure{Kind: receipt.FailureConnect, Cause: upstream.Cause(err)}
			c.client.FailAs(c.speech(), target.Host(), c.record.Failure)
		},
	}
	relay.ServeHTTP(c.client, c.in)
}
