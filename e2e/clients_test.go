//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	key   = "sk-made-up"
	model = "deepseek-flash"
)

// client is a real program that talks to DeepSeek.
type client struct {
	name  string
	shell shellTool
	// whole is true of a client that does not stream.
	whole bool
	// talk types the prompts into one conversation, a turn each, and returns how the last ended.
	talk func(u *user, prompts ...string) result
}

var (
	dsh        = client{name: "dsh", shell: shellTool{"bash", describedCommand}, talk: talkToDSH}
	claudeCode = client{name: "claude-code", shell: shellTool{"Bash", describedCommand}, talk: turnByTurn(askClaudeCode, "--continue")}
	codex      = client{name: "codex", shell: shellTool{"exec_command", `{"cmd":"`}, talk: turnByTurn(askCodex, "resume", "--last")}
	opencode   = client{name: "opencode", shell: shellTool{"bash", describedCommand}, talk: turnByTurn(askOpencode, "--continue")}

	agents = []client{dsh, claudeCode, codex, opencode}
	sdks   = []client{
		sdk("openai", "chat", "streamed"), sdk("openai", "chat", "whole"),
		sdk("openai", "responses", "streamed"), sdk("openai", "responses", "whole"),
		sdk("anthropic", "messages", "streamed"), sdk("anthropic", "messages", "whole"),
	}
)

// forEach runs test as a parallel subtest for each client.
func forEach(t *testing.T, clients []client, test func(*testing.T, client)) {
	t.Parallel()
	for _, c := range clients {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// turnByTurn starts a client once for each prompt, resuming its session after the first.
func turnByTurn(ask func(*user, ...string) result, resume ...string) func(*user, ...string) result {
	return func(u *user, prompts ...string) result {
		last := ask(u, prompts[0])
		for _, prompt := range prompts[1:] {
			last = ask(u, append(slices.Clone(resume), prompt)...)
		}
		return last
	}
}

// talkToDSH takes one prompt or two.
func talkToDSH(u *user, prompts ...string) result {
	// By default DSH keeps the last 160,000 tokens, and would find nothing to compact.
	patch := "- id: compaction-basic\n  config: {retainTokens: 1}\n"
	if len(prompts) > 1 {
		patch += fmt.Sprintf("- insert: [{id: followup, name: %q, config: {text: %q}}]\n",
			filepath.Join(scripts, "dsh-followup.mjs"), prompts[1])
	}
	env := []string{"DEEPSEEK_BASE_URL=" + u.baseURL, "DEEPSEEK_API_KEY=" + key, "DSH_TELEMETRY_DISABLED=1"}
	return u.run(env, installedPath(".bin/dsh"), "--profile", "headless", "--patch", u.write("patch.yml", patch), prompts[0])
}

func askClaudeCode(u *user, args ...string) result {
	env := []string{
		"ANTHROPIC_BASE_URL=" + u.baseURL + "/anthropic", "ANTHROPIC_AUTH_TOKEN=" + key, "ANTHROPIC_MODEL=" + model,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
	}
	program := installedPath("@anthropic-ai/claude-code-" + platform() + "/claude")
	return u.run(env, append([]string{program, "--allowedTools", "Bash", "--print"}, args...)...)
}

const codexConfig = `model = %q
model_provider = "loopproxy"
model_context_window = 1000000
sandbox_mode = "workspace-write"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
otel.metrics_exporter = "none"
features.apps = false
features.plugins = false

[model_providers.loopproxy]
name = "DeepSeek"
base_url = %q
env_key = "DEEPSEEK_API_KEY"
wire_api = "responses"
`

func askCodex(u *user, args ...string) result {
	u.write(".codex/config.toml", fmt.Sprintf(codexConfig, model, u.baseURL))
	return u.run([]string{"DEEPSEEK_API_KEY=" + key},
		append([]string{installedPath(".bin/codex"), "exec", "--skip-git-repo-check"}, args...)...)
}

const opencodeConfig = `{
  "model": "loopproxy/%[1]s",
  "provider": {"loopproxy": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": %[2]q, "apiKey": "{env:DEEPSEEK_API_KEY}"},
    "models": {%[1]q: {"interleaved": {"field": "reasoning_content"}, "limit": {"context": 1000000, "output": 32000}}}
  }}
}`

func askOpencode(u *user, args ...string) result {
	u.write(".config/opencode/opencode.json", fmt.Sprintf(opencodeConfig, model, u.baseURL))
	env := []string{
		"DEEPSEEK_API_KEY=" + key,
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"npm_config_offline=true", // at each start it tries to install its plugin kit
	}
	program := installedPath("opencode-" + platform() + "/bin/opencode")
	return u.run(env, append([]string{program, "run", "--pure"}, args...)...)
}

func sdk(vendor, dialect, delivery string) client {
	return client{
		name:  vendor + "-" + dialect + "-" + delivery,
		shell: shellTool{"bash", `{"command":"`},
		whole: delivery == "whole",
		talk: func(u *user, prompts ...string) result {
			baseURL := u.baseURL
			if vendor == "anthropic" {
				baseURL += "/anthropic"
			}
			return u.run(nil, append([]string{"node", filepath.Join(scripts, "sdk-agent.mjs"), dialect, delivery, baseURL}, prompts...)...)
		},
	}
}

// platform is the suffix of the npm packages that hold native programs.
func platform() string {
	return runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}
