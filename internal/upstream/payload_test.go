package upstream_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"loopproxy/internal/upstream"
)

func TestAPayloadIsLetGoBeforeASlowHostsHeaders(t *testing.T) {
	t.Parallel()
	sent := make(chan struct{})
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		<-sent
		_, _ = w.Write(body)
	}))
	defer host.Close()
	payload := upstream.NewPayload([][]byte{[]byte("a"), []byte("b")}, func() { close(sent) })
	out, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, host.URL, nil)
	payload.Attach(out)
	response, err := host.Client().Do(out)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	payload.Sent()
	if echo, _ := io.ReadAll(response.Body); string(echo) != "ab" {
		t.Errorf("the host got %q", echo)
	}
}

func TestAPayloadCanStartOverUntilItIsSent(t *testing.T) {
	told := 0
	payload, out := upstream.NewPayload([][]byte{[]byte("se"), nil, []byte("cret")}, func() { told++ }), &http.Request{}
	payload.Attach(out)
	read := func(body io.Reader, _ error) string {
		text, _ := io.ReadAll(body)
		return string(text)
	}
	first, second := read(out.Body, nil), read(out.GetBody())
	payload.Sent()
	if _, err := out.GetBody(); out.ContentLength != 6 || first != "secret" || second != first || err == nil || told != 1 {
		t.Errorf("read %q and %q of %d bytes, then got %v, and told the owner %d times", first, second, out.ContentLength, err, told)
	}
}
