package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const threeRoutes = `
upstream: https://gateway.test
provider: openrouter
messages_prefix: /a
hold: {max: 1s}
disabled_rules: {text: [counter-loop, token-leak]}
fallback: {model: big, upstream: "https://spare.test"}
routes:
  - models: [qwen*, "*/llama-?"]
    upstream: http://127.0.0.1:8000
    key_env: LOOPPROXY_LOCAL_KEY
    hold.headers: 2s
    disabled_rules: {text: [token-leak]}
  - models: deepseek-v4-pro, deepseek-chat[1m]
    preset: strict
    fuses: {unit_repeats: 9}
  - models: ["gpt-[!3]*"]
    forward_key: true
    fallback: {upstream: "https://other.test"}
`

func TestRoutes_InheritAllButWhatWasMeantForAnotherHost(t *testing.T) {
	l := mustLoad(t, yamlFile(t, threeRoutes))
	top := l.Config
	top.Routes = nil
	local, strict, spare := top, top, top
	local.Upstream, local.Provider, local.MessagesPrefix, local.Fallback = "http://127.0.0.1:8000", "auto", "auto", Fallback{}
	local.Hold.Headers, local.DisabledRules.Text = 2*time.Second, []string{"token-leak"}
	strict.Preset, strict.Fuses = PresetStrict, Strict().Fuses
	strict.Fuses.UnitRepeats = 9
	spare.Fallback = Fallback{Model: "big", Upstream: "https://other.test"}
	want := []Route{
		{Models: []string{"qwen*", "*/llama-?"}, KeyEnv: "LOOPPROXY_LOCAL_KEY", Config: local},
		{Models: []string{"deepseek-v4-pro", "deepseek-chat[1m]"}, Config: strict},
		{Models: []string{"gpt-[!3]*"}, ForwardKey: true, Config: spare},
	}
	if !reflect.DeepEqual(l.Routes, want) {
		t.Errorf("got  %+v\nwant %+v", l.Routes, want)
	}
	if top.Hold.Max != time.Second || top.Fuses != Default().Fuses || len(top.DisabledRules.Text) != 2 {
		t.Errorf("a route changed the top level: %+v", top)
	}
	if again := mustLoad(t, yamlFile(t, printed(t, l))); !reflect.DeepEqual(again.Routes, want) {
		t.Errorf("printed and loaded again: %+v", again.Routes)
	}
}

func TestRoutes_AreTheSameInEveryFormat(t *testing.T) {
	want := mustLoad(t, yamlFile(t, "routes:\n- models: [a*]\n  hold: {max: 1s}\n- models: [b]\n  mode: off"))
	for name, content := range map[string]string{
		"c.toml": "[[routes]]\nmodels = ['a*']\nhold.max = '1s'\n[[routes]]\nmodels = 'b'\nmode = 'off'",
		"c.json": `{"Routes": [{"MODELS": ["a*"], "hold.max": "1s"}, {"models": "b", "mode": "off"}]}`,
	} {
		if got := mustLoad(t, Sources{File: writeFile(t, name, content)}); !reflect.DeepEqual(got.Config, want.Config) {
			t.Errorf("%s: %+v", name, got.Routes)
		}
	}
	if changed := Changed(Default(), want.Config); !slices.Equal(changed, []string{"routes"}) {
		t.Errorf("changed: %v", changed)
	}
}

func TestRouteFor(t *testing.T) {
	l := mustLoad(t, yamlFile(t, threeRoutes))
	for model, want := range map[string]int{
		"Qwen/Qwen3-32B": 0, "qwen": 0, "a/b/LLaMA-3": 0, "qwen/llama-3": 0, "DeepSeek-V4-Pro": 1, "deepseek-chat[1m]": 1, "gpt-4o": 2,
		"": -1, "my-qwen": -1, "llama-3": -1, "a/llama-33": -1, "deepseek-v4-pro-2": -1, "gpt-3.5": -1,
	} {
		if got := l.RouteFor(model); got != want {
			t.Errorf("%q takes route %d, want %d", model, got, want)
		}
	}
}

func TestRouteFor_IgnoresSpaceAroundTheName(t *testing.T) {
	if got := mustLoad(t, yamlFile(t, threeRoutes)).RouteFor(" deepseek-v4-pro\n"); got != 1 {
		t.Errorf("it takes route %d", got)
	}
}

func TestRouteFor_ADotIsADot(t *testing.T) {
	l := mustLoad(t, yamlFile(t, `routes: [{models: [qwen2.*, "anthropic[.]*"]}]`))
	for model, want := range map[string]int{"qwen2.5": 0, "anthropic.claude": 0, "qwen25": -1, "anthropic/claude": -1} {
		if got := l.RouteFor(model); got != want {
			t.Errorf("%q takes route %d, want %d", model, got, want)
		}
	}
}

func TestRoutes_FirstMatchWinsWithANote(t *testing.T) {
	l := mustLoad(t, yamlFile(t, `routes: [{models: "*"}, {models: qwen*}]`))
	if l.RouteFor("qwen3") != 0 || len(l.Notes) != 1 || !strings.Contains(l.Notes[0], `"qwen*" is taken by routes[0]`) {
		t.Errorf("route %d, notes %q", l.RouteFor("qwen3"), l.Notes)
	}
}

func TestRoutes_BadOneIsRefusedWithItsKey(t *testing.T) {
	for route, want := range map[string][]string{
		"{upstream: 'http://a.test'}":                    {"routes[1].models", "must name a model"},
		"{models: []}":                                   {"routes[1].models", "must name a model"},
		"{model: a}":                                     {"routes[1].model ", "did you mean models?"},
		"{models: [a* b*]}":                              {"routes[1].models", "not a glob"},
		"{models: '{a,b}*'}":                             {"routes[1].models", "not a glob"},
		"{models: '^qwen.*'}":                            {"routes[1].models", "not a glob"},
		"{models: “qwen*”}":                              {"routes[1].models", "not a glob"},
		"{models: 'a*，b*'}":                              {"routes[1].models", "not a glob"},
		"{models: 'qwen.+'}":                             {"routes[1].models", "not a glob"},
		`{models: 'qwen\d*'}`:                            {"routes[1].models", "not a glob"},
		"{models: '(?i)qwen*'}":                          {"routes[1].models", "not a glob"},
		"{models: 'qwen-.*'}":                            {"routes[1].models", "regular expression"},
		"{models: 'a['}":                                 {"routes[1].models", "not a glob"},
		"{models: [*]}":                                  {"needs quotes"},
		"{models: [*qwen]}":                              {"needs quotes"},
		"{models: a, upstream: a.test}":                  {"routes[1].upstream", "http or https"},
		"{models: a, upstream: }":                        {"routes[1].upstream", "http or https"},
		"{models: a, upstream: 'http://localhost:8787'}": {"routes[1].upstream", "own listen address"},
		"{models: a, key_env: K, forward_key: true}":     {"routes[1].forward_key", "contradicts"},
		"{models: a, key_env: sk-marker}":                {"routes[1].key_env", "not the key itself"},
		"{models: a, api_key: sk-marker}":                {"routes[1].api_key", "unknown key"},
		"{models: a, hold: {mx: 1s}}":                    {"routes[1].hold.mx", "did you mean hold.max?"},
		"{models: a, limits: {request_bytes: 1MiB}}":     {"routes[1].limits.request_bytes", "whole proxy"},
		"{models: a, routes: []}":                        {"routes[1].routes", "unknown key"},
		"{models: a, mode: off, Mode: observe}":          {"routes[1].mode", "twice"},
		"qwen*":                                          {"routes (file", "must be a list"},
		"models: a\nkey_env: K":                          {"key_env (file", "belongs in an item of routes"},
	} {
		t.Run(route, func(t *testing.T) {
			if message := expectRefusal(t, yamlFile(t, "routes:\n- models: ok\n- "+route), want...); strings.Contains(message, "sk-marker") {
				t.Errorf("the secret is in: %s", message)
			}
		})
	}
	expectRefusal(t, yamlFile(t, "routes:\n  models: a"), "must be a list")
	expectRefusal(t, yamlFile(t, "routes:\n"+strings.Repeat("- models: a\n", maxRoutes+1)), "at most 1000")
}

func TestRoutes_KeysAreSecretAndMustBeSet(t *testing.T) {
	from := yamlFile(t, "status.token_env: LOOPPROXY_T\nroutes: [{models: a, key_env: LOOPPROXY_A, fallback.key_env: B}, {models: b, key_env: B}]")
	from.Environ = []string{"LOOPPROXY_A=k", "LOOPPROXY_T=t", "LOOPPROXY_STATUS_TOKEN=t"}
	l := mustLoad(t, from)
	if want := []string{"B", "LOOPPROXY_A", "LOOPPROXY_FALLBACK_KEY", "LOOPPROXY_T"}; !slices.Equal(l.SecretVariables(), want) || len(l.Notes) > 0 {
		t.Errorf("secrets %v, notes %q", l.SecretVariables(), l.Notes)
	}
	values := map[string]string{"LOOPPROXY_A": "k", "B": " \r"}
	getenv := func(name string) string { return values[name] }
	err := l.CheckKeys(getenv)
	if err == nil || !strings.HasPrefix(err.Error(), "routes[0].fallback.key_env (") || !strings.Contains(err.Error(), "routes[1].key_env (") {
		t.Errorf("with B blank: %v", err)
	}
	values["B"] = "k"
	if err := l.CheckKeys(getenv); err != nil {
		t.Error(err)
	}
}

func TestWriteRoute(t *testing.T) {
	l := mustLoad(t, yamlFile(t, threeRoutes+"  - {models: bare, upstream: 'https://api.deepseek.com'}"))
	for model, parts := range map[string][]string{
		"Qwen/Qwen3": {"takes routes[0]", "http://127.0.0.1:8000 (provider generic) with the key in LOOPPROXY_LOCAL_KEY", "hold.headers: 2s  # routes[0]\n", "hold.max: 1s\n"},
		"gpt-5":      {"takes routes[2]", "with the client's key"},
		"bare":       {"(provider deepseek) with no key"},
		"other":      {"matches no route", "https://gateway.test (provider openrouter) with the client's key"},
	} {
		var out strings.Builder
		if err := l.WriteRoute(&out, model); err != nil {
			t.Fatal(err)
		}
		for _, part := range parts {
			if !strings.Contains(out.String(), part) {
				t.Errorf("%q is missing from:\n%s", part, &out)
			}
		}
	}
}
