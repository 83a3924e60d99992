//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproxy/internal/mock"
	"loopproxy/internal/terminal"
)

// basePath is where the user's gateway serves the API.
const basePath = "/team/api"

// A setUp is one way in which a user has told an agent where the API is. In its texts, GATEWAY stands for
// that URL, and DECOY for that of a weaker setting, which must get no request.
type setUp struct {
	name    string
	program func() program
	files   map[string]string
	env     []string
	args    []string
}

func dshPatch(url string) string {
	return "- id: llm-deepseek\n  config:\n    maxTokens: !!js 1000 + 234\n    baseURL: " + url + "\n"
}

func claudeSettings(url string) string {
	return `{"env": {"ANTHROPIC_BASE_URL": "` + url + `", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "1234"}}`
}

const dshOwnProvider = `- id: agent-default-model
  config: {provider: mine, model: ` + model + `}
- id: llm-pi-ai
  config:
    providers:
      mine: {api: openai-completions, apiKeyEnv: DEEPSEEK_API_KEY, baseURL: GATEWAY, models: [{id: ` + model + `}]}
`

func setUps() []setUp {
	type files = map[string]string
	headless, dshDecoy := []string{"--profile", "headless"}, []string{"DEEPSEEK_BASE_URL=DECOY"}
	printing, claudeDecoy := []string{"--print"}, []string{"ANTHROPIC_BASE_URL=DECOY"}
	const profile, codexFile, opencodeFile = ".dsh/profiles/headless/cordis.patch.yml", ".codex/config.toml", ".config/opencode/opencode.json"
	return []setUp{
		{"dsh-rc8/variable", dshRC8Program, nil, []string{"DEEPSEEK_BASE_URL=GATEWAY"}, headless},
		{"dsh-rc8/saved settings", dshRC8Program, files{".dsh/settings.yaml": "llm-deepseek:\n  baseURL: GATEWAY\n", ".dsh/cordis.patch.yml": dshPatch("DECOY")}, dshDecoy, headless},
		{"dsh-rc8/home patch", dshRC8Program, files{".dsh/cordis.patch.yml": dshPatch("GATEWAY")}, dshDecoy, headless},
		{"dsh/variable", dshProgram, nil, []string{"DEEPSEEK_BASE_URL=GATEWAY"}, []string{"headless"}},
		{"dsh/profile", dshProgram, files{profile: dshPatch("GATEWAY")}, dshDecoy, []string{"headless"}},
		{"dsh/patch flag", dshProgram, files{".dsh/cordis.patch.yml": dshPatch("DECOY"), "project/p.yml": dshPatch("GATEWAY")}, dshDecoy, append(headless, "--patch", "p.yml")},
		{"dsh/own provider", dshProgram, files{profile: dshOwnProvider}, dshDecoy, headless},

		{"claude/variable", claudeProgram, nil, []string{"ANTHROPIC_BASE_URL=GATEWAY"}, printing},
		{"claude/user settings", claudeProgram, files{".claude/settings.json": claudeSettings("GATEWAY")}, claudeDecoy, printing},
		{"claude/project settings", claudeProgram, files{
			".claude/settings.json": claudeSettings("DECOY"), "project/.claude/settings.json": claudeSettings("DECOY"), "project/.claude/settings.local.json": claudeSettings("GATEWAY"),
		}, claudeDecoy, printing},
		{"claude/settings flag", claudeProgram, files{".claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "DECOY"}}`}, claudeDecoy, []string{"--print", "--settings", claudeSettings("GATEWAY")}},

		{"codex/config", codexProgram, files{codexFile: codexBasics + codexProvider("my.gateway", "GATEWAY")}, nil, []string{"exec", "--skip-git-repo-check"}},
		{"codex/profile", codexProgram, files{codexFile: codexBasics + codexProvider("a", "DECOY"), ".codex/work.config.toml": codexProvider("b", "GATEWAY")}, nil, []string{"exec", "--skip-git-repo-check", "-p", "work"}},
		{"codex/flag", codexProgram, files{codexFile: codexBasics + codexProvider("a", "DECOY")}, nil, []string{"exec", "--skip-git-repo-check", "-c", "model_providers.a.base_url=GATEWAY"}},
		{"codex/built-in provider", codexProgram, files{codexFile: codexBasics + `openai_base_url = "GATEWAY"`}, []string{"CODEX_API_KEY=" + key}, []string{"exec", "--skip-git-repo-check"}},

		{"opencode/global config", opencodeProgram, files{opencodeFile: opencodeConfig("GATEWAY")}, nil, []string{"run", "--pure"}},
		{"opencode/project config", opencodeProgram, files{
			opencodeFile: opencodeConfig("DECOY"), "project/opencode.json": opencodeConfig("DECOY"), "project/opencode.jsonc": "// Ours.\n" + opencodeConfig("{env:TEAM_URL}"),
		}, []string{"TEAM_URL=GATEWAY"}, []string{"run", "--pure"}},
		{"opencode/variable", opencodeProgram, files{opencodeFile: opencodeConfig("DECOY")}, []string{"OPENCODE_CONFIG_CONTENT=" + opencodeConfig("GATEWAY")}, []string{"run", "--pure"}},
	}
}

// wrapped is a set-up in a user's home, whose agent is started by `loopproxy run`.
type wrapped struct {
	*user
	gateway *upstream
	setUp   setUp
	fill    *strings.Replacer
}

// wrap also checks, when the test ends, that the decoy got no model request and that the user's files are as they were.
func wrap(t *testing.T, s setUp, script func(mock.Request) mock.Reply) wrapped {
	gateway, decoy := startUpstream(t, script), startUpstream(t, mock.Sequence(answers))
	w := wrapped{newUser(t, ""), gateway, s, strings.NewReplacer("GATEWAY", gateway.url+basePath, "DECOY", decoy.url)}
	w.wrapper = []string{binary, "run", "--config", w.write("loopproxy.yaml", "upstream: "+decoy.url), "--"}
	for name, text := range s.files {
		w.write(name, w.fill.Replace(text))
	}
	t.Cleanup(func() {
		if requests := decoy.server.Requests(); len(requests) > 0 {
			t.Errorf("the decoy got %d requests, the first for %s", len(requests), requests[0].Path)
		}
		for name := range s.files {
			// Codex notes in its file which folders it has worked in.
			if text, err := os.ReadFile(filepath.Join(w.home, name)); !strings.HasPrefix(string(text), w.fill.Replace(s.files[name])) {
				t.Errorf("%s has become %q (error: %v)", name, text, err)
			}
		}
	})
	return w
}

func (w wrapped) ask() result {
	w.t.Helper()
	filled := func(texts []string) (all []string) {
		for _, text := range texts {
			all = append(all, w.fill.Replace(text))
		}
		return all
	}
	return w.setUp.program().run(w.user, filled(w.setUp.env), append(filled(w.setUp.args), task)...)
}

// wantSummary checks our only line on stderr. The agent has made so many requests, besides those for a title.
func (w wrapped) wantSummary(r result, requests int, ending string) {
	w.t.Helper()
	for _, sent := range w.gateway.server.Requests() {
		if asksForTitle(sent) {
			requests++
		}
	}
	want := fmt.Sprintf("\nloopproxy: %s: %d guarded, %s.\n", terminal.Count(requests, "model request"), requests, ending)
	if stderr := "\n" + r.stderr; strings.Count(stderr, "\nloopproxy: ") != 1 || !strings.HasSuffix(stderr, want) {
		w.t.Errorf("want the last line %q, got %q", want, r.stderr)
	}
}

func TestRunGuardsEachSetUp(t *testing.T) {
	t.Parallel()
	for _, s := range setUps() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			w := wrap(t, s, mock.Sequence(thinksInLoop, answers))
			r := w.ask()

			wantAnswer(t, r)
			w.wantSummary(r, 1, "1 cut, 1 recovered, 0 failed")
			first := w.gateway.wantAttempts(2)[0]
			if !strings.HasPrefix(first.Path, basePath+"/") || strings.Count(first.Path, basePath) != 1 {
				t.Errorf("the path is %s, want it below %s", first.Path, basePath)
			}
			if !strings.Contains(first.Header.Get("Authorization")+first.Header.Get("X-Api-Key"), key) {
				t.Error("the gateway did not get the key")
			}
			if strings.Contains(fmt.Sprint(s.files, s.args), "234") && !holds(first, `"max_tokens":1234`) {
				t.Error("the setting beside the URL was lost")
			}
		})
	}
}

func TestRunPassesOnAFailure(t *testing.T) {
	t.Parallel()
	s := setUp{program: dshProgram, env: []string{"DEEPSEEK_BASE_URL=GATEWAY", "LOOPPROXY_ENDING=error"}, args: []string{"headless"}}
	w := wrap(t, s, mock.Sequence(thinksInLoop))
	r := w.ask()
	if r.exit != 1 {
		t.Errorf("want DSH's exit status, got %s", r)
	}
	w.wantSummary(r, 1, "1 cut, 0 recovered, 1 failed")
	w.gateway.wantAttempts(ladder)
}

// One step is healthy, one is asked for again after half its call, one is cut twice, and the last is refused.
func TestRunCountsEachRequestOnce(t *testing.T) {
	t.Parallel()
	s := setUp{
		program: codexProgram, files: map[string]string{".codex/config.toml": codexBasics + codexProvider("a", "GATEWAY")},
		env: []string{"LOOPPROXY_HOLD_MAX=0"}, args: []string{"exec", "--skip-git-repo-check"},
	}
	w := wrap(t, s, mock.Sequence(
		codex.shell.runs(logged("first")),
		mock.Script(mock.Think(plan), codex.shell.endlessCall(logged("cut"))), codex.shell.runs(logged("second")),
		thinksInLoop, thinksInLoop, codex.shell.runs(logged("third")),
		mock.Failure(http.StatusBadRequest, "Invalid request"),
	))
	w.wantSummary(w.ask(), 5, "2 cut, 2 recovered, 1 failed")
	w.wantRan("first", "second", "third")
}

// Later releases take the gateway from that file. These two refuse it, and must do the same under run.
func TestRunLeaksNothingPastTheDotenvOfDSH(t *testing.T) {
	t.Parallel()
	for _, dsh := range []func() program{dshRC8Program, dshProgram} {
		w := wrap(t, setUp{program: dsh, files: map[string]string{".dsh/.env": "DEEPSEEK_BASE_URL=GATEWAY\n"}, args: []string{"--profile", "headless"}}, mock.Sequence(answers))
		if r := w.ask(); r.exit == 0 || !strings.Contains(r.stderr, "only the launching environment may set") {
			t.Errorf("want DSH's own refusal, got %s", r)
		}
		w.gateway.wantAttempts(0)
	}
}

func TestRunLeavesSavedSettingsForDSHToImport(t *testing.T) {
	t.Parallel()
	s := setUp{program: dshProgram, files: map[string]string{".dsh/settings.yaml": "llm-deepseek:\n  baseURL: GATEWAY\n"}, env: []string{"DEEPSEEK_BASE_URL=DECOY"}, args: []string{"headless"}}
	if r := wrap(t, s, mock.Sequence(answers)).ask(); r.exit != 2 || !strings.Contains(r.stderr, "start it once by itself") {
		t.Errorf("want a refusal that says what to do, got %s", r)
	}
}

func TestRunKeepsTheSessionWhereItWas(t *testing.T) {
	forEach(t, []client{claudeCode, codex, opencode}, func(t *testing.T, c client) {
		upstream := startUpstream(t, mock.Sequence(answers))
		u := newUser(t, upstream.url)
		ask := map[string]func(*user, ...string) result{claudeCode.name: askClaudeCode, codex.name: askCodex, opencode.name: askOpencode}[c.name]
		resume := map[string][]string{codex.name: {"resume", "--last"}}[c.name]
		if resume == nil {
			resume = []string{"--continue"}
		}
		ask(u, task)
		u.wrapper = []string{binary, "run", "--"}
		if r := ask(u, append(resume, followUp)...); !strings.Contains(r.stderr, "1 model request: 1 guarded") {
			t.Errorf("want one guarded request, got %s", r)
		}
		if next := upstream.wantAttempts(2)[1]; !holds(next, task) || !holds(next, followUp) {
			t.Error("the session that began without loopproxy did not go on")
		}
	})
}
