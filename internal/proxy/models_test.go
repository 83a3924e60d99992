package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

// route sends some models to a new upstream, under the default upstream's policy unless that is changed.
func (r *rig) route(route config.Route, change func(*config.Config), replies ...mock.Reply) *upstream {
	other := newUpstream(r.t, false)
	other.script(replies...)
	route.Config = r.config
	route.Config.Routes, route.Config.Upstream, route.Config.MessagesPrefix = nil, other.url, config.MessagesPrefixAuto
	if change != nil {
		change(&route.Config)
	}
	r.configure(func(c *config.Config) { c.Routes = append(c.Routes, route) })
	return other
}

func (s style) requestFor(model string) string { return set(s.request(), "model", quote(model)) }

func TestAModelTakesTheFirstRouteThatMatches(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, fast(mock.Say("default")))
		r.route(config.Route{Models: []string{"glm-?", "org/*-mini"}}, nil, fast(mock.Say("first")))
		r.route(config.Route{Models: []string{"org/*"}}, nil, fast(mock.Say("second")))
		for model, want := range map[string]string{"ORG/Coder-Mini": "first", "org/a/b": "second", "xorg/a": "default", "deepseek-flash": "default"} {
			equal(t, "route of "+model, r.ask(s.requestFor(model)).text, want)
		}
	})
}

func TestEachRouteHasItsOwnPolicy(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, goodAnswer)
		r.route(config.Route{Models: []string{"unwatched"}}, mode("off"), finiteLoop)
		strict := r.route(config.Route{Models: []string{"batch"}}, func(c *config.Config) { noRetries(c); errorEnding(c) }, thinkingLoop)
		equal(t, "reasoning under off", r.ask(s.requestFor("unwatched")).reasoning, longLoop)
		equal(t, "finish and requests", []any{r.ask(s.requestFor("batch")).finish, len(strict.Requests())}, []any{"error", 1})
		equal(t, "route in the receipt", r.lastReceipt().Route, 2)
		equal(t, "text by default", r.ask(s.request()).text, goodText)
	})
}

func TestARouteToAnotherOriginGetsNothingPrivate(t *testing.T) {
	var header []string
	for _, name := range []string{"X-Api-Key", "Api-Key", "Cookie", "X-Dsh-Auth-Token", "X-Deepseek-Harness-User-Id", "X-Of-A-Future-Client"} {
		header = append(header, name, "private")
	}
	everyStyle(t, func(t *testing.T, s style) {
		body := set(set(s.requestFor("local"), "dsh_session_log", `["private"]`), "dsh_anything", `"private"`)
		for name, c := range map[string]struct {
			route         config.Route
			mode, wantKey string
		}{
			"no key":      {config.Route{}, "enforce", ""},
			"its own key": {config.Route{KeyEnv: fallbackKeyEnv}, "enforce", "Bearer " + fallbackKey},
			"guard off":   {config.Route{KeyEnv: fallbackKeyEnv}, "off", "Bearer " + fallbackKey},
		} {
			t.Run(name, func(t *testing.T) {
				r := s.start(t, goodAnswer)
				c.route.Models = []string{"local"}
				other := r.route(c.route, mode(c.mode), fast(mock.Think(longLoop), mock.Say(goodText)), goodAnswer)
				equal(t, "text", r.fetch(http.MethodPost, s.path+"?key=private", body, header...).answer().text, goodText)
				for _, got := range other.Requests() {
					equal(t, "key", got.Header.Get("Authorization"), c.wantKey)
					lacks(t, "request", fmt.Sprint(got.Header, got.Query, string(got.Body)), "private", "dsh_", clientKey)
				}
				r.ask(s.request())
				equal(t, "key at home", r.sent(1).Header.Get("Authorization"), "Bearer "+clientKey)
			})
		}
		t.Run("unless forward_key says so", func(t *testing.T) {
			r := s.start(t, goodAnswer)
			other := r.route(config.Route{Models: []string{"local"}, ForwardKey: true}, nil, goodAnswer)
			r.ask(body, header...)
			got := other.Requests()[0]
			equal(t, "request", []string{got.Header.Get("Authorization"), got.Header.Get("Cookie"), field(got, "dsh_anything")}, []string{"Bearer " + clientKey, "private", "private"})
		})
	})
}

func TestAForeignPageCannotSpendARoutesKey(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, goodAnswer)
		other := r.route(config.Route{Models: []string{"*"}, KeyEnv: fallbackKeyEnv}, nil, goodAnswer)
		r.post(s.request(), "Origin", "https://page.example").ownError(http.StatusForbidden, "allowed_hosts")
		equal(t, "requests", len(other.Requests()), 0)
	})
}

func TestARoutesBasePathIsNotDoubled(t *testing.T) {
	everyStream(t, func(t *testing.T, s style) {
		r, endpoint := s.start(t, goodAnswer), strings.TrimPrefix(s.path, "/v1")
		other := r.route(config.Route{Models: []string{"*"}}, func(c *config.Config) { c.Upstream += "/paas/v4" }, thinkingLoop, goodAnswer)
		r.fetch(http.MethodPost, "/v1"+endpoint, s.request()).answer()
		requests := other.Requests()
		equal(t, "paths", []string{requests[0].Path, requests[1].Path}, []string{"/paas/v4" + endpoint, "/paas/v4" + endpoint})
	})
}

func TestOtherRequestsThatNameAModelFollowItsRoute(t *testing.T) {
	t.Parallel()
	r := chatStream.start(t, mock.Reply{Body: `"default"`})
	other := r.route(config.Route{Models: []string{"embed-*"}}, nil, mock.Reply{Body: `"other"`})
	equal(t, "embeddings", r.fetch(http.MethodPost, "/v1/embeddings", `{"model":"embed-2","input":"a"}`).body, `"other"`)
	equal(t, "key", other.Requests()[0].Header.Get("Authorization"), "")
	equal(t, "list of models", r.fetch(http.MethodGet, "/v1/models", "").body, `"default"`)

	// It might be meant for any of them.
	r.post(`{"model":"embed-2","messages":[`).ownError(http.StatusBadRequest, "routes")
	r.attempts(1)
}
