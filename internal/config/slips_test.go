package config

import (
	"strings"
	"testing"
)

func yamlFile(t testing.TB, content string) Sources {
	return Sources{File: writeFile(t, "c.yaml", content)}
}

func TestLoad_RefusesASlipThatWouldChangeTheMeaning(t *testing.T) {
	const private = "upstream: http://private.test\n"
	for content, want := range map[string]string{
		" mode: observe\n" + private:                    "check the indentation",
		"mode: observe\n---\n" + private:                "line 3: a second document",
		"mode: observe\n...\n" + private:                "end early",
		`{"mode": "off"} {"ending": "error"}`:           "end early",
		`{"mode": "off"}, "ending": "error"}`:           "line",
		"Mode: off\nMODE: observe":                      "mode (file",
		"hold.max: 1s\nhold: {max: 2s}":                 "is set twice",
		"routes: []\nRoutes: [{models: a}]":             "is set twice",
		"~: http://private.test":                        "plain word",
		"fuses: {hard_cap_chars: 200.000}":              "may part thousands",
		"fuses: {hard_cap_chars: 1.000.000}":            "may part thousands",
		"fuses:\n  hard_cap_chars: 200,000":             "whole number",
		"fuses: {hard_cap_chars: 200,000}":              "unknown key",
		"fuses: {hard_cap_chars: [200,000]}":            "not a list",
		"fuses: {hard_cap_chars: 1e999999999}":          "whole number",
		"hold: {max: 1.500ms}":                          "may part thousands",
		"hold: {max_bytes: 2.000KiB}":                   "may part thousands",
		"upstream: [http://a.test, http://b.test]":      "not a list",
		"upstream: http://a.test,http://b.test":         "one URL",
		"upstream: https://https://a.test":              "one URL",
		"upstream: http://a.test/v1\n  mode:off":        "one URL",
		"upstream: http://a.test/${TENANT}":             "placeholder",
		"upstream: http://a/v1/chat/completions/":       "without /chat/completions",
		"fallback.upstream: http://a/v1/messages":       "without /v1/messages",
		"upstream: http://a/beta/completions":           "without /completions",
		"upstream: http://a/api/v3/messages":            "without /v3/messages",
		"upstream: http://a/v1/embeddings":              "without /embeddings",
		"upstream: http://$GATEWAY/v1":                  "placeholder",
		"upstream: http://a/v1,":                        "closing punctuation",
		"upstream: http://a/v1\u200b":                   "one URL",
		"capture_dir: /data\n  upstream:http://a.test":  "a setting of its own",
		"capture_dir: |\n  ~/data\n  " + private:        "a setting of its own",
		"fallback.model: 'big\n" + private + "'":        "a setting of its own",
		`capture_dir: "C:\temp"`:                        "single quotes",
		"upstream: {}":                                  "plain value",
		"upstream:":                                     "http or https",
		"upstream:http://private.test":                  `expected "key: value"`,
		"upstream：http://private.test":                  `expected "key: value"`,
		"log:\n  level: info\n  " + private:             "log.upstream (file",
		"fallback: {model: !env MODEL}":                 "tag",
		"capture_dir: /data/\xb2\xb6\xbb\xf1":           "UTF-8",
		"max-retries: 1":                                "did you mean recovery.max_retries?",
		"fuse: {stall: false}":                          "did you mean fuses?",
		"route: [{models: a}]":                          "did you mean routes?",
		"provider: openai":                              "is not one of auto, deepseek",
		"recovery: {ladder: [nudge, lower_effort]}":     "lower-effort",
		"hold:\n\tmax: 1s":                              "line 2 is indented with a tab",
		"```yaml\nmode: off\n```":                       "line 1 has a Markdown fence",
		"{\n// mine\n\"mode\": \"off\"}":                "line 2 has a comment",
		"ending: error\nmode:\u00a0off\npreset: strict": "line 2 has a non-breaking",
		"hold:\n\u00a0\u00a0max: 1s":                    `does not show: "\u00a0\u00a0max"`,
		"routes: [{models: a, api_key: sk-made-up}]":    "route's key_env",
		"a: &a [*a]": "contains itself",
	} {
		t.Run(content, func(t *testing.T) { expectRefusal(t, yamlFile(t, content), "c.yaml", want) })
	}
	for _, content := range []string{"[fuses]\nhard_cap_chars = 200.000", "routes = [{models = 'a', fuses = {hard_cap_chars = 200.000}}]"} {
		expectRefusal(t, Sources{File: writeFile(t, "c.toml", content)}, "hard_cap_chars (file", "may part thousands")
	}
	expectRefusal(t, variables("DSH_THINKING_ONLY_MS=45.000"), "may part thousands")
}

func TestLoad_ReadsAHarmlessSlipAsMeant(t *testing.T) {
	for content, want := range map[string]string{
		"  mode: off\n  ending: error":      "ending: error",
		"---\n---\nmode: off\n---\n# end":   "mode: \"off\"",
		"Mode: observe\nMODE: observe":      "mode: observe",
		"Hold: {max: 1s}\nhold.headers: 2s": "hold.max: 1s",
		"steps.stop_after: 010":             "steps.stop_after: 10",
		"fallback.model: 3.10":              `fallback.model: "3.10"`,
		"fallback.model: 2026-01-05":        `fallback.model: "2026-01-05"`,
		"hold.max: 0.500s":                  "hold.max: 500ms",
		"recovery.ladder: Nudge, clean":     `recovery.ladder: ["nudge", "clean"]`,
	} {
		name, value, _ := strings.Cut(want, ": ")
		if got := mustLoad(t, yamlFile(t, content)).Spelled()[name]; got != value {
			t.Errorf("%q gave %s: %s, want %s", content, name, got, value)
		}
	}
}

func TestLoad_RefusesOnlyAVariableThatNearlyNamesASetting(t *testing.T) {
	for stray, meant := range map[string]string{
		"MDOE": "MODE", "UPSTREM": "UPSTREAM", "UPSTREAM_URL": "UPSTREAM", "LISTEN_ADDR": "LISTEN", "LOGLEVEL": "LOG_LEVEL",
		"HOLD__MAX": "HOLD_MAX", "MAX_RETRIES": "RECOVERY_MAX_RETRIES", "CONFIG_FILE": "CONFIG", "STATUS_TOKN": "STATUS_TOKEN",
	} {
		expectRefusal(t, variables(EnvPrefix+stray+"=x"), "did you mean "+EnvPrefix+meant+"?")
	}
	expectRefusal(t, variables("LOOPPROXY_ROUTES=[]"), "only be set in the config file")
	for stray := range strings.FieldsSeq("URL VERSION HOST HOME PID BIN IMAGE TAG DEBUG ENABLED API_KEY BASE_URL LOG_FILE MODEL CONFIG_DIR") {
		l, err := Load(variables(EnvPrefix + stray + "=sk-marker"))
		if notes := strings.Join(l.Notes, "\n"); err != nil || notes != EnvPrefix+stray+" is not a setting, and is ignored" {
			t.Errorf("%s: notes %q, error %v", stray, notes, err)
		}
	}
}

func TestLoad_VariableInCapitalsWins(t *testing.T) {
	for _, from := range []Sources{variables("LOOPPROXY_MODE=off", "loopproxy_mode=observe"), variables("loopproxy_mode=observe", "LOOPPROXY_MODE=off")} {
		if mode := mustLoad(t, from).Mode; mode != ModeOff {
			t.Errorf("%v gave %s", from.Environ, mode)
		}
	}
}

func TestCheckReplaces(t *testing.T) {
	const (
		gateway   = "upstream: http://gateway.test\n"
		named     = "upstream: https://api.deepseek.com\n"
		local     = "routes: [{models: [qwen*], upstream: 'http://local.test'}]\n"
		other     = "mode: off\n"
		exception = "routes: [{models: '*-max'}, {models: 'qwen[23]*', upstream: 'http://local.test'}]\n"
	)
	for _, c := range []struct{ before, after, refusal string }{
		{other, "", "no settings"},
		{other, "# all gone\nhold:\n", "no settings"},
		{gateway + other, other, "went to http://gateway.test would go to https://api.deepseek.com"},
		{gateway + local, local, "went to http://gateway.test"},
		{other + local, other + "routes:", "went to http://local.test"},
		{local, "routes: [{models: [qwen*]}]", "went to http://local.test"},
		{local, strings.Replace(local, "qwen*", "qwen3*", 1), "went to http://local.test"},
		{local, strings.Replace(local, "[{", "[{models: qwen3*, mode: off}, {", 1), "went to http://local.test"},
		{local, strings.Replace(local, "[{", "[{models: '*-coder', mode: off}, {", 1), "went to http://local.test"},
		{local, strings.Replace(local, "[{", "[{models: Qwen3, mode: off}, {", 1), "went to http://local.test"},
		{local, strings.Replace(local, "qwen*", "'qwen?'", 1), "went to http://local.test"},
		{gateway, strings.Replace(local, "qwen*", "'*'", 1), "went to http://gateway.test"},
		{local, strings.Replace(local, "[{", "[{models: [deepseek*, qwe], mode: off}, {", 1), ""},
		{exception, other + exception, ""},
		{"", "", ""},
		{named, other, ""},
		{gateway + local, named, ""},
		{gateway + local, gateway, ""},
		{other, local, ""},
		{local, strings.Replace(local, "qwen*", "q*", 1), ""},
	} {
		err := mustLoad(t, yamlFile(t, c.after)).CheckReplaces(mustLoad(t, yamlFile(t, c.before)))
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("from %q to %q: got %v, want %q", c.before, c.after, err, c.refusal)
		}
	}
}
