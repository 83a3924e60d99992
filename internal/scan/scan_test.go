package scan

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"

	"loopproxy/internal/config"
	"loopproxy/internal/mock"
	"loopproxy/internal/route"
)

func TestText_LocatesTheLoopAndCountsOnlyIt(t *testing.T) {
	r := scanClean(t, healthy+loop+mock.Prose(mock.English, 3, 5000))[0]
	start, length := utf8.RuneCountInString(healthy), utf8.RuneCountInString(loop)
	const slack = 50
	if r.Onset < start-slack || r.Onset > start+slack || r.Trip <= r.Onset || r.Line < 2 || r.Line > 10 {
		t.Errorf("the loop starts at %d, on line 3: %+v", start, r)
	}
	if r.Wasted < length-slack || r.Wasted > length+500 || !strings.Contains(r.Excerpt, "好的，执行。\n好的") {
		t.Errorf("the loop has %d characters: %+v", length, r)
	}
	if twice := scanClean(t, loop+healthy+loop)[0]; twice.Wasted < 2*(length-slack) || twice.Wasted > 2*length+500 {
		t.Errorf("two loops have %d characters: %+v", 2*length, twice)
	}
}

func TestRecords_AnswerEachLineInOrder(t *testing.T) {
	results := scanClean(t, record("a", "text", healthy)+"\n"+record(7, "Reasoning", loop)+`{"Text":"","type":"note"}`)
	if outline(results) != "text reasoning! reasoning" {
		t.Fatalf("got %s", outline(results))
	}
	first := results[0]
	if string(first.ID) != `"a"` || first.Trip != -1 || first.Onset != -1 || first.Forwarded != utf8.RuneCountInString(healthy) {
		t.Errorf("healthy record: %+v", first)
	}
	if second := results[1]; string(second.ID) != "7" || second.Line != 3 || second.Rule == "" || second.Forwarded > second.Trip {
		t.Errorf("looping record: %+v", second)
	}
}

func TestRecords_BadLineIsNamedAndTheRestScanned(t *testing.T) {
	bad := []struct{ line, want string }{
		{`{"text": "cut sho`, "stdin:2: not a JSON object"},
		{`[1]`, "stdin:3: not a JSON object"},
		{`{"content":"x"}`, `stdin:4: no "text" string`},
		{`{"text":5}`, `stdin:5: no "text" string`},
		{`{"text":"x","channel":"thinking"}`, `stdin:6: unknown channel "thinking"`},
		{"{\"text\":\"\xba\xc3\"}", "stdin:7: not UTF-8"},
		{strings.Repeat("x", maxTextBytes), "stdin:8: longer than 64 MiB"},
	}
	input := record(1, "text", healthy)
	for _, b := range bad {
		input += b.line + "\n"
	}
	results, faults := scanJSON(t, input+record(2, "reasoning", loop), Stdin)
	for _, b := range bad {
		if !strings.Contains(faults, b.want) {
			t.Errorf("%q is missing from:\n%s", b.want, faults)
		}
	}
	if outline(results) != "text reasoning!" || results[1].Line != 9 {
		t.Errorf("got %+v", results)
	}
	if results, faults = scanJSON(t, "My samples\n"+record(1, "text", healthy), Stdin); outline(results) != "text" || !strings.HasPrefix(faults, "stdin:1: ") {
		t.Errorf("with a bad first line: %s, %s", outline(results), faults)
	}
}

func TestRecords_ArrayIsRefusedOnce(t *testing.T) {
	results, faults := scanJSON(t, "[\n  {\n    \"text\": \"a\"\n  }\n]\n", Stdin)
	if len(results) > 0 || !strings.HasPrefix(faults, "stdin: a JSON array") || strings.Count(faults, "\n") != 1 {
		t.Errorf("got %v, %s", results, faults)
	}
}

func TestText_OtherBytesAreRefused(t *testing.T) {
	for _, input := range []string{"ok\n\xba\xc3\xb5\xc4 GBK\n", "ok\nP\x00K\x00"} {
		if results, faults := scanJSON(t, input, Stdin); len(results) > 0 || !strings.HasPrefix(faults, "stdin:2: not UTF-8") {
			t.Errorf("%q gave %v, %s", input, results, faults)
		}
	}
	if got := outline(scanClean(t, loop+"好"[:2])); got != "reasoning!" {
		t.Errorf("a text that stops inside a character gave %s", got)
	}
}

func TestStream_EveryDialect(t *testing.T) {
	for _, path := range []string{"/chat/completions", "/anthropic/v1/messages", "/responses"} {
		stream := captured(path, mock.KeepAlive(), mock.Think(healthy+loop), mock.Say(healthy), mock.Call("bash", `{"command":"ls"}`))
		results := scanClean(t, stream+stream)
		if got, want := outline(results), "reasoning! text tool_args reasoning! text tool_args"; got != want {
			t.Fatalf("%s: got %s, want %s", path, got, want)
		}
		if plain := scanClean(t, healthy+loop)[0]; results[0].Trip != plain.Trip || results[0].Onset != plain.Onset {
			t.Errorf("%s: %+v differs from plain text's %+v", path, results[0], plain)
		}
		results, faults := scanJSON(t, ": keep-alive\n\ndata: {oops\n\n"+stream, Stdin)
		if len(results) != 3 || !strings.HasPrefix(faults, "stdin:3: ") {
			t.Errorf("%s with a bad event: %s, %s", path, outline(results), faults)
		}
	}
}

func TestInput_SameResultHoweverItWasSaved(t *testing.T) {
	windows := strings.NewReplacer("\n", "\r\n").Replace
	for format, clean := range map[string]string{
		"text":    healthy + loop,
		"records": record(1, "text", healthy) + record(2, "reasoning", loop),
		"stream":  captured("/chat/completions", mock.Think(loop)),
		"session": interruptedSession(t),
	} {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		check(io.WriteString(packer, clean))
		packer.Close()
		want := scanClean(t, clean)
		for how, variant := range map[string]string{
			"Notepad":    "\ufeff" + windows(clean),
			"PowerShell": check(textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(windows(clean))),
			"zstd":       inFrames(clean),
			"gzip":       packed.String(),
		} {
			if got := scanClean(t, variant); !reflect.DeepEqual(got, want) {
				t.Errorf("%s by %s:\n got %+v\nwant %+v", format, how, got, want)
			}
		}
	}
}

func TestFolder_TakesKnownFilesOnce(t *testing.T) {
	session := inFrames(interruptedSession(t))
	root := makeTree(t, map[string]string{
		"A.TXT": loop, "image.png": "\x00", "node_modules/x/README.md": loop,
		"s1/session.jsonl.zstd": session, "s1/session.v3.jsonl.zstd": session, "s2/session.jsonl.zstd": session,
		"empty/image.png": "",
	})
	results, faults := scanJSON(t, "", filepath.Join(root, "absent"), root, filepath.Join(root, "empty"))
	var cut []string
	for _, r := range results {
		if r.cut() {
			cut = append(cut, filepath.ToSlash(check(filepath.Rel(root, r.File))))
		}
	}
	if got, want := strings.Join(cut, " "), "A.TXT s1/session.v3.jsonl.zstd s2/session.jsonl.zstd"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if strings.Count(faults, "\n") != 2 || !strings.Contains(faults, "absent: ") || !strings.Contains(faults, "empty: no .jsonl") {
		t.Errorf("faults: %s", faults)
	}
}

func TestReport_ModelTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = "好的\x1b[2J\u009b执行\u202e\r"
	for _, asJSON := range []bool{false, true} {
		var out bytes.Buffer
		opts := options(record(hostile, "reasoning", strings.Repeat(hostile, 1000))+record(1, hostile, ""), &out, &out)
		opts.JSON = asJSON
		totals := check(Run(t.Context(), []string{Stdin}, opts))
		if totals.Cuts != 1 || !strings.Contains(out.String(), `\u001b[2J\u009b执行\u202e`) ||
			strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("got %q", &out)
		}
	}
}

func TestReport_SizeLimitIsNotCalledALoop(t *testing.T) {
	cfg := config.Default()
	cfg.Fuses.MaxThinkingChars = 500
	var out bytes.Buffer
	opts := options(healthy, &out, &out)
	opts.Settings = check(route.GuardSettings(cfg))
	totals := check(Run(t.Context(), []string{Stdin}, opts))
	if totals.Cuts != 1 || totals.Wasted != 0 || !strings.HasPrefix(out.String(), "stdin:1: thinking-volume in reasoning\n    cut at character 50") {
		t.Errorf("%+v\n%s", totals, &out)
	}
}

func TestRun_ReturnsAFailureToWrite(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if _, err := Run(t.Context(), []string{Stdin}, options(loop, writer, io.Discard)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestProgress_OnlyOnALongRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		p := newProgress(&out)
		p.file, p.files = 2, 5
		for range 3 {
			time.Sleep(logInterval / 2)
			check(p.Write(make([]byte, 1_000_000)))
		}
		if want := "scanning file 2 of 5, 2.0 MB read\n"; out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	})
}

func FuzzRun(f *testing.F) {
	for _, seed := range []string{loop[:900], record(1, "text", "a"), "data: {}\n\n", inFrames("a\n"), laterSession("a"),
		recorded("claude-code", "empty-answer"), recorded("codex", "empty-answer"), conversationOf(chatStep)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		results, _ := scanJSON(t, input, Stdin) // which insists on valid JSON
		for _, r := range results {
			if r.Onset > r.Trip || r.Trip > r.Chars || r.Forwarded > r.Chars || r.Wasted > r.Chars {
				t.Errorf("impossible figures: %+v", r)
			}
		}
	})
}
