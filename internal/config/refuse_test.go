package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func expectRefusal(t *testing.T, from Sources, parts ...string) string {
	t.Helper()
	_, err := Load(from)
	if err == nil {
		t.Errorf("%+v was accepted", from)
		return ""
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from: %v", part, err)
		}
	}
	return err.Error()
}

func TestLoad_RefusesBadValueWithKeyAndSource(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"listen", "8787", "host:port"},
		{"listen", "localhost:99999", "host:port"},
		{"metrics_listen", "127.0.0.1:8787", "must differ from listen (default)"},
		{"upstream", "api.deepseek.com", "http or https"},
		{"upstream", "http://localhost:8787/v1", "own listen address"},
		{"fallback.upstream", "http://127.0.0.1:8787", "own listen address"},
		{"messages_prefix", "anthropic", "a path such as"},
		{"allowed_hosts", "a.test,https://b.test", "no scheme"},
		{"mode", "observ", `"observ" is not one of enforce, observe, off`},
		{"sensitivity", "medium", "low, normal, high"},
		{"allow_override", "maybe", "neither true nor false"},
		{"disabled_rules.tool_args", "counter-loop,count", `unknown rule "count"`},
		{"hold.max", "20", "with a unit"},
		{"hold.max", "-1s", "with a unit"},
		{"hold.heartbeat", "0", "longer than 0"},
		{"hold.max_bytes", "8", "1KiB or more"},
		{"hold.max_bytes", "1,5GiB", "not a size"},
		{"hold.max_bytes", "15EiB", "not a size"},
		{"fuses.hard_cap_chars", "-1", "whole number"},
		{"fuses.hard_cap_chars", "1.5", "whole number"},
		{"fuses.unit_repeats", "1", "2 or more"},
		{"recovery.max_retries", "11", "from 0 to 10"},
		{"limits.total_request_bytes", "1MiB", "less than limits.request_bytes (default)"},
	} {
		t.Run(c.name+"="+c.value, func(t *testing.T) {
			variable, file := key{name: c.name}.variable(), writeFile(t, "c.yaml", fmt.Sprintf("%s: %q", c.name, c.value))
			expectRefusal(t, Sources{Flags: []Setting{{c.name, c.value, "flag --x"}}}, c.name+" (flag --x): ", c.want)
			expectRefusal(t, variables(variable+"="+c.value), c.name+" (variable "+variable+"): ", c.want)
			expectRefusal(t, Sources{File: file}, c.name+" (file "+file+"): ", c.want)
		})
	}
}

func TestLoad_RefusesBadFile(t *testing.T) {
	for content, want := range map[string]string{
		"hold:\n  mx: 1s":            "unknown key; did you mean hold.max?",
		"max_retries: 1":             "did you mean recovery.max_retries?",
		"hold: 5s":                   "is a section",
		"mode:":                      `"" is not one of`,
		"mode: [{a: b}]":             "plain value",
		"mode: off\nmode: observe":   "line 2",
		"hold:\n\tmax: 1s":           "line 2",
		strings.Repeat("#", 1<<20+1): "at most 1MiB",
	} {
		file := writeFile(t, "c.yaml", content)
		expectRefusal(t, Sources{File: file}, file, want)
	}
	expectRefusal(t, Sources{File: writeFile(t, "c.toml", "\nmode = off")}, "c.toml", "line 2")
	expectRefusal(t, Sources{File: filepath.Join(t.TempDir(), "absent.yaml")}, "absent.yaml")
	expectRefusal(t, Sources{File: t.TempDir()}, "regular file")
}

func TestLoad_ReportsEveryFaultEvenIfOverridden(t *testing.T) {
	expectRefusal(t, Sources{
		File:    writeFile(t, "c.yaml", "mode: of"),
		Environ: []string{"LOOPPROXY_HOLD_MX=1s", "DSH_THINKING_ONLY_MS=45s", "DSH_THINKING_REPEAT_THRESHOLD=1"},
		Flags:   []Setting{{"mode", "off", "flag --mode"}},
	}, "mode (file ", "unknown variable LOOPPROXY_HOLD_MX; did you mean LOOPPROXY_HOLD_MAX?",
		`(variable DSH_THINKING_ONLY_MS): "45s" is not a whole number`, "(variable DSH_THINKING_REPEAT_THRESHOLD)")
}

func TestLoad_NeverEchoesASecret(t *testing.T) {
	const secret = "sk-marker"
	for _, from := range []Sources{
		variables("LOOPPROXY_UPSTREAM=https://me:" + secret + "@a.test"),
		variables("LOOPPROXY_UPSTREAM=https://me:" + secret + "/x@a.test"),
		variables("LOOPPROXY_UPSTREAM=https://a.test/?key=" + secret),
		variables("LOOPPROXY_FALLBACK_UPSTREAM=https://a.test/#" + secret),
		variables("LOOPPROXY_FALLBACK_KEY_ENV=" + secret),
		variables("LOOPPROXY_FALLBACK_KY=" + secret),
		{File: writeFile(t, "c.yaml", "fallback:\n  key: "+secret)},
		{File: writeFile(t, "c.yaml", "fallback: "+secret)},
		{File: writeFile(t, "c.yaml", secret)},
	} {
		if message := expectRefusal(t, from); strings.Contains(message, secret) {
			t.Errorf("the secret is in: %s", message)
		}
	}
}

func TestReaches(t *testing.T) {
	for _, c := range []struct {
		url, listen string
		want        bool
	}{
		{"http://localhost:8787", "127.0.0.1:8787", true},
		{"http://127.0.0.1:8787", "localhost:8787", true},
		{"http://localhost:8787", "[::1]:8787", true},
		{"http://[::1]:8787", "0.0.0.0:8787", true},
		{"http://127.0.0.1", ":80", true},
		{"http://proxy.test:8787", "Proxy.test:8787", true},
		{"http://127.0.0.1:8788", "127.0.0.1:8787", false},
		{"http://127.0.0.2:8787", "127.0.0.1:8787", false},
		{"http://other.test:8787", ":8787", false},
		{"http://other.test:8787", "proxy.test:8787", false},
		{"", ":80", false},
	} {
		if got := reaches(c.url, c.listen); got != c.want {
			t.Errorf("reaches(%q, %q) = %v", c.url, c.listen, got)
		}
	}
}
