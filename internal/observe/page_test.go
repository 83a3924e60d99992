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
	"loopproxy/internal/provider"
	"loopproxy/internal/receipt"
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
		"failures turn it red":    pageTellsOfFailures,
		"advice fits the fuse":    pageAdvisesByFuse,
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

	r := recovered()
	f.start(r)
	b.awaitText("Retrying")
	b.await(`document.querySelector("mark")?.textContent === "` + loopedPart + `"`)
	b.await(`document.querySelector("[data-count=open]").textContent === "1" && document.querySelector("#setup").hidden`)
	b.do(chromedp.Click(chromedp.CSS("summary")))

	f.Done(&r)
	b.await(`document.querySelector(".badge").textContent === "Recovered" && document.querySelectorAll(".bar .recovered").length === 1`)
	for _, text := range []string{r.ID, "316 characters kept", "reasoning: [tight-period-loop]", "keep in it any rules"} {
		b.awaitText(text)
	}
	b.do(chromedp.Click(chromedp.CSS("details button")))
	b.await(`document.querySelector("details button").textContent === "Copied"`)

	b.do(chromedp.Evaluate[chromedp.Void](`getSelection().selectAllChildren(document.querySelector("mark"))`))
	f.play(hopeless())
	b.await(`document.querySelectorAll("mark").length === 2 && getSelection().toString().startsWith("好的")`)

	b.do(chromedp.Click(chromedp.CSS("[data-filter=attention]")))
	b.await(`document.querySelectorAll(".story").length === 1 && document.querySelectorAll(".attempts li").length === 4`)
	b.awaitText("Next: Ask again")

	b.do(chromedp.Click(chromedp.CSS("[data-span=day]")))
	b.await(`document.querySelector("#chart").ariaLabel === "Requests cut, observed or failed in the last 24 hours: 2"`)
	if got := complaints(); len(got) > 0 {
		t.Errorf("the console has %q", got)
	}
}

func pageNeedsTheToken(t *testing.T, f *fixture, b tab) {
	f.play(recovered())
	b.do(chromedp.Navigate(f.server.URL), chromedp.Click(chromedp.CSS("a")), chromedp.WaitVisible(chromedp.CSS(".story")))
	b.awaitText("enter the value of PAGE_TOKEN")
	if text := b.text(); strings.Contains(text, "好的") || strings.Contains(text, testConversation) {
		t.Errorf("without the token the page shows %q", text)
	}

	b.do(chromedp.Evaluate[chromedp.Void](`location.hash = "token=旧的"`))
	b.awaitText("token is not valid")
	b.do(chromedp.Evaluate[chromedp.Void](`location.href = "` + f.StatusLink() + `"`))
	b.awaitText("好的，执行。")
	b.do(chromedp.Reload())
	b.awaitText(testConversation)

	second := openTab(b.ctx, t)
	second.do(chromedp.Navigate(f.server.URL + pagePath))
	second.awaitText("好的，执行。")
	second.do(chromedp.Click(chromedp.CSS("#lock")))
	second.await(`!document.querySelector("mark")`)
	b.await(`!document.querySelector("mark")`)

	second.do(chromedp.SendKeys(chromedp.CSS("#token"), " "+f.token+"\r"))
	second.awaitText("好的，执行。")
}

func pageKeepsTextAsText(t *testing.T, f *fixture, b tab) {
	const markup = `</mark><img src=x onerror="document.title='ran'"><b>&amp; {0} $&`
	r := recovered()
	r.Model, r.ClientID, r.Attempts[0].Trips[0].Texts[0] = markup, markup, markup+markup+"\n\xff"
	f.play(r)

	b.do(chromedp.Navigate(f.StatusLink()), chromedp.WaitVisible(chromedp.CSS("mark")))
	if got, want := evaluate[string](b, `document.querySelector("blockquote").textContent`), markup+markup+"↵\ufffd"; got != want {
		t.Errorf("the excerpt reads %q, want %q", got, want)
	}
	if n := evaluate[int](b, `document.querySelectorAll("#stories :is(img, b)").length`); n != 0 {
		t.Errorf("model text made %d elements", n)
	}
}

func pageShowsItsState(_ *testing.T, f *fixture, b tab) {
	b.do(chromedp.Navigate(f.StatusLink()))
	f.play(receipt.Receipt{Outcome: receipt.Relayed, Status: 404})
	b.await(`document.querySelector("[data-count=others]").textContent === "1"`)
	b.awaitText("Waiting for the first request")
	f.play(healthy())
	b.awaitText("Guarding")

	// The feed hangs with its connection open, as that of a frozen process does.
	func() {
		f.tally.mu.Lock()
		defer f.tally.mu.Unlock()
		b.awaitText("not answering")
	}()
	b.awaitText("Guarding")

	f.server.CloseClientConnections()
	b.awaitText("not answering")
	f.Reloaded("observe", nil)
	f.ReloadFailed(errors.New("unknown key"))
	b.awaitText("Observing only")
	b.awaitText("configuration was refused")
}

func pageTellsOfFailures(_ *testing.T, f *fixture, b tab) {
	b.do(chromedp.Navigate(f.StatusLink()))
	f.play(rejected(502))
	b.await(`document.querySelector("#state.failing")?.innerText.match(/The last request failed\s+The upstream has a server error \(502\)/)`)
	f.play(rejected(401))
	b.await(`document.querySelector("#state.failing")?.innerText.match(/The last 2 requests failed\s+The upstream refused the API key/)`)
	f.play(healthy())
	b.awaitText("Guarding")
}

func pageAdvisesByFuse(t *testing.T, f *fixture, b tab) {
	ended := func(fuse string) receipt.Receipt {
		return call(receipt.Ended, receipt.Attempt{Trips: []receipt.Trip{{Fuse: fuse, Action: receipt.ActionEnded}}})
	}
	f.play(ended(receipt.FuseHardCap))
	b.do(chromedp.Navigate(f.StatusLink()), chromedp.Click(chromedp.CSS("summary")))
	b.awaitText("raise fuses.hard_cap_chars")
	b.awaitText("hard_cap_chars: 0")
	if strings.Contains(b.text(), "loopproxy: off") {
		t.Error("the page offers an opt-out that does not lift the hard cap")
	}
	f.play(ended(receipt.FuseStall))
	b.awaitText("raise fuses.stall_timeout")
	f.play(twice(receipt.FuseEmpty))
	b.awaitText("No answer; passed on as it came")
}

func pageExplainsEveryName(_ *testing.T, f *fixture, b tab) {
	var requests []receipt.Receipt
	for i, trip := range everyTrip() {
		a := receipt.Attempt{Remedy: provider.Remedies[i%len(provider.Remedies)], Trips: []receipt.Trip{trip}}
		requests = append(requests, call(receipt.Outcomes[i%len(receipt.Outcomes)], a))
	}
	for _, kind := range failureKinds {
		requests = append(requests, call(receipt.Failed, receipt.Attempt{Failure: &receipt.Failure{Kind: kind}}))
	}
	for _, reason := range refusals {
		r := call(receipt.Failed)
		r.Refused = reason
		requests = append(requests, r)
	}
	for _, status := range []int{400, 401, 402, 403, 404, 429, 503} {
		requests = append(requests, rejected(status))
	}
	requests = append(requests, stuckStep(stepsStopped, 50), stuckStep(stepsNudged, 4))
	f.play(requests...)

	b.do(chromedp.Navigate(f.StatusLink()))
	b.await(fmt.Sprintf(`document.querySelectorAll("h3").length === %d`, len(requests)))
	b.await(`[...document.querySelectorAll("h3")].every(h => h.textContent.includes(" ") && h.textContent !== "The request failed")`)
	b.do(chromedp.Click(chromedp.CSS("#language")))
	b.await(`[...document.querySelectorAll("h3, dt, .badge, #headline, #detail, .advice, .attempts li > p:first-child, details p")]
		.flatMap(node => [...node.childNodes]).every(node => /\p{Script=Han}|→|^$/u.test(node.textContent))`)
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
	b.do(chromedp.Click(chromedp.CSS("summary")))
	checkLooks(t, b, "full")
	f.play(rejected(401), rejected(401))
	b.do(chromedp.Click(chromedp.CSS("#lock")), chromedp.WaitVisible(chromedp.CSS("#state.failing")))
	checkLooks(t, b, "failing")

	b.do(chromedp.Click(chromedp.CSS("#theme")), chromedp.Reload())
	b.await(`getComputedStyle(document.documentElement).colorScheme === "light"`)
}

func checkLooks(t *testing.T, b tab, content string) {
	for _, language := range []string{"en", "zh-CN"} {
		b.await(`document.documentElement.lang === "` + language + `"`)
		for _, scheme := range []string{"light", "dark"} {
			b.preferScheme(scheme)
			b.await(fmt.Sprintf(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128 === %t`, scheme == "dark"))
			for _, width := range []int64{1100, 320} {
				look := fmt.Sprintf("%s-%s-%s-%d", content, language, scheme, width)
				b.do(chromedp.EmulateViewport(width, 700))
				if got := evaluate[int64](b, "document.documentElement.scrollWidth"); got > width {
					t.Errorf("%s is %d pixels wide", look, got)
				}
				b.await(`[...document.querySelectorAll("dd")].every(n => n.scrollWidth <= n.clientWidth && n.clientHeight < 2 * parseFloat(getComputedStyle(n).fontSize))`)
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
	scrubbed := healthy()
	scrubbed.Scrubs.Markers = 37
	for range 1284 {
		f.play(healthy())
	}
	f.start(healthy())
	f.start(healthy())
	for i, ago := range []time.Duration{54, 47, 46, 46, 33, 25, 25, 24, 12} {
		r := recovered()
		if i == 4 {
			r = rejected(502)
		}
		f.tally.done(&r, time.Now().Add(-ago*time.Minute))
	}

	counting := call(receipt.Ended, cut("", receipt.ActionRetried), rejection(provider.Nudge, 429))
	counting.Model, counting.Agent, counting.Route, counting.Attempts[0].OutputTokens = "qwen3-coder:30b", "opencode", 2, 4310
	counting.Attempts[0].Trips[0] = exampleTrip("counter-loop", detect.ToolArgs, `{"path": "notes.md", "content": "## Checks\n`,
		`Check 1: done.\nCheck 2: done.\nCheck 3: done.\nCheck 4: done.\nCheck 5: done.\nCheck 6: done.\nCheck 7: done.\n`)
	shuffled := recovered()
	shuffled.Model, shuffled.Dialect, shuffled.Agent = "deepseek-v4-pro", "messages", "claude"
	shuffled.Attempts[0].Trips[0] = exampleTrip("sentence-recycle", detect.Text, "The failing test expects a trailing slash, so the fix belongs in joinPath. ",
		"Let me make the edit. I'll do it now. Let me write it. I'll do it now. Let me make the edit. Let me write it. Let me make the edit. I'll do it now.")
	f.play(scrubbed, counting, shuffled, stuckStep(stepsStopped, 50),
		call(receipt.Recovered, cut("", receipt.ActionRetried), cut(provider.Nudge, receipt.ActionRetried), answer(provider.LowerEffort)))
}

func exampleTrip(rule string, channel detect.Channel, before, repeating string) receipt.Trip {
	trip := receipt.Trip{Fuse: receipt.FuseLoop, Rule: rule, Channel: channel, Action: receipt.ActionRetried, Onset: len(before), Withheld: len(repeating)}
	trip.Texts[channel] = before + repeating
	return trip
}
