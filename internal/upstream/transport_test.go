package upstream_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"loopproxy/internal/upstream"
)

// The transport is only asked which way it would take. Nothing is sent.
func TestAllProxyServesWhereNoOtherVariableDoes(t *testing.T) {
	const direct = "<nil>"
	for _, c := range []struct{ environ, url, want string }{
		{"", "https://api.test", direct},
		{"ALL_PROXY=socks5://all.test:1080", "https://api.test", "socks5://all.test:1080"},
		{"all_proxy=all.test:3128", "http://api.test", "http://all.test:3128"},
		{"ALL_PROXY=socks5h://all.test HTTP_PROXY=http://own.test", "https://api.test", "socks5h://all.test"},
		{"ALL_PROXY=socks5://all.test HTTPS_PROXY=http://own.test", "https://api.test", "http://own.test"},
		{"ALL_PROXY=socks5://all.test NO_PROXY=api.test", "https://api.test", direct},
		{"ALL_PROXY=socks5://all.test", "http://127.0.0.1:11434", direct},
		{"ALL_PROXY=socks4://all.test", "https://api.test", direct},
	} {
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} {
			t.Setenv(name, "")
			t.Setenv(strings.ToLower(name), "")
		}
		for pair := range strings.FieldsSeq(c.environ) {
			name, value, _ := strings.Cut(pair, "=")
			t.Setenv(name, value)
		}
		got, err := upstream.NewTransport().Proxy(httptest.NewRequest(http.MethodPost, c.url, nil))
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s to %s: got %v (error: %v), want %s", c.environ, c.url, got, err, c.want)
		}
	}
}
