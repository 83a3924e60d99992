package proxy_test

import (
	"fmt"
	"net/http"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func TestAbortMakesClientsAskAgain(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		for name, replies := range map[string][]mock.Reply{
			"ahead of the headers": {{BeforeHeaders: mock.Stall()}},
			"in reasoning":         {fast(mock.Think(goodThought), mock.Stall())},
			"in a held call":       {fast(mock.Call("run", goodArgs), mock.Stall())},
			"in a retry":           {thinkingLoop, {BeforeHeaders: mock.Stall()}},
		} {
			timed(t, name, func(t *testing.T) {
				r := s.start(t, replies...)
				wait, _ := r.begin(s.request())
				request := r.sent(len(replies))
				r.proxy.Abort()
				got := wait()
				if got.status == http.StatusOK {
					equal(t, "reset", got.broken, true)
				} else {
					got.ownError(http.StatusServiceUnavailable, "shutting down")
				}
				lacks(t, "response", got.body, `"run"`, noticeStart)
				equal(t, "upstream cancelled", r.outcome(request).ClosedEarly, true)
				r.reported("upstream")
			})
		}
	})
}

func TestOpenRequestsKeepTheirSettings(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		reloaded := make(chan struct{})
		r := s.start(t, fast(mock.Wait(reloaded), mock.ThinkForever(unit)), goodCall)
		wait, _ := r.begin(s.request())
		r.sent(1)
		other := newUpstream(t, false)
		other.script(thinkingLoop)
		r.configure(noRetries, func(c *config.Config) { c.Upstream = other.url })
		close(reloaded)
		wait().answer().ranGoodCall(t)

		bad := r.config
		bad.Upstream, bad.Sensitivity = r.upstream.url, "extreme"
		contains(t, "error", fmt.Sprint(r.proxy.Reload(bad)), "sensitivity")
		r.ask(s.request()).explanation(t)
		equal(t, "requests under the new settings", len(other.Requests()), 1)
	})
}
