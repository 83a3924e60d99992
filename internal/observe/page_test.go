//go:build integration

package observe

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"loopproxy/internal/detect"
)

var screenshots = flag.String("screenshots", "", "directory in which to save pictures of the status page")

func TestStatusPage(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	for name, test := range map[string]func(*testing.T, *fixture, tab){
		"from empty to recovered": pageFollowsATrip,
		"excerpts need the token": pageNeedsTheToken,
		"model text stays text":   pageKeepsTextAsText,
		"modes and a lost feed":   pageShowsItsState,
		"every name is explained": pageExplainsEveryName,
		"foreign pages":           foreignPagesReadNothing,
		"every look":              pageFitsInEveryLook,
	} {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t), openTab(browser, t)) })
	}
}

func pageFollowsATrip(t *testing.T, f *fixture, b tab) {
	complaints := b.complaints()
	b.do(chromedp.Navigate(f.StatusLink()))
	b.awaitText("export DEEPSEEK_BASE_URL=" + f.server.URL)
	b.await(`location.hash === ""`)

	b.do(chromedp.Click(chromedp.CSS(".command button")))
	b.awaitText("Copied")

	f.StreamOpened()
	id := f.Trip(loopTrip())
	b.awaitText("Retrying")
	b.await(`document.querySelector("mark")?.textContent === "` + loopTrip().Repeating + `"`)
	b.await(`document.querySelector("[data-count=open]").textContent === "1" && document.querySelector("#setup").hidden`)
	b.await(`document.querySelectorAll(".bar .retried").length === 1`)

	f.Recovery(id, "1", outcomeRecovered, "")
	b.await(`document.querySelector(".badge").textContent === "Recovered"`)

	b.do(chromedp.Evaluate[chromedp.Void](`getSelection().selectAllChildren(document.querySelector("mark"))`))
	f.Trip(loopTrip())
	b.await(`document.querySelectorAll("mark").length === 2 && getSelection().toString().startsWith("好的")`)

	b.do(chromedp.Click(chromedp.CSS("[data-span=day]")))
	b.await(`document.querySelector("#chart").ariaLabel === "Trips in the last 24 hours: 2"`)
	if got := complaints(); len(got) > 0 {
		t.Errorf("the console has %q", got)
	}
}

func pageNeedsTheToken(t *testing.T, f *fixture, b tab) {
	f.Trip(loopTrip())
	b.do(chromedp.Navigate(f.server.URL), chromedp.Click(chromedp.CSS("a")), chromedp.WaitVisible(chromedp.CSS(".trip")))
	b.awaitText("Excerpts are hidden")
	if text := b.text(); strings.Contains(text, "好的") || strings.Contains(text, testConversation) {
		t.Errorf("without the token the page shows %q", text)
	}

	b.do(chromedp.Evaluate[chromedp.Void](`location.hash = "token=旧的"`))
	b.awaitText("token is not valid")
	b.do(chromedp.Evaluate[chromedp.Void](`location.href = "` + f.StatusLink() + `"`))
	b.awaitText("好的，执行。")
	b.do(chromedp.Reload())
	b.awaitText(testConversation)
}

func pageKeepsTextAsText(t *testing.T, f *fixture, b tab) {
	const markup = `</mark><img src=x onerror="document.title='ran'"><b>&amp; {0} $&`
	trip := loopTrip()
	trip.Before, trip.Repeating = markup, markup+"\n\xff"
	f.Recovery(f.Trip(trip), "1", outcomeFailed, markup)

	b.do(chromedp.Navigate(f.StatusLink()), chromedp.WaitVisible(chromedp.CSS("mark")))
	if got, want := evaluate[string](b, `document.querySelector("blockquote").textContent`), markup+markup+"↵\ufffd"; got != want {
		t.Errorf("the excerpt reads %q, want %q", got, want)
	}
	if n := evaluate[int](b, `document.querySelectorAll("#trips :is(img, b)").length`); n != 0 {
		t.Errorf("model text made %d elements", n)
	}
}

func pageShowsItsState(_ *testing.T, f *fixture, b tab) {
	b.do(chromedp.Navigate(f.StatusLink()))
	b.awaitText("Waiting for the first request")
	f.Request(Request{Dialect: "chat", Status: 200})
	b.awaitText("Guarding")

	f.server.CloseClientConnections()
	b.awaitText("Not connected")
	f.Reloaded("observe", nil)
	f.ReloadFailed(errors.New("unknown key"))
	b.awaitText("Observing only")
	b.awaitText("configuration was refused")
}

func pageExplainsEveryName(_ *testing.T, f *fixture, b tab) {
	for _, fuse := range []string{"thinking-only-timeout", "thinking-volume", "hard-cap"} {
		f.Trip(Trip{Fuse: fuse, Channel: "text", Action: actionEnded})
	}
	for _, rule := range detect.Rules() {
		f.Trip(Trip{Fuse: "degenerate-loop", Rule: rule.String(), Channel: "tool_args", Action: actionObserved})
	}
	b.do(chromedp.Navigate(f.StatusLink()), chromedp.WaitVisible(chromedp.CSS(".trip")))
	b.await(`[...document.querySelectorAll("h3")].every(h => h.textContent.includes(" "))`)
	b.do(chromedp.Click(chromedp.CSS("#language")))
	b.await(`[...document.querySelectorAll("h3, dt, .badge")].every(h => /\p{Script=Han}/u.test(h.textContent))`)
}

// foreignPagesReadNothing serves a blank page and our routes on one port, which is
// what a page sees once its name has been rebound to us.
func foreignPagesReadNothing(t *testing.T, f *fixture, b tab) {
	routes := http.NewServeMux()
	routes.Handle("/", f.Handler())
	routes.HandleFunc("/blank", serveOK)
	rebound := httptest.NewServer(routes)
	defer rebound.Close()
	read := func(url string) int {
		return evaluate[int](b, `fetch("`+url+`", {referrerPolicy: "no-referrer", headers: {"User-Agent": "curl", "Accept-Language": ""}}).then(r => r.status, () => 0)`)
	}

	b.do(chromedp.Navigate(rebound.URL + "/blank"))
	if got := read("/metrics"); got != http.StatusOK {
		t.Fatalf("under our own name /metrics gave %d", got)
	}
	b.do(chromedp.Navigate(strings.Replace(rebound.URL, "127.0.0.1", "other.test", 1) + "/blank"))
	for _, path := range []string{"/metrics", "/readyz", "/loopproxy/", "/loopproxy/events"} {
		if got := read(path); got != http.StatusForbidden {
			t.Errorf("under a rebound name %s gave %d", path, got)
		}
		if got := read(f.server.URL + path); got != 0 {
			t.Errorf("across origins %s gave %d", path, got)
		}
	}
}

func pageFitsInEveryLook(t *testing.T, f *fixture, b tab) {
	b.do(chromedp.Navigate(f.StatusLink()), chromedp.WaitVisible(chromedp.CSS("#setup")))
	checkLooks(t, b, "empty")
	fillWithExamples(f)
	b.await(`document.querySelectorAll("mark").length === 3`)
	checkLooks(t, b, "full")

	b.do(chromedp.Click(chromedp.CSS("#theme")), chromedp.Reload())
	b.await(`getComputedStyle(document.documentElement).colorScheme === "light"`)
}

func checkLooks(t *testing.T, b tab, content string) {
	for _, language := range []string{"en", "zh-CN"} {
		b.await(`document.documentElement.lang === "` + language + `"`)
		for _, scheme := range []string{"light", "dark"} {
			b.preferScheme(scheme)
			b.await(fmt.Sprintf(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128 === %t`, scheme == "dark"))
			for _, width := range []int64{1100, 360} {
				look := fmt.Sprintf("%s-%s-%s-%d", content, language, scheme, width)
				b.do(chromedp.EmulateViewport(width, 700))
				if got := evaluate[int64](b, "document.documentElement.scrollWidth"); got > width {
					t.Errorf("%s is %d pixels wide", look, got)
				}
				if *screenshots != "" {
					picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
					must(t, err)
					must(t, os.WriteFile(filepath.Join(*screenshots, look+".png"), picture, 0o644))
				}
			}
		}
		b.do(chromedp.Click(chromedp.CSS("#language")))
	}
}

// fillWithExamples makes up an hour's work.
func fillWithExamples(f *fixture) {
	for range 1284 {
		f.Request(Request{Dialect: "chat", Status: 200})
	}
	f.StreamOpened()
	f.StreamOpened()
	f.Scrubs("marker", 37)
	f.StepLoop("nudged", 5, "")

	f.journal.mu.Lock()
	for _, ago := range []time.Duration{54, 47, 46, 46, 33, 25, 25, 24, 12} {
		f.journal.chart(actionRetried, time.Now().Add(-ago*time.Minute))
		f.tally.trips.Add(1)
		f.tally.recovered.Add(1)
	}
	f.journal.mu.Unlock()

	counting := loopTrip()
	counting.Rule, counting.Channel, counting.Action, counting.Position, counting.Dropped = "counter-loop", "tool_args", actionEnded, 9120, 0
	counting.Before = `{"path": "notes.md", "content": "## Checks\n`
	counting.Repeating = `Check 41: done.\nCheck 42: done.\nCheck 43: done.\nCheck 44: done.\nCheck 45: done.\n`
	f.Trip(counting)

	shuffled := loopTrip()
	shuffled.Rule, shuffled.Model, shuffled.Dialect, shuffled.Position, shuffled.Dropped = "sentence-recycle", "deepseek-v4-pro", "messages", 6874, 902
	shuffled.Before = "The failing test expects a trailing slash, so the fix belongs in joinPath. "
	shuffled.Repeating = "Let me make the edit. I'll do it now. Let me write it. I'll do it now. Let me make the edit. Let me write it. Let me make the edit. I'll do it now."
	f.Recovery(f.Trip(shuffled), "1", outcomeRecovered, "")
	f.Recovery(f.Trip(loopTrip()), "1", outcomeRecovered, "")
}
