package marker_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"loopproxy/internal/marker"
	"loopproxy/internal/receipt"
)

var retried = marker.Cut{Cause: receipt.FuseLoop, Retry: 1}

func TestAMarkerNamesExactlyItsStub(t *testing.T) {
	for _, c := range []struct{ earlier, healthy, stub, closing string }{
		{"", "Some healthy text, longer than the anchor. ", "again again ", ""},
		{"an earlier block, joined by the client", "好的。", "好的，执行。好的😀", ""},
		{"", "no stub at all\n\n", "", ""},
		{"", "[loopproxy is its name, and \"[loopproxy\" so ", "so so ", ""},
		{"", "```sh\nrm -rf work/", "work/work/", "```"},
		{"", "1. Run\n   ~~~~\n   ls", "", "   ~~~~"},
		{"", "", "all loop\n", ""},
		{"", "", "", ""},
	} {
		block := c.healthy + c.stub
		text := c.earlier + block + retried.After([]byte(block), len(c.stub), c.closing) + "\n\nThe answer."
		found := marker.Find([]byte(text))
		if len(found) != 1 || !found[0].IsMarker || text[found[0].End:] != "\n\nThe answer." ||
			strings.TrimSpace(text[:found[0].Start]) != strings.TrimSpace(c.earlier+c.healthy) {
			t.Errorf("%q: found %+v", text, found)
		}
	}
}

func TestAMarkerIsAParagraphOutsideTheFence(t *testing.T) {
	for _, c := range []struct{ text, closing, want string }{
		{"", "", ""},
		{"So", "", "\n\n"},
		{"So\n", "", "\n"},
		{"So\n\n\n", "", ""},
		{"```\nls", "```", "\n```\n\n"},
		{"```\nls\n", "```", "```\n\n"},
	} {
		got := retried.After([]byte(c.text), 0, c.closing)
		if words, ok := strings.CutPrefix(got, c.want+"[loopproxy"); !ok || strings.Contains(words, "\n") {
			t.Errorf("after %q: %q", c.text, got)
		}
	}
}

func TestEveryCauseHasWordsOfItsOwn(t *testing.T) {
	seen := map[string]bool{}
	for _, cause := range []string{receipt.FuseLoop, receipt.FuseTimeout, receipt.FuseVolume, receipt.FuseHardCap,
		receipt.FuseEmpty, receipt.FuseLeakedCall, receipt.FuseStall, "unheard-of"} {
		for _, cut := range []marker.Cut{{}, {Retry: 2}, {Language: marker.Chinese}, {Language: marker.Chinese, Retry: 2}} {
			cut.Cause = cause
			words := cut.After(nil, 0, "")
			if seen[words] || len(marker.Find([]byte(words))) != 1 || marker.IsChinese(words) != (cut.Language == marker.Chinese) {
				t.Errorf("%+v: %q", cut, words)
			}
			seen[words] = true
		}
	}
}

func TestAMarkerOutlastsChangesOfWhiteSpace(t *testing.T) {
	const block = "\n One.\nTwo.\nTwo.\nTwo.\n"
	stored := strings.ReplaceAll(strings.TrimSpace(block+retried.After([]byte(block), 10, "")), "\n", "\r\n")
	if found := marker.Find([]byte(stored)); len(found) != 1 || stored[:found[0].Start] != "One.\r\nTwo.\r\n" {
		t.Errorf("found %+v", found)
	}
}

func TestMarkersInARowAreEachFound(t *testing.T) {
	text := "Good. Bad"
	text += retried.After([]byte(text), 3, "")
	text += retried.After([]byte(text), 0, "") // anchored in the first
	text += retried.After(nil, 0, "")          // a block that the client has joined on
	text += "\n\n" + marker.Seal("Stopped.")
	if found := marker.Find([]byte(text)); len(found) != 4 || found[0].Start != len("Good. ") || found[3].End != len(text) {
		t.Errorf("%q: found %+v", text, found)
	}
}

func TestAMarkerWithNoAnchorMayFollowEarlierReasoning(t *testing.T) {
	alone := retried.After(nil, 0, "")
	if text := []byte("An earlier thought." + alone + "\n\nMore."); len(marker.FindInReasoning(text)) != 1 || len(marker.Find(text)) != 0 {
		t.Error("it counts in reasoning, and only there")
	}
	if found := marker.FindInReasoning([]byte("The user asks what " + alone + " means.")); len(found) != 0 {
		t.Errorf("found %+v in a sentence", found)
	}
}

func TestAQuotedOrAlteredMarkerMatchesNothing(t *testing.T) {
	const text = "Healthy words. loop loop "
	withStub := retried.After([]byte(text), 10, "")
	for _, quoted := range []string{
		"The log of the proxy shows this line:" + withStub,
		"The log shows:" + retried.After([]byte(text), 0, ""),
		text + strings.Replace(withStub, "8]", "9]", 1),
		text + strings.Replace(withStub, "model", "modem", 1),
		"x" + withStub,
		"```\n" + retried.After(nil, 0, "") + "\n```",
		"It says: " + marker.Seal("Stopped."),
		strings.Replace(marker.Seal("Stopped."), "Stopped", "Started", 1),
		"The log shows:\n[loopproxy cut: tight-period-loop, retry 1, stub 4 #fb99c313]\n",
		"[repeated output removed] is what it wrote.",
	} {
		if found := marker.Find([]byte(quoted)); len(found) > 0 {
			t.Errorf("%q: found %+v", quoted, found)
		}
	}
}

// Clients store these, so every later release must still know them.
func TestStoredWordsAreRecognised(t *testing.T) {
	for stored, want := range map[string]string{
		"Plan. 好的好的\n[loopproxy cut: tight-period-loop, retry 1, stub 4 #fb99c313]\n": "Plan.",
		"[loopproxy] Stopped this answer. #7a7754d9":                                  "",
		"A thought that is longer than the anchor.\n[loopproxy cut: hard-cap, no retry, stub 0 #db767754]\n\n\n[loopproxy] 已中止这次回答。 #625f2d14": "A thought that is longer than the anchor.",
		"\n[loopproxy cut: thinking-only-timeout, retry 2, stub 0 #c0f9f816]\nThen.":                                                           "Then.",
		"<think>\n[loopproxy cut: counter-loop, retry 1, stub 0 #19c0ab05]\n":                                                                  "<think>",
		"[repeated output removed]": "",
		"[repeated output removed]\n[loopproxy cut: token-leak, no retry, stub 0 #e513f1ff]\n":                         "",
		"Plan. Go. Go. \n\n[loopproxy: The model began to repeat itself and was stopped here. Trying again. #3925ad3]": "Plan. Go.",
		"```\n好的好的\n```\n\n[loopproxy: 输出过长，已在此处中断。 #e61edb5]":                                                         "```\n好的",
	} {
		rest, at := "", 0
		for _, found := range marker.Find([]byte(stored)) {
			rest, at = rest+stored[at:found.Start], found.End
		}
		if rest = strings.TrimSpace(rest + stored[at:]); rest != want {
			t.Errorf("%q leaves %q", stored, rest)
		}
	}
}

func FuzzMarker(f *testing.F) {
	f.Add("Fine. ", "no no ", "```")
	f.Fuzz(func(t *testing.T, healthy, stub, closing string) {
		marker.Find([]byte(healthy))
		block := healthy + stub
		if strings.Contains(block+closing, "[") || !utf8.ValidString(healthy) {
			return
		}
		text := block + retried.After([]byte(block), len(stub), closing)
		found := marker.Find([]byte(text))
		if len(found) != 1 || found[0].End != len(text) || strings.TrimSpace(text[:found[0].Start]) != strings.TrimSpace(healthy) {
			t.Errorf("%q: found %+v", text, found)
		}
	})
}

func TestEveryNoticeIsOneLineThatIsFoundAgain(t *testing.T) {
	for _, language := range []marker.Language{marker.English, marker.Chinese} {
		for _, fuse := range []string{"degenerate-loop", "thinking-only-timeout", "thinking-volume", "hard-cap"} {
			notice := marker.Seal(marker.Stop{Language: language, Fuse: fuse, Dropped: 1234, Retries: 2, CanSwitchOff: true}.Explain())
			found := marker.Find([]byte("Text.\n\n" + notice))
			if len(found) != 1 || found[0].IsMarker || found[0].End-found[0].Start != len(notice) {
				t.Errorf("%q: found %+v", notice, found)
			}
			if !strings.Contains(notice, "1234") || strings.Contains(notice, "%!") || marker.SaysOff([]byte(notice)) ||
				marker.IsChinese(notice) != (language == marker.Chinese) {
				t.Errorf("badly worded: %q", notice)
			}
		}
	}
}

func TestSaysOff(t *testing.T) {
	for text, want := range map[string]bool{
		"loopproxy: off":                 true,
		"\uFEFFLoopProxy: OFF\r\nSing.":  true,
		"Sing.\r\n loopproxy：off \r\n\n": true,
		"Sing.\nloopproxy: off\nNow.":    false,
		"Is loopproxy: off":              false,
		"loopproxy: offline":             false,
		"":                               false,
	} {
		if marker.SaysOff([]byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
