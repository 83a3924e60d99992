package agent_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproxy/internal/agent"
)

// No request is ever sent to these.
const (
	right = "https://right.test/api"
	wrong = "https://wrong.test"
	proxy = "http://proxy.test/api"
	key   = "sk-marker"
)

// texts are files by their path below the home folder, or variables by their name.
type texts = map[string]string

// A setUp is a user's home, in whose folder "project" a command is started. "~" in a variable is that home.
type setUp struct {
	command    string
	files, env texts
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (s setUp) launch(t *testing.T, saved func(string) string) (agent.Agent, agent.Launch) {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	write(t, filepath.Join(home, "project", "README"), "")
	for name, text := range s.files {
		write(t, filepath.Join(home, name), saved(strings.ReplaceAll(text, "HOME", home)))
	}
	return agent.Recognise(strings.Fields(s.command), agent.Launch{
		Dir: filepath.Join(home, "project"), Home: home, Root: home,
		Getenv: func(name string) string { return strings.ReplaceAll(s.env[name], "~", home) },
	})
}

func plainly(text string) string   { return text }
func byNotepad(text string) string { return "\ufeff" + strings.ReplaceAll(text+"\n\n", "\n", "\r\n") }

func dshPatch(url string) string { return "- id: llm-deepseek\n  config:\n    baseURL: " + url + "\n" }
func claudeEnv(url string) string {
	return `{"env":{"ANTHROPIC_BASE_URL":"` + url + `","ANTHROPIC_AUTH_TOKEN":"` + key + `"}}`
}

func codexProvider(id, url string) string {
	return "model_provider = '" + id + "'\n[model_providers.'" + id + "']\nbase_url = '" + url + "'\n"
}

func opencodeProvider(url string) string {
	return `{"provider":{"mine":{"options":{"baseURL":"` + url + `"}}}}`
}

const (
	dshHome      = ".dsh/cordis.patch.yml"
	dshWeb       = ".dsh/profiles/web/cordis.patch.yml"
	claudeUser   = ".claude/settings.json"
	codexUser    = ".codex/config.toml"
	opencodeUser = ".config/opencode/opencode.json"
)

// In each of these the agent uses right, and never wrong.
var setUps = map[string]setUp{
	"unknown, variable":     {"app", texts{"project/.env": "DEEPSEEK_BASE_URL=" + wrong}, texts{"DEEPSEEK_BASE_URL": right + "/"}},
	"dsh, dotenv":           {"dsh web", texts{".dsh/.env": "DEEPSEEK_BASE_URL=" + wrong + "\nexport DEEPSEEK_BASE_URL = '" + right + "' # ours\n#DEEPSEEK_BASE_URL=" + wrong}, nil},
	"dsh, exported":         {"dsh web", texts{".dsh/.env": "DEEPSEEK_BASE_URL=" + wrong}, texts{"DEEPSEEK_BASE_URL": right}},
	"dsh, profile":          {"dsh web", texts{dshWeb: dshPatch(right), ".dsh/profiles/x/cordis.patch.yml": dshPatch(wrong)}, texts{"DEEPSEEK_BASE_URL": wrong}},
	"dsh, home patch":       {"dsh --profile web", texts{dshWeb: dshPatch(wrong), dshHome: dshPatch(right)}, nil},
	"dsh, flag":             {"dsh web --patch p.yml", texts{dshHome: dshPatch(wrong), "project/p.yml": dshPatch(right)}, nil},
	"dsh, replaced config":  {"dsh web", texts{dshWeb: dshPatch(wrong), dshHome: "- {id: llm-deepseek, config: {maxTokens: 1}}"}, texts{"DEEPSEEK_BASE_URL": right}},
	"dsh, expression":       {"dsh web", texts{"d/cordis.patch.yml": dshPatch("!!js process.env.TEAM")}, texts{"TEAM": right, "DSH_HOME": "~/d"}},
	"dsh, alias":            {"dsh web", texts{dshHome: "- {id: other, config: &c {baseURL: '" + right + "'}}\n- {id: llm-deepseek, config: *c}"}, nil},
	"claude, variable":      {"claude", nil, texts{"ANTHROPIC_BASE_URL": right}},
	"claude, user":          {"claude", texts{claudeUser: claudeEnv(right), ".claude.json": claudeEnv(wrong)}, texts{"ANTHROPIC_BASE_URL": wrong}},
	"claude, own folder":    {"claude", texts{claudeUser: claudeEnv(wrong), "c/settings.json": claudeEnv(right)}, texts{"CLAUDE_CONFIG_DIR": "~/c"}},
	"claude, flag":          {"claude --settings " + claudeEnv(wrong) + " --settings=s.json", texts{claudeUser: claudeEnv(wrong), "project/s.json": claudeEnv(right)}, nil},
	"claude, chosen source": {"claude --setting-sources user", texts{claudeUser: claudeEnv(right), "project/" + claudeUser: claudeEnv(wrong)}, nil},
	"claude, trusted project": {"claude", texts{
		"project/" + claudeUser: claudeEnv(wrong), "project/.claude/settings.local.json": claudeEnv(right),
		".claude.json": `{"projects":{"HOME/project":{"hasTrustDialogAccepted":true}}}`,
	}, nil},
	"codex, config":   {"codex", texts{codexUser: codexProvider("a", right), "project/" + codexUser: codexProvider("a", wrong)}, nil},
	"codex, profile":  {"codex -pwork", texts{codexUser: codexProvider("a", wrong), ".codex/work.config.toml": codexProvider("b", right)}, nil},
	"codex, flag":     {"codex exec -c model_providers.a.base_url=" + right + " task", texts{codexUser: codexProvider("a", wrong)}, nil},
	"codex, built in": {"codex", texts{"c/config.toml": "openai_base_url = '" + right + "'"}, texts{"CODEX_HOME": "~/c"}},
	"opencode, only":  {"opencode", texts{opencodeUser: opencodeProvider(right)}, nil},
	"opencode, project": {"opencode run", texts{
		opencodeUser: opencodeProvider(wrong), "project/opencode.jsonc": "// Ours.\n" + opencodeProvider("{env:TEAM}"),
	}, texts{"TEAM": right}},
	"opencode, other folder": {"opencode ../b", texts{"project/opencode.json": opencodeProvider(wrong), "b/opencode.json": opencodeProvider("{file:url}"), "b/url": right}, nil},
	"opencode, last model": {"opencode", texts{
		opencodeUser: opencodeProvider(right), "project/opencode.json": `{"provider":{"b":{"options":{"baseURL":"` + wrong + `"}}}}`,
		".local/state/opencode/model.json": `{"recent":[{"providerID":"mine"}]}`,
	}, nil},
	"opencode, variable": {"opencode -m mine/x", texts{opencodeUser: opencodeProvider(wrong)}, texts{"OPENCODE_CONFIG_CONTENT": opencodeProvider(right)}},
}

func TestWiring_FindsTheURLAndPointsElsewhere(t *testing.T) {
	for name, s := range setUps {
		t.Run(name, func(t *testing.T) {
			for _, saved := range []func(string) string{plainly, byNotepad} {
				a, l := s.launch(t, saved)
				w, err := a.Wiring(l)
				if err != nil || w.Base.String() != right || w.Rivals != nil {
					t.Fatalf("got %v from %s (error: %v)", w.Base, w.Source, err)
				}
				override := must(w.Point(proxy, t.TempDir()))
				if pointed := must(a.Wiring(overridden(l, override))); pointed.Base.String() != proxy {
					t.Errorf("with %+v, it would use %s", override, pointed.Base)
				}
				if strings.Contains(strings.Join(override.Args, " "), key) && !strings.Contains(s.command, key) {
					t.Errorf("a key has moved to the command line: %q", override.Args)
				}
				if again := must(a.Wiring(l)); again.Base.String() != right {
					t.Errorf("after the run, it would use %s", again.Base)
				}
			}
		})
	}
}

func overridden(l agent.Launch, o agent.Override) agent.Launch {
	getenv := l.Getenv
	l.Args, l.Getenv = o.Args, func(name string) string {
		for _, pair := range o.Environ {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return getenv(name)
	}
	return l
}

func TestWiring_Defaults(t *testing.T) {
	for command, want := range map[string]string{
		"app": "https://api.deepseek.com", "dsh web": "https://api.deepseek.com", "opencode": "https://api.deepseek.com", "claude": "https://api.anthropic.com",
	} {
		// A virtual environment may be called .env too.
		a, l := setUp{command, texts{"project/.env/pyvenv.cfg": ""}, texts{"DEEPSEEK_API_KEY": key}}.launch(t, plainly)
		if w := must(a.Wiring(l)); w.Base.String() != want || w.MayBeProxy() || w.Rivals != nil {
			t.Errorf("%s: got %+v", command, w)
		}
	}
}

func TestWiring_KnowsEveryDotenvOfAnUnknownCommand(t *testing.T) {
	for _, file := range []string{"project/.env", "project/.env.local", ".env", ".dsh/.env"} {
		a, l := setUp{"app", texts{file: `export DEEPSEEK_BASE_URL="` + right + `" # ours`}, nil}.launch(t, byNotepad)
		if w := must(a.Wiring(l)); len(w.Rivals) != 1 || w.Rivals[0].Base.String() != right {
			t.Errorf("%s: got %+v", file, w.Rivals)
		}
	}
}

func TestWiring_FindsTheHTTPProxyInTheAgentsFiles(t *testing.T) {
	env := func(url string) string { return `{"env":{"https_proxy":"` + url + `"}}` }
	for _, s := range []setUp{
		{"dsh web", texts{".dsh/.env": "https_proxy=" + proxy + " # ours"}, nil},
		{"codex", texts{codexUser: codexProvider("a", right), ".codex/.env": "export https_proxy='" + proxy + "'"}, nil},
		{"claude", texts{claudeUser: env(proxy), "project/" + claudeUser: env(wrong)}, nil}, // the project is not trusted
	} {
		a, l := s.launch(t, byNotepad)
		if got := must(a.Wiring(l)).HTTPProxy; len(got) != 1 || got[0].Name != "https_proxy" || got[0].Value != proxy {
			t.Errorf("%s: got %+v", s.command, got)
		}
	}
}

func TestWiring_SaysWhyItCannot(t *testing.T) {
	for want, s := range map[string]setUp{
		"must not hold a user name":    {"dsh web", nil, texts{"DEEPSEEK_BASE_URL": "https://me:" + key + "@wrong.test"}},
		"signed in to an account":      {"dsh web", texts{dshWeb: "- {id: agent-default-model, config: {provider: deepseek-account}}"}, nil},
		"is an expression":             {"dsh web", texts{dshWeb: dshPatch("!!js lookUp('" + key + "')")}, nil},
		"repeats a key":                {"dsh web", texts{".dsh/settings.yaml": key + ": 1\n" + key + ": 2"}, nil},
		"patch.yml cannot be parsed":   {"dsh web", texts{dshHome: "- {apiKey: " + key}, nil},
		"settings.json cannot be":      {"claude", texts{claudeUser: `{"key": ` + key + `}`}, nil},
		"CLAUDE_CODE_USE_BEDROCK":      {"claude", nil, texts{"CLAUDE_CODE_USE_BEDROCK": "True"}},
		"does not trust yet":           {"claude", texts{"project/" + claudeUser: claudeEnv(wrong)}, nil},
		"names neither a file":         {"claude --settings " + key, nil, nil},
		"managed_config.toml, which":   {"codex", texts{"etc/codex/managed_config.toml": codexProvider("a", wrong)}, nil},
		"line 2 is not valid TOML":     {"codex", texts{codexUser: "\ntoken = " + key}, nil},
		"it talks to OpenAI":           {"codex", nil, nil},
		`provider "a" has no base_url`: {"codex -c model_provider=a", nil, nil},
		"from other variables":         {"app", texts{"project/.env": "DEEPSEEK_BASE_URL=${GATEWAY}/v1"}, nil},
		"--oss":                        {"codex --oss", nil, nil},
		"no model is chosen":           {"opencode", nil, nil},
		"set provider.other.options":   {"opencode --model other/x", texts{opencodeUser: opencodeProvider(wrong)}, nil},
		"set provider.deepseek":        {"opencode -m deepseek/x", texts{".local/share/opencode/auth.json": `{"https://org.test":{"type":"wellknown"}}`}, nil},
	} {
		a, l := s.launch(t, plainly)
		if _, err := a.Wiring(l); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("want an error with %q and no key, got %v", want, err)
		}
	}
}

func TestWiring_ThroughDoublesNoPath(t *testing.T) {
	for _, c := range [][3]string{
		{"/team/v1", "", "/team/v1"},
		{"/team/v1", "/team", "/v1"},
		{"/team/v1", "/team/v1", ""},
		{"/v1", "/api/v1", ""},
		{"/anthropic", "/v1", "/anthropic"},
		{"", "/v1", ""},
	} {
		w := agent.Wiring{Base: must(url.Parse(wrong + c[0]))}
		if got := w.Through("P", wrong+c[1]); got != "P"+c[2] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}
