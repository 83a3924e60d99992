package observe

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
)

func TestFeedFollowsARequestUntilTheDrain(t *testing.T) {
	f := newFixture(t)
	r := call(receipt.Ended, cut("", receipt.ActionRetried), rejection(provider.Nudge, 429))
	var last status
	for last = range f.feed() {
		switch {
		case len(last.Stories) == 0:
			f.start(r)
		case last.Requests == 0:
			f.Done(&r)
		default:
			f.Drain()
		}
	}
	if len(last.Stories) != 1 || *last.Stories[0].Failure != (failure{receipt.FailureStatus, 429}) {
		t.Errorf("stories: %+v", last.Stories)
	}
	if last.Ended != 1 || len(last.Minutes) != 1 || last.Minutes[0].Ended != 1 || last.Minutes[0].Recovered != 0 {
		t.Errorf("%+v, charted as %+v", last.Totals, last.Minutes)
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
	f.play(hopeless(), recovered())
	_, token, _ := strings.Cut(f.StatusLink(), "/loopproxy/#token=")

	for _, wrong := range []string{"", "Bearer ", "Bearer " + token[1:], "Bearer " + newFixture(t).token} {
		if got := f.statusCode("/loopproxy/excerpts", "Authorization", wrong); got != http.StatusForbidden {
			t.Errorf("Authorization %q gave %d", wrong, got)
		}
	}
	var got []private
	after := strconv.FormatUint(f.journal.read()[0].Revision, 10)
	must(t, json.Unmarshal([]byte(f.get("/loopproxy/excerpts?after="+after, "Authorization", "Bearer "+token)), &got))
	if len(got) != 1 || got[0].Conversation != testConversation || !slices.Equal(got[0].Excerpts, []excerpt{{healthyPart, loopedPart}}) {
		t.Errorf("got %+v", got)
	}
}

func TestAFixedTokenUnlocksButIsNeverPrinted(t *testing.T) {
	o := New(Options{Token: "a+b/c= 令牌\r\n", BaseURL: "http://localhost"})
	f := &fixture{t: t, server: httptest.NewServer(o.Handler())}
	defer f.server.Close()
	if got := f.statusCode("/loopproxy/excerpts", "Authorization", "Bearer a+b/c=%20%E4%BB%A4%E7%89%8C"); got != http.StatusOK {
		t.Errorf("the token gave %d", got)
	}
	if got := o.StatusLink(); got != "http://localhost/loopproxy/" {
		t.Errorf("the link is %s", got)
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
