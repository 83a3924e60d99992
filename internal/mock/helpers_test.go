package mock_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tmaxmax/go-sse"

	"loopproxy/internal/mock"
)

const (
	chatPath      = "/chat/completions"
	messagesPath  = "/anthropic/v1/messages"
	responsesPath = "/responses"

	// These bodies suit every dialect.
	question = `"messages":[{"role":"user","content":"hi"}],"input":"hi"`
	streamed = `{"stream":true,` + question + `}`
	whole    = `{` + question + `}`
)

var paths = []string{chatPath, messagesPath, responsesPath}

type upstream struct {
	*mock.Server
	url string
}

func serve(t *testing.T, replies ...mock.Reply) upstream {
	t.Helper()
	server := mock.New(mock.Sequence(replies...))
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	return upstream{server, listener.URL}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (u upstream) request(t *testing.T, path, body string) *http.Request {
	return must(http.NewRequestWithContext(t.Context(), http.MethodPost, u.url+path, strings.NewReader(body)))
}

// open returns a body that is still arriving.
func (u upstream) open(t *testing.T, path string) io.ReadCloser {
	t.Helper()
	response, err := http.DefaultClient.Do(u.request(t, path, streamed))
	if err != nil {
		t.Fatal(err)
	}
	return response.Body
}

// post returns the body as far as it came, and the error that ended it.
func (u upstream) post(t *testing.T, path, body string) (string, error) {
	t.Helper()
	response, err := http.DefaultClient.Do(u.request(t, path, body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	return string(got), err
}

func events(stream string) (all []sse.Event) {
	for event, err := range sse.Read(bytes.NewBufferString(stream), nil) {
		all = append(all, must(event, err))
	}
	return all
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
