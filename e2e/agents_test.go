//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"loopproxy/internal/agent"
)

// A program is an agent with a key and no URL, and with all that would call home switched off.
type program struct {
	path string
	env  []string
}

func (p program) run(u *user, env []string, args ...string) result {
	u.t.Helper()
	return u.run(slices.Concat(p.env, env), append([]string{p.path}, args...)...)
}

func dshRC8Program() program {
	return program{installedPath(".bin/dsh"), []string{"DEEPSEEK_API_KEY=" + key, "DSH_TELEMETRY_DISABLED=1"}}
}

func dshProgram() program {
	return program{
		filepath.Join(scripts, "pypi/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-"+platform()),
		append(dshRC8Program().env,
			// Its sandbox needs bubblewrap or Landlock, and the only commands are those of our scripts.
			"DSH_PERMISSION_MODE=danger-full-access",
			"PKG_NATIVE_CACHE_PATH="+scripts), // or it unpacks 80 MB into each home
	}
}

func claudeProgram() program {
	return program{installedPath("@anthropic-ai/claude-code-" + platform() + "/claude"), []string{
		"ANTHROPIC_AUTH_TOKEN=" + key, "ANTHROPIC_MODEL=" + model,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
	}}
}

func codexProgram() program {
	return program{installedPath(".bin/codex"), []string{"DEEPSEEK_API_KEY=" + key}}
}

func opencodeProgram() program {
	return program{installedPath("opencode-" + platform() + "/bin/opencode"), []string{
		"DEEPSEEK_API_KEY=" + key,
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"npm_config_offline=true", // at each start it tries to install its plugin kit
	}}
}

func talkToDSHRC8(u *user, prompts ...string) result {
	return talkHeadless(u, dshRC8Program(), u.baseURL, prompts)
}

func talkToDSH(u *user, prompts ...string) result {
	return talkHeadless(u, dshProgram(), u.baseURL+"/anthropic", prompts)
}

// talkHeadless takes one prompt or two.
func talkHeadless(u *user, dsh program, baseURL string, prompts []string) result {
	// By default DSH keeps the last 160,000 tokens, and would find nothing to compact.
	patch := "- id: compaction-basic\n  config: {retainTokens: 1}\n"
	if len(prompts) > 1 {
		patch += fmt.Sprintf("- insert: [{id: followup, name: %q, config: {text: %q}}]\n",
			filepath.Join(scripts, "dsh-followup.mjs"), prompts[1])
	}
	return dsh.run(u, []string{"DEEPSEEK_BASE_URL=" + baseURL}, "--profile", "headless", "--patch", u.write("patch.yml", patch), prompts[0])
}

func askClaudeCode(u *user, args ...string) result {
	return claudeProgram().run(u, []string{"ANTHROPIC_BASE_URL=" + u.baseURL + "/anthropic"},
		append([]string{"--allowedTools", "Bash,Write", "--print"}, args...)...)
}

const codexBasics = `model = "` + model + `"
model_context_window = 1000000
sandbox_mode = "workspace-write"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
otel.metrics_exporter = "none"
features.apps = false
features.plugins = false
`

func codexProvider(id, baseURL string) string {
	return fmt.Sprintf(`model_provider = %q

[model_providers.%[1]q]
name = "DeepSeek"
base_url = %q
env_key = "DEEPSEEK_API_KEY"
wire_api = "responses"
`, id, baseURL)
}

func askCodex(u *user, args ...string) result {
	u.write(".codex/config.toml", codexBasics+codexProvider("loopproxy", u.baseURL))
	return codexProgram().run(u, nil, append([]string{"exec", "--skip-git-repo-check"}, args...)...)
}

func opencodeConfig(baseURL string) string {
	return fmt.Sprintf(`{
  "$schema": "https://opencode.ai/config.json",
  "model": "mine/%[1]s",
  "provider": {"mine": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": %[2]q, "apiKey": "{env:DEEPSEEK_API_KEY}"},
    "models": {%[1]q: {"interleaved": {"field": "reasoning_content"}, "limit": {"context": 1000000, "output": 32000}}}
  }}
}`, model, baseURL)
}

func askOpencode(u *user, args ...string) result {
	u.write(".config/opencode/opencode.json", opencodeConfig(u.baseURL))
	return opencodeProgram().run(u, nil, append([]string{"run", "--pure"}, args...)...)
}

// wantKnownAs checks the table of agents against every request that a client has sent.
func (u *upstream) wantKnownAs(c client) {
	u.t.Helper()
	want, _, _ := strings.Cut(c.name, "-")
	if !slices.ContainsFunc(agents, func(a client) bool { return a.name == c.name }) {
		want = ""
	}
	for _, r := range u.server.Requests() {
		if r.Dialect == "" {
			continue
		}
		if got := agent.Identify(r.Header).Name; got != want || (agent.Conversation(r.Header) == "") != (want == "") {
			u.t.Errorf("request %d is taken for one of %q, in the conversation %q", r.N, got, agent.Conversation(r.Header))
		}
		system := gjson.GetBytes(r.Body, `[system,system.#.text,messages.#(role=="system").content]|@flatten`)
		var texts []string
		for _, text := range system.Array() {
			texts = append(texts, text.Str)
		}
		if got := agent.IsChore(r.Header, []byte(strings.Join(texts, "\n")), nil); got != asksForTitle(r) {
			u.t.Errorf("request %d: IsChore is %t", r.N, got)
		}
	}
}
