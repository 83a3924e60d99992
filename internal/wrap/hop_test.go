package wrap

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"loopproxy/internal/upstream"
)

func TestHop_SurvivesAnAnswerThatBeginsBeforeTheRequestEnds(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(upstream.ModeHeader) != "off" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		control := http.NewResponseController(w)
		_, _ = control.EnableFullDuplex(), control.Flush()
		_, _ = io.Copy(w, r.Body)
	}))
	defer proxy.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	hop, err := startHop(ctx, proxy.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer hop.Close()

	body, rest := io.Pipe()
	context.AfterFunc(ctx, func() { rest.CloseWithError(ctx.Err()) })
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, hop.url, body)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.WriteString(rest, "late")
	rest.Close()
	if echo, err := io.ReadAll(response.Body); string(echo) != "late" || err != nil {
		t.Errorf("got %q (error: %v)", echo, err)
	}
}
