package proxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/marker"
	"loopproxy/internal/mock"
)

func TestTheCutComesFirstAndSurvivesAPanicInWording(t *testing.T) {
	upstream := mock.New(mock.Sequence(mock.Script(mock.ThinkForever("好的，执行。"))))
	behind := httptest.NewServer(upstream)
	defer behind.Close()
	cfg := config.Default()
	cfg.Upstream, cfg.Recovery.MaxRetries = behind.URL, 0
	p, err := New(cfg, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Abort()
	p.explain = func(marker.Stop) string {
		// This returns only if the upstream has already been cancelled.
		if outcome, err := upstream.Requests()[0].Wait(t.Context()); err != nil || !outcome.ClosedEarly {
			t.Errorf("the upstream was not cut: %v", err)
		}
		panic("no words")
	}
	front := httptest.NewServer(p)
	defer front.Close()

	response, err := http.Post(front.URL+"/chat/completions", "application/json",
		strings.NewReader(`{"model":"deepseek-flash","stream":true,"messages":[{"role":"user","content":"hi"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	stream, err := io.ReadAll(response.Body)
	if got := string(stream); err != nil || !strings.Contains(got, marker.PlainStop) || !strings.HasSuffix(got, "data: [DONE]\n\n") {
		t.Errorf("no whole ending (%v): %s", err, got[max(0, len(got)-600):])
	}
}

func TestMessagesPrefixFollowsTheUpstream(t *testing.T) {
	for _, c := range [][3]string{
		{"https://api.deepseek.com", "/v1/messages?beta=true", "https://api.deepseek.com/anthropic/v1/messages?beta=true"},
		{"https://api.deepseek.com/", "/anthropic/v1/messages", "https://api.deepseek.com/anthropic/v1/messages"},
		{"https://api.deepseek.com/anthropic", "/v1/messages", "https://api.deepseek.com/anthropic/v1/messages"},
		{"https://api.deepseek.com", "/v1/files", "https://api.deepseek.com/v1/files"},
		{"https://host.example/api/v1", "/v1/messages", "https://host.example/api/v1/messages"},
	} {
		cfg := config.Default()
		cfg.Upstream = c[0]
		s, err := newSettings(cfg)
		if err != nil {
			t.Fatal(err)
		}
		// Only the address is worked out; nothing is sent.
		call := call{settings: s, request: httptest.NewRequest(http.MethodPost, c[1], nil)}
		if got := call.upstreamURL().String(); got != c[2] {
			t.Errorf("%s with %s: got %s", c[0], c[1], got)
		}
	}
}
