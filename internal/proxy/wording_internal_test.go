package proxy

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/marker"
	"loopproxy/internal/mock"
	"loopproxy/internal/reply"
)

// speechless is a reply that fails when it is to mark a cut.
type speechless struct {
	reply.Reply
	fail func()
}

func (s speechless) Mark(marker.Cut) { s.fail() }

func TestTheCutComesFirstAndSurvivesAFaultInWording(t *testing.T) {
	t.Parallel()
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

	w, record := httptest.NewRecorder(), &recorder{}
	c := &call{dialect: chat.Dialect, record: record, client: reply.NewClient(w, &record.Receipt, 0), in: httptest.NewRequest(http.MethodPost, "/chat/completions",
		strings.NewReader(`{"model":"m","stream":true,"messages":[{"role":"user","content":"hi"}]}`))}
	x := (&intake{c, p.routes.Load(), p.shared}).admit()
	x.reply = speechless{x.reply, func() {
		// This returns only if the upstream has already been cancelled.
		if outcome, err := upstream.Requests()[0].Wait(t.Context()); err != nil || !outcome.ClosedEarly {
			t.Errorf("the upstream was not cut: %v", err)
		}
		x.history = &conversation{} // so that the notice cannot be worded either
		panic("no words")
	}}
	x.run()
	if got := w.Body.String(); !strings.Contains(got, marker.PlainStop) || !strings.HasSuffix(got, "data: [DONE]\n\n") || len(record.Faults) != 2 {
		t.Errorf("no whole ending after %d faults: %s", len(record.Faults), got[max(0, len(got)-600):])
	}
}
