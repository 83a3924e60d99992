package upstream_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"loopproxy/internal/upstream"
)

func readAll(body io.Reader, err error) string {
	if err != nil {
		return err.Error()
	}
	text, _ := io.ReadAll(body)
	return string(text)
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(out *http.Request) (*http.Response, error) { return f(out) }

func TestALazyPayloadIsLetGoBeforeASlowHostsHeadersAndCanStillStartOver(t *testing.T) {
	t.Parallel()
	sent := make(chan struct{}, 2)
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := readAll(r.Body, nil)
		<-sent
		_, _ = io.WriteString(w, body)
	}))
	defer host.Close()
	var again string
	to := target(t, upstream.Options{URL: host.URL, Transport: transportFunc(func(out *http.Request) (*http.Response, error) {
		response, err := host.Client().Transport.RoundTrip(out)
		again = readAll(out.GetBody()) // as after a GOAWAY
		return response, err
	})})
	payload := upstream.NewLazyPayload(func() ([][]byte, error) { return [][]byte{[]byte("a"), []byte("b")}, nil }, func() { sent <- struct{}{} })
	response, err := to.Call(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil), payload).Do(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if first := readAll(response.Body, nil); first != "ab" || again != "ab" || len(sent) != 1 {
		t.Errorf("sent %q and %q, and let go of the second %d times", first, again, len(sent))
	}
}

func TestAPayloadCanStartOverUntilItIsSent(t *testing.T) {
	told := 0
	payload, out := upstream.NewPayload([][]byte{[]byte("se"), nil, []byte("cret")}, func() { told++ }), &http.Request{}
	first, second := "", ""
	if err := payload.Attach(out); err == nil {
		first, second = readAll(out.Body, nil), readAll(out.GetBody())
	}
	payload.Sent()
	if _, err := out.GetBody(); out.ContentLength != 6 || first != "secret" || second != first || err == nil || told != 1 {
		t.Errorf("read %q and %q of %d bytes, then got %v, and told the owner %d times", first, second, out.ContentLength, err, told)
	}
}
