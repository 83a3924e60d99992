//go:build integration

package observe

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// startBrowser runs a headless Chromium in which *.test is loopback and no other
// name resolves.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	must(t, err)
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("accept-lang", "en-US"),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))

	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	browser, stopBrowser := chromedp.NewContext(allocator)
	t.Cleanup(stopBrowser)
	must(t, chromedp.Do(browser))
	return browser
}

type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(browser context.Context, t *testing.T) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return value
}

// await waits until a JavaScript expression is true.
func (b tab) await(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !evaluate[bool](b, "Boolean("+expression+")"); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nThe page says:\n%s", expression, b.text())
		}
	}
}

// awaitText waits until the reader can see the text.
func (b tab) awaitText(text string) {
	b.t.Helper()
	b.await("document.body.innerText.includes(`" + text + "`)")
}

func (b tab) text() string {
	b.t.Helper()
	return evaluate[string](b, "document.body.innerText")
}

func (b tab) preferScheme(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(b.t, err)
}

// complaints returns what the console has had since messages were subscribed to:
// exceptions, failed requests and breaches of the content policy.
func (b tab) complaints() func() []string {
	messages := chromedp.Console(b.ctx)
	return func() (texts []string) {
		b.do(chromedp.Evaluate[chromedp.Void](`console.log("end")`))
		for message, err := range messages {
			must(b.t, err)
			if message.Text == "end" {
				break
			}
			texts = append(texts, message.String())
		}
		return texts
	}
}
