package marker_test

import (
	"strings"
	"testing"

	"loopproxy/internal/marker"
)

func TestAMarkerNamesExactlyItsStub(t *testing.T) {
	for _, c := range []struct{ earlier, healthy, stub string }{
		{"", "Some healthy text, longer than the anchor. ", "again again "},
		{"an earlier block, joined by the client", "好的。", "好的，执行。好的😀"},
		{"", "no stub at all", ""},
		{"", "[loopproxy is its name, and \"[loopproxy\" so ", "so so "},
		{"", "", "all loop\n"},
		{"", "", ""},
	} {
		line := marker.Cut{Cause: "tight-period-loop", Retry: 1}.After([]byte(c.healthy+c.stub), len(c.stub))
		text := c.earlier + c.healthy + c.stub + line + "The answer."
		found := marker.Find([]byte(text))
		if len(found) != 1 || !found[0].IsMarker || text[:found[0].Start] != c.earlier+c.healthy || text[found[0].End:] != "\nThe answer." {
			t.Errorf("%q: found %+v", text, found)
		}
	}
}

func TestAQuotedOrAlteredMarkerMatchesNothing(t *testing.T) {
	const text = "Healthy words. loop loop "
	withStub := marker.Cut{Cause: "hard-cap"}.After([]byte(text), 10)
	for _, quoted := range []string{
		"The log of the proxy shows this line:" + withStub,
		"The log shows:" + marker.Cut{Cause: "hard-cap"}.After([]byte(text), 0),
		text + strings.Replace(withStub, "stub 10", "stub 11", 1),
		"x" + withStub,
		"```" + marker.Cut{Cause: "hard-cap"}.After(nil, 0) + "```",
		strings.Replace(marker.Seal("Stopped."), "Stopped", "Started", 1),
	} {
		if found := marker.Find([]byte(quoted)); len(found) > 0 {
			t.Errorf("%q: found %+v", quoted, found)
		}
	}
}

// Clients store these, so every later release must still know them.
func TestStoredWordsAreRecognised(t *testing.T) {
	for _, stored := range []string{
		"Plan. 好的好的\n[loopproxy cut: tight-period-loop, retry 1, stub 4 #fb99c313]\n",
		"[loopproxy] Stopped this answer. #7a7754d9",
	} {
		if found := marker.Find([]byte(stored)); len(found) != 1 || found[0].End != len(strings.TrimSuffix(stored, "\n")) {
			t.Errorf("%q: found %+v", stored, found)
		}
	}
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
