package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
)

func (r *rig) withFallback(replies ...mock.Reply) *upstream {
	other := newUpstream(r.t, false)
	other.script(replies...)
	r.configure(func(c *config.Config) { c.Fallback.Upstream, c.Fallback.Model = other.url+"/v1", "other-model" })
	return other
}

func TestTheFallbackModelTakesThePlaceOfLowerEffort(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, thinkingLoop, goodCall).configure(func(c *config.Config) { c.Fallback.Model = "deepseek-v4-pro" })
		r.ask(s.request()).ranGoodCall(t)
		equal(t, "models and effort", []string{field(r.sent(2), "model"), field(r.sent(3), "model"), field(r.sent(3), s.effortKey)},
			[]string{"deepseek-flash", "deepseek-v4-pro", "high"})
	})
}

func TestAnotherHostGetsNothingPrivate(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		body := set(set(s.request(), "dsh_session_log", `{"events":["private"]}`), "dsh_plugin_packages", `["private"]`)
		header := []string{"Anthropic-Version", "2023-06-01"}
		for _, name := range []string{"X-Api-Key", "X-Dsh-Auth-Token", "Cookie", "X-Deepseek-Harness-User-Id", "X-Deepseek-Harness-Session-Id", "User-Agent"} {
			header = append(header, name, "private")
		}
		for keyEnv, authorization := range map[string]string{fallbackKeyEnv: "Bearer " + fallbackKey, "PROXY_TEST_UNSET": ""} {
			r := s.start(t, thinkingLoop).configure(func(c *config.Config) { c.Fallback.KeyEnv = keyEnv })
			other := r.withFallback(goodCall)
			r.fetch("POST", s.path+"?key=private", body, header...).answer().ranGoodCall(t)
			r.attempts(2)
			got := other.Requests()[0]
			equal(t, "request", []string{got.Refusal, got.Path, field(got, "model"), got.Header.Get("Authorization")},
				[]string{"", "/v1" + strings.TrimPrefix(s.path, "/v1"), "other-model", authorization})
			lacks(t, "request to the fallback", fmt.Sprint(got.Header, got.Query, string(got.Body)), "private", "dsh_", clientKey)
		}
	})
}

func TestTheFallbacksKeyStaysWithTheFallback(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, thinkingLoop, goodCall)
		r.withFallback(thinkingLoop)
		r.ask(s.request()).ranGoodCall(t)
		clean := r.sent(3)
		equal(t, "L3", []any{clean.Header.Get("Authorization"), field(clean, "model"), clean.Thinking}, []any{"Bearer " + clientKey, "deepseek-flash", false})
	})
}

func TestAForeignPageCannotSpendTheFallbacksKey(t *testing.T) {
	everyStyle(t, func(t *testing.T, s style) {
		r := s.start(t, thinkingLoop, thinkingLoop, goodCall)
		other := r.withFallback(goodCall)
		r.ask(s.request(), "Origin", "https://page.example").ranGoodCall(t)
		equal(t, "requests to the fallback", len(other.Requests()), 0)
		equal(t, "L2", []string{field(r.sent(3), "model"), field(r.sent(3), s.effortKey)}, []string{"deepseek-flash", "low"})
	})
}
