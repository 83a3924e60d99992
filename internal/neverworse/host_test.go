package neverworse

import (
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

// host is the upstream of one scenario, and stands in for the network.
type host struct {
	model
	server *mock.Server
	takes  []*take
	// asked is how many items the client's own request has. Any more are the proxy's.
	asked int
	// resting is set once the turn is over, and only the next request matters.
	resting bool
	// open counts the responses that the proxy has not closed.
	open int
}

func newHost(s *scenario) *host {
	h := &host{model: model{scenario: s}}
	h.server = mock.New(h.answer)
	h.server.Lenient = s.host != mock.DeepSeek // the mock knows only DeepSeek's rules
	return h
}

func (h *host) answer(request mock.Request) mock.Reply {
	if h.resting {
		return mock.Reply{Steps: []mock.Step{mock.Say("Yes.")}, Host: h.host, AllDialects: true}
	}
	items := historyOf(request.Body).Array()
	shown, isPrefill := "", false
	for _, item := range items[min(h.asked, len(items)):] {
		if isPrefill = item.Get("role").Str == "assistant"; isPrefill {
			shown = textOf(item.Get("content"))
		}
	}
	t := h.write(len(h.takes)+1, request, shown, isPrefill)
	h.takes = append(h.takes, t)
	return h.reply(t, request.Stream)
}

func historyOf(body []byte) gjson.Result {
	if input := gjson.GetBytes(body, "input"); input.Exists() {
		return input
	}
	return gjson.GetBytes(body, "messages")
}

// textOf reads content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

func (h *host) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := fetch(h.scenario, h.server, r, func() { h.open-- })
	h.open++
	return response, err
}

// direct returns what the client would have got of a take with no proxy.
func (s *scenario) direct(t *take, r *http.Request) *delivery {
	server := mock.New(func(request mock.Request) mock.Reply {
		reply := s.reply(t, request.Stream)
		reply.Gzip = false // an HTTP library would undo it
		return reply
	})
	server.Lenient = true
	return deliver(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, err := fetch(s, server, r, func() {})
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer response.Body.Close()
		w.(*delivery).header = response.Header
		w.WriteHeader(response.StatusCode)
		if _, err := io.Copy(w, response.Body); err != nil {
			panic(http.ErrAbortHandler)
		}
	}), r)
}
