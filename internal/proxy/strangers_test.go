package proxy_test

import (
	"net/http"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

// routeAway sends every model to a vLLM server at another origin.
func (r *rig) routeAway(replies ...mock.Reply) *upstream {
	other := newUpstream(r.t, false)
	other.script(replies...)
	other.Lenient, r.upstream.Lenient = true, true
	r.configure(func(c *config.Config) {
		route := config.Route{Models: []string{"*"}, Config: *c}
		route.Config.Upstream, route.Config.Provider, route.Config.MessagesPrefix = other.url, "vllm", config.MessagesPrefixAuto
		c.Routes = []config.Route{route}
	})
	return other
}

var emptyObject = mock.Reply{Status: http.StatusOK, Body: "{}"}

func TestABodyIsRoutedWhateverTypeItsClientGaveIt(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"", "application/x-www-form-urlencoded", "text/plain;charset=UTF-8", "Application/JSON"} {
		r := chatStream.start(t, emptyObject)
		other := r.routeAway(emptyObject)
		r.fetch(http.MethodPost, "/v1/completions", `{"model":"local","prompt":"private"}`, "Content-Type", kind)
		equal(t, "requests at the route and at home for "+kind, []int{len(other.Requests()), len(r.upstream.Requests())}, []int{1, 0})
	}
}

func TestAFormPassesRoutes(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, emptyObject)
	r.routeAway(emptyObject)
	r.fetch(http.MethodPost, "/oauth/token", "grant_type=refresh", "Content-Type", "application/x-www-form-urlencoded")
	equal(t, "body", string(r.last().Body), "grant_type=refresh")
}

func TestARouteGetsNoPathThatOnlyDeepSeekKnows(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{
		"//chat/completions": "/v1/chat/completions", "/beta/chat/completions": "/v1/chat/completions",
		"/beta/completions": "/v1/completions", "/anthropic//v1/messages": "/v1/messages",
	} {
		r := chatStream.start(t, emptyObject)
		other := r.routeAway(emptyObject)
		r.fetch(http.MethodPost, path, chatStream.request())
		equal(t, path, other.Requests()[0].Path, want)
	}
}

func TestAStrangerCannotRedirectTheClient(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, emptyObject)
		r.routeAway(mock.Reply{Status: http.StatusPermanentRedirect, Header: http.Header{"Location": {r.upstream.url}}})
		r.post(s.request()).ownError(http.StatusBadGateway, "redirect")
		equal(t, "status of a relayed call", r.fetch(http.MethodPost, "/v1/embeddings", s.request()).status, http.StatusBadGateway)
	})
}
