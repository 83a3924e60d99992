package main

import (
	"io"
	"net"
	"strings"
	"testing"

	"loopproxy/internal/mock"
)

func TestServe_ClientTimeoutEndsWithheldRequestsButNoStream(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"enforce", "off"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			timedOut := make(chan struct{})
			_, upstream := upstreamOf(t, mock.Script(mock.Say("Well"), mock.Wait(timedOut), mock.Say("done")))
			_, url, metricsURL := serving(t, upstream, "LOOPPROXY_LIMITS_CLIENT_TIMEOUT=2s", "LOOPPROXY_MODE="+mode)
			open := askPlainly(url)

			var withheld []net.Conn
			for _, listener := range []string{url, metricsURL} {
				for _, rest := range []string{"Half-A-Head", "Content-Length: 10\r\n\r\n"} {
					conn := must(net.Dial("tcp", strings.TrimPrefix(listener, "http://")))
					must(io.WriteString(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n"+rest))
					withheld = append(withheld, conn)
				}
			}
			for _, conn := range withheld {
				_, _ = io.ReadAll(conn) // returns only when the proxy hangs up
				_ = conn.Close()
			}
			close(timedOut)
			expectIn(t, must(open.rest()), "done", "[DONE]")
		})
	}
}
