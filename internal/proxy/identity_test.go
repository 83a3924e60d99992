package proxy_test

import (
	"fmt"
	"net/http"
	"slices"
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

func TestASplicedResponseChangesItsIDOnlyIfThatWouldNameTheCutAttempt(t *testing.T) {
	t.Parallel()
	s := responsesStream
	r := s.start(t)
	// lastID has the host say in each response what it does about storing, and returns the id of the last event.
	lastID := func(body, saysStore string, scripts ...mock.Reply) string {
		var replies []mock.Reply
		for i, script := range scripts {
			script.ID = []string{"resp_cut", "resp_retry"}[i]
			stream := strings.ReplaceAll(r.direct(s.request(), script), `"store":false`, `"store":`+saysStore)
			replies = append(replies, mock.Reply{Body: stream, Header: http.Header{"Content-Type": {"text/event-stream"}}})
		}
		r.upstream.script(replies...)
		all := events(t, r.post(body).body)
		return gjson.Get(all[len(all)-1].Data, "response.id").Str
	}
	for _, c := range []struct{ provider, key, value, saysStore, want string }{
		{"ark", "store", "null", "null", "resp_retry"},
		{"ark", "store", "false", "null", "resp_cut"},
		{"ark", "store", "null", "false", "resp_cut"},
		{"deepseek", "store", "true", "null", "resp_cut"},
		{"generic", "store", "null", "null", "resp_cut"},
		{"generic", "store", "null", "true", "resp_retry"},
		{"generic", "store", "true", "null", "resp_retry"},
		{"generic", "previous_response_id", `"resp_earlier"`, "null", "resp_retry"},
	} {
		r.configure(hostedBy(c.provider))
		equal(t, fmt.Sprint(c), lastID(set(s.request(), c.key, c.value), c.saysStore, finiteLoop, goodAnswer), c.want)
	}
	contains(t, "id after a notice", lastID(s.request(), "true", finiteLoop), "resp_loopproxy")
}

func TestSignedReasoningIsNeverEdited(t *testing.T) {
	t.Parallel()
	s, call := messagesStream, toolCall{"call_1", "run", "{}"}
	history := slices.Concat([]string{user("Go.")}, s.said(earlyThought+longLoop, "", call), []string{s.result(call, "done")})
	s.start(t, goodAnswer).configure(hostedBy("anthropic")).untouched(s.request(history...))
}
