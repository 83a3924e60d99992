package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"loopproxy/internal/mock"
)

func TestNoSignatureIsMadeUpForAHostThatVerifiesThem(t *testing.T) {
	t.Parallel()
	s := messagesStream
	for channel, loop := range loops {
		timed(t, channel, func(t *testing.T) {
			retry := goodCall
			loop.ID, retry.ID = "first", "second" // the mock signs with these
			r := s.start(t, loop, retry).configure(hostedBy("anthropic"))
			r.upstream.Lenient = true
			var signatures []string
			var thought string
			for _, event := range events(t, r.post(s.request()).body) {
				data := gjson.Parse(event.Data)
				switch thought += data.Get("delta.thinking").Str; {
				case data.Get("delta.type").Str == "signature_delta":
					signatures = append(signatures, data.Get("delta.signature").Str)
					equal(t, "signed thought", thought, goodThought)
				case event.Type == "content_block_stop":
					thought = ""
				}
			}
			contains(t, "signatures", fmt.Sprint(signatures), "second")
			lacks(t, "retry", string(r.sent(2).Body), `"signature"`, `"thinking":"`)
		})
	}
}

// storing is a reply from a host that keeps its responses.
func (r *rig) storing(id string, script mock.Reply) mock.Reply {
	script.ID = id
	stream := strings.ReplaceAll(r.direct(r.request(), script), `"store":false`, `"store":true`)
	return mock.Reply{Body: stream, Header: http.Header{"Content-Type": {"text/event-stream"}}}
}

func TestASplicedResponseNeverEndsUnderAnIDThatNamesTheCutAttempt(t *testing.T) {
	t.Parallel()
	s := responsesStream
	r := s.start(t)
	loop, retry := r.storing("resp_cut", finiteLoop), r.storing("resp_good", goodAnswer)
	lastID := func(body string, replies ...mock.Reply) string {
		r.upstream.script(replies...)
		all := events(t, r.post(body).body)
		return gjson.Get(all[len(all)-1].Data, "response.id").Str
	}
	r.configure(hostedBy("ark"))
	equal(t, "id after a retry", lastID(s.request(), loop, retry), "resp_good")
	contains(t, "id after a notice", lastID(s.request(), loop), "resp_loopproxy")

	// Elsewhere a response keeps one id, as openai-go's accumulator demands.
	equal(t, "id with store off", lastID(set(s.request(), "store", "false"), loop, retry), "resp_cut")
	unstored := finiteLoop
	unstored.ID = "resp_cut"
	equal(t, "id where the response says that it is not stored", lastID(s.request(), unstored, retry), "resp_cut")
	r.configure(hostedBy("deepseek"))
	equal(t, "id at a host that stores none", lastID(s.request(), loop, retry), "resp_cut")
}
