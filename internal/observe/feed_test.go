package observe

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestFeedFollowsATripUntilTheDrain(t *testing.T) {
	f := newFixture(t)
	var last status
	for last = range f.feed() {
		switch {
		case len(last.Recent) == 0:
			f.Trip(loopTrip())
		case last.Recent[0].Retry == retry{}:
			f.Recovery(last.Recent[0].ID, "1", outcomeFailed, "status 429")
		default:
			f.Drain()
		}
	}
	if len(last.Recent) != 1 || last.Recent[0].Retry != (retry{"1", "failed", "status 429"}) {
		t.Errorf("recent trips: %+v", last.Recent)
	}
	if last.Trips != 1 || len(last.Minutes) != 1 || last.Minutes[0].Retried != 1 {
		t.Errorf("%d trips, charted as %+v", last.Trips, last.Minutes)
	}
}

func TestWatchersAreLimitedAndReleased(t *testing.T) {
	f := newFixture(t)
	for range maxWatchers {
		response := f.open("/loopproxy/events")
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Fatalf("a watcher within the limit got %d", response.StatusCode)
		}
	}
	if got := f.statusCode("/loopproxy/events"); got != http.StatusServiceUnavailable {
		t.Errorf("one watcher too many got %d", got)
	}
	f.server.CloseClientConnections()
	f.server.Close() // waits for the handlers
	if n := f.watchers.Load(); n != 0 {
		t.Errorf("%d watchers are left", n)
	}
}

func TestExcerptsNeedTheTokenOfTheLink(t *testing.T) {
	f := newFixture(t)
	f.Trip(loopTrip())
	f.Trip(loopTrip())
	_, token, _ := strings.Cut(f.StatusLink(), "/loopproxy/#token=")

	for _, wrong := range []string{"", "Bearer ", "Bearer " + token[1:], "Bearer " + newFixture(t).token} {
		if got := f.statusCode("/loopproxy/excerpts", "Authorization", wrong); got != http.StatusForbidden {
			t.Errorf("Authorization %q gave %d", wrong, got)
		}
	}
	var got []excerpt
	must(t, json.Unmarshal([]byte(f.get("/loopproxy/excerpts?after=1", "Authorization", "Bearer "+token)), &got))
	want := excerpt{ID: 2, Conversation: testConversation, Before: loopTrip().Before, Repeating: loopTrip().Repeating}
	if len(got) != 1 || got[0] != want {
		t.Errorf("got %+v, want only %+v", got, want)
	}
}

func TestTheMetricsListenerNamesTheProxysAddress(t *testing.T) {
	f := newFixture(t)
	if s, _ := f.firstStatus(); s.BaseURL != "" {
		t.Errorf("on the proxy's port the base URL is %q, want the page's own", s.BaseURL)
	}
	second := &fixture{t: t, server: httptest.NewServer(f.Handler())}
	defer second.server.Close()
	if s, _ := second.firstStatus(); s.BaseURL != f.server.URL {
		t.Errorf("on another port the base URL is %q, want %q", s.BaseURL, f.server.URL)
	}
}
