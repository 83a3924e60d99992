package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t testing.TB, from Sources) Loaded {
	t.Helper()
	l, err := Load(from)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func variables(pairs ...string) Sources { return Sources{Environ: pairs} }

func TestLoad_NothingGivesTheDefaults(t *testing.T) {
	for _, from := range []Sources{{}, {File: writeFile(t, "c.yaml", "")}, {File: writeFile(t, "c.yaml", "hold:\n  # max: 1s\n")}} {
		if got := mustLoad(t, from).Config; !reflect.DeepEqual(got, Default()) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestLoad_StrongerSourceWins(t *testing.T) {
	const name = "fuses.max_thinking_chars"
	from := variables("LOOPPROXY_PRESET=strict")
	expect := func(want int, source string) {
		t.Helper()
		if l := mustLoad(t, from); l.Fuses.MaxThinkingChars != want || l.source(name) != source {
			t.Errorf("got %d from %s, want %d from %s", l.Fuses.MaxThinkingChars, l.source(name), want, source)
		}
	}
	expect(80_000, "preset strict")
	from.File = writeFile(t, "c.yaml", "fuses: {max_thinking_chars: 0}")
	expect(0, "file "+from.File)
	from.Environ = append(from.Environ, "DSH_MAX_THINKING_CHARS=2")
	expect(2, "variable DSH_MAX_THINKING_CHARS")
	from.Environ = append(from.Environ, "LOOPPROXY_FUSES_MAX_THINKING_CHARS=3")
	expect(3, "variable LOOPPROXY_FUSES_MAX_THINKING_CHARS")
	from.Flags = []Setting{{name, "4", "flag --x"}}
	expect(4, "flag --x")
}

func TestLoad_FileAsPeopleSaveIt(t *testing.T) {
	want := Default()
	want.Mode, want.AllowOverride, want.Hold.MaxBytes, want.Hold.Max = ModeOff, false, 1536<<10, 0
	want.Fuses.HardCapChars, want.DisabledRules.Text = 2_000_000, []string{"counter-loop", "token-leak"}
	const clean = "mode: off\nallow_override: false\nhold:\n  max: 0\n  max_bytes: 1.5MiB\n" +
		"fuses:\n  hard_cap_chars: 2000000\ndisabled_rules:\n  text: [counter-loop, token-leak]\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean.yaml":     clean,
		"notepad.yml":    "\ufeff\r\n" + strings.ReplaceAll(clean, "\n", " \r\n\r\n"),
		"powershell.txt": wide,
		"CAPITALS.YAML":  strings.ToUpper(clean),
		"flat": "mode: 'off'\nallow_override: no\nhold.max: 0s\nhold.max_bytes: 1536 kib\n" +
			"fuses.hard_cap_chars: 2_000_000\ndisabled_rules.text: counter-loop, token-leak",
		"c.json": `{"mode":"off","allow_override":false,"hold":{"max":0,"max_bytes":1572864},` +
			`"fuses":{"hard_cap_chars":2e6},"disabled_rules":{"text":["counter-loop","token-leak"]}}`,
		"c.toml": "\ufeffmode='off'\r\nallow_override=false\n[hold]\nmax=0\nmax_bytes='1.5Mi'\n" +
			"[fuses]\nhard_cap_chars=2000000\n[disabled_rules]\ntext=['counter-loop','token-leak']",
	} {
		t.Run(name, func(t *testing.T) {
			if got := mustLoad(t, variables(FileVariable+"="+writeFile(t, name, content))).Config; !reflect.DeepEqual(got, want) {
				t.Errorf("wrong values for %v", Changed(got, want))
			}
		})
	}
}

func TestLoad_EmptyVariable(t *testing.T) {
	from := variables("LOOPPROXY_MESSAGES_PREFIX=", "LOOPPROXY_METRICS_LISTEN=", "LOOPPROXY_ALLOWED_HOSTS=", "LOOPPROXY_MODE=")
	from.File = writeFile(t, "c.yaml", "mode: observe\nmetrics_listen: ':9090'\nallowed_hosts: [a.test]")
	l := mustLoad(t, from)
	if l.MessagesPrefix != "" || l.MetricsListen != "" || len(l.AllowedHosts) != 0 {
		t.Errorf("an empty variable did not clear its key: %+v", l.Config)
	}
	if l.Mode != ModeObserve {
		t.Errorf("mode is %q, but an empty variable should leave it to the file", l.Mode)
	}
}

func TestLoad_Normalises(t *testing.T) {
	home, err := os.UserHomeDir()
	if err != nil {
		t.Skip(err)
	}
	l := mustLoad(t, variables("LOOPPROXY_UPSTREAM= HTTPS://Gateway.test/DeepSeek/ \r", "LOOPPROXY_MESSAGES_PREFIX=/", "LOOPPROXY_CAPTURE_DIR=~/cuts"))
	if l.Upstream != "https://gateway.test/DeepSeek" || l.MessagesPrefix != "" || l.CaptureDir != filepath.Join(home, "cuts") {
		t.Errorf("got %q, %q, %q", l.Upstream, l.MessagesPrefix, l.CaptureDir)
	}
}

func TestLoad_PluginVariables(t *testing.T) {
	l := mustLoad(t, variables("DSH_THINKING_ONLY_MS=150000", "DSH_MAX_THINKING_CHARS=120000",
		"DSH_THINKING_REPEAT_THRESHOLD=8", "DSH_THINKING_GUARD_VERBOSE=1", "DSH_THINKING_GUARD_DISABLED=1"))
	want := Default()
	want.Fuses.ThinkingTimeout, want.Fuses.ReasoningIsProgress = 150*time.Second, false
	want.Fuses.MaxThinkingChars, want.Fuses.UnitRepeats, want.Log.Level = 120_000, 8, "debug"
	if !reflect.DeepEqual(l.Config, want) {
		t.Errorf("wrong values for %v", Changed(l.Config, want))
	}
	for _, name := range []string{"ONLY_MS", "THINKING_CHARS", "THRESHOLD", "VERBOSE", "DISABLED"} {
		if !strings.Contains(strings.Join(l.Notes, "\n"), name) {
			t.Errorf("no note on %s in %q", name, l.Notes)
		}
	}
	l = mustLoad(t, variables("DSH_MAX_THINKING_CHARS=1", "LOOPPROXY_FUSES_MAX_THINKING_CHARS=2", "DSH_THINKING_GUARD_VERBOSE=0"))
	if len(l.Notes) > 0 || l.Log.Level != "info" {
		t.Errorf("variables that were not applied gave notes %q and level %s", l.Notes, l.Log.Level)
	}
}

func TestLoad_ToleratesServiceLinksAndTheKeyVariable(t *testing.T) {
	from := variables("LOOPPROXY_FALLBACK_KEY=k", "LOOPPROXY_FALLBACK_KEY_ENV=LOOPPROXY_OTHER_KEY", "LOOPPROXY_OTHER_KEY=k")
	for _, service := range []string{"LOOPPROXY", "LOOPPROXY_METRICS"} {
		for link := range strings.FieldsSeq("PORT SERVICE_HOST SERVICE_PORT SERVICE_PORT_HTTP_PROXY " +
			"PORT_8787_TCP PORT_8787_TCP_PROTO PORT_8787_TCP_PORT PORT_8787_TCP_ADDR") {
			from.Environ = append(from.Environ, service+"_"+link+"=tcp://192.0.2.1:8787")
		}
	}
	if l := mustLoad(t, from); len(l.Notes) > 0 || l.Listen != Default().Listen {
		t.Errorf("notes %q, listen %s", l.Notes, l.Listen)
	}
	notes := mustLoad(t, variables("LOOPPROXY_PORT=9000")).Notes
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, "LOOPPROXY_LISTEN") }) {
		t.Errorf("a guessed LOOPPROXY_PORT gave %q", notes)
	}
}
