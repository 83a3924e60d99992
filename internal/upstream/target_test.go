package upstream_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/provider"
	"loopproxy/internal/upstream"
)

// These targets have no transport: only addresses are worked out, and nothing is sent.
func target(t *testing.T, o upstream.Options) *upstream.Target {
	t.Helper()
	o.Provider, o.MessagesPrefix = cmp.Or(o.Provider, provider.Auto), config.MessagesPrefixAuto
	made, err := upstream.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func TestPathsAreJoinedAsMeant(t *testing.T) {
	home, gateway := target(t, upstream.Options{URL: "https://api.deepseek.com"}), target(t, upstream.Options{URL: "https://host.example"})
	for _, c := range []struct {
		upstream.Options
		path, want string
	}{
		{upstream.Options{URL: "https://api.deepseek.com"}, "/v1/messages?beta=true", "/anthropic/v1/messages?beta=true"},
		{upstream.Options{URL: "https://api.deepseek.com/"}, "/anthropic/v1/messages", "/anthropic/v1/messages"},
		{upstream.Options{URL: "https://api.deepseek.com/anthropic"}, "/v1/messages", "/anthropic/v1/messages"},
		{upstream.Options{URL: "https://api.deepseek.com"}, "/v1/files", "/v1/files"},
		{upstream.Options{URL: "https://host.example/api/v1"}, "/v1/messages", "/api/v1/messages"},
		{upstream.Options{URL: "https://host.example/api/v3"}, "/v1/chat/completions", "/api/v3/chat/completions"},
		{upstream.Options{URL: "https://host.example/team"}, "/v1/responses", "/team/v1/responses"},
		{upstream.Options{URL: "https://host.example/a%2Fb"}, "/files/c%2Fd", "/a%2Fb/files/c%2Fd"},
		{upstream.Options{URL: "http://localhost:8000", Home: home}, "/api/paas/v4/chat/completions", "/v1/chat/completions"},
		{upstream.Options{URL: "http://localhost:8000", Provider: "vllm"}, "/chat/completions", "/v1/chat/completions"},
		{upstream.Options{URL: "http://localhost:8000", Home: home}, "/anthropic/v1/messages?key=k&beta=true", "/v1/messages?beta=true"},
		{upstream.Options{URL: "http://localhost:8000", Home: home}, "/sk-made-up/chat/completions", "/v1/chat/completions"},
		{upstream.Options{URL: "http://localhost:8000/v1", Home: home}, "/v1/account/gateway/deepseek/chat/completions", "/v1/chat/completions"},
		{upstream.Options{URL: "http://localhost:8000/api/v3", Home: home}, "/openai/responses/compact", "/api/v3/responses/compact"},
		{upstream.Options{URL: "http://localhost:8000/openai", Home: home}, "/deepseek/embeddings", "/openai/embeddings"},
		{upstream.Options{URL: "http://localhost:8000", Home: home}, "/api/v1/rerank", "/v1/rerank"},
		{upstream.Options{URL: "http://localhost:8000", Home: home}, "/api/chat", "/api/chat"},
		{upstream.Options{URL: "http://localhost:8000", Home: home}, "/api/embeddings", "/api/embeddings"},
		{upstream.Options{URL: "http://localhost:8000", Home: home}, "/v1/fim/completions", "/v1/fim/completions"},
		{upstream.Options{URL: "https://api.deepseek.com", Home: gateway}, "/api/v1/chat/completions", "/v1/chat/completions"},
		{upstream.Options{URL: "https://api.deepseek.com", Home: gateway}, "/api/v1/messages", "/anthropic/v1/messages"},
		{upstream.Options{URL: "https://api.deepseek.com", Home: gateway}, "/beta/completions", "/beta/completions"},
		{upstream.Options{URL: "https://api.deepseek.com/anthropic", Home: gateway}, "/anthropic/v1/messages", "/anthropic/v1/messages"},
		{upstream.Options{URL: "https://api.deepseek.com/v1", Home: gateway}, "/anthropic/v1/messages", "/anthropic/v1/messages"},
		{upstream.Options{URL: "https://api.deepseek.com/beta", Home: gateway}, "/beta/completions", "/beta/completions"},
		{upstream.Options{URL: "https://api.deepseek.com/v1"}, "/v1/messages", "/anthropic/v1/messages"},
		{upstream.Options{URL: "https://api.deepseek.com/beta"}, "/anthropic/v1/messages", "/anthropic/v1/messages"},
		{upstream.Options{URL: "https://api.deepseek.com/beta"}, "/chat/completions", "/beta/chat/completions"},
	} {
		if got, _ := target(t, c.Options).Address(httptest.NewRequest(http.MethodPost, c.path, nil)); got.RequestURI() != c.want {
			t.Errorf("%s with %s: got %s", c.URL, c.path, got.RequestURI())
		}
	}
}

func TestOnlyTheSameOriginGetsTheClientsKey(t *testing.T) {
	home := target(t, upstream.Options{URL: "https://home.example"})
	in := httptest.NewRequest(http.MethodPost, "/responses", nil)
	in.Header.Set("Authorization", "Bearer mine")
	for url, want := range map[string]string{
		"https://HOME.example:443/beta":  "Bearer mine",
		"http://home.example":            "",
		"https://home.example:8443":      "",
		"https://home.example.elsewhere": "",
		"https://api.home.example":       "",
	} {
		if _, header := target(t, upstream.Options{URL: url, Home: home}).Address(in); header.Get("Authorization") != want {
			t.Errorf("%s got %q", url, header.Get("Authorization"))
		}
	}
}

func TestARoutesKeyReplacesEveryCredential(t *testing.T) {
	in := httptest.NewRequest(http.MethodPost, "/v1/messages", nil)
	in.Header = http.Header{"Authorization": {"mine"}, "X-Api-Key": {"mine"}, "Api-Key": {"mine"}, "Anthropic-Version": {"1"}, "User-Agent": {"a"}}
	_, got := target(t, upstream.Options{URL: "https://home.example", Key: "ours\r\n"}).Address(in)
	want := http.Header{"Authorization": {"Bearer ours"}, "X-Api-Key": {"ours"}, "Anthropic-Version": {"1"}, "User-Agent": {"a"}}
	if !reflect.DeepEqual(got, want) || in.Header.Get("Api-Key") != "mine" {
		t.Errorf("got %v from %v", got, in.Header)
	}
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{"sk-secret", "https://user:sk-secret@[", ""} {
		if _, err := upstream.New(upstream.Options{URL: url}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", url, err)
		}
	}
}
