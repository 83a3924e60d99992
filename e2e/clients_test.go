//go:build e2e

package e2e

import (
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
	write writeTool
	// whole is true of a client that does not stream.
	whole bool
	// talk types the prompts into one conversation, a turn each, and returns how the last ended.
	talk func(u *user, prompts ...string) result
}

var (
	dshRC8 = client{name: "dsh-rc8", shell: shellTool{"bash", describedCommand}, write: dshWrite, talk: talkToDSHRC8}
	dsh    = client{name: "dsh", shell: shellTool{"bash", describedCommand}, write: dshWrite, talk: talkToDSH}

	dshWrite = writeTool{"write", `{"file_path":%q,"content":"`, `"}`}

	claudeCode = client{
		name: "claude-code", shell: shellTool{"Bash", describedCommand}, write: writeTool{"Write", dshWrite.opening, `"}`},
		talk: turnByTurn(askClaudeCode, "--continue"),
	}
	codex = client{
		name: "codex", shell: shellTool{"exec_command", `{"cmd":"`},
		write: writeTool{"exec_command", `{"cmd":"apply_patch <<'END'\n*** Begin Patch\n*** Add File: %s\n+`, `\n*** End Patch\nEND"}`},
		talk:  turnByTurn(askCodex, "resume", "--last"),
	}
	opencode = client{
		name: "opencode", shell: shellTool{"bash", describedCommand}, write: writeTool{"write", `{"filePath":%q,"content":"`, `"}`},
		talk: turnByTurn(askOpencode, "--continue"),
	}

	dshs   = []client{dshRC8, dsh}
	agents = []client{dshRC8, dsh, claudeCode, codex, opencode}
	sdks   = []client{
		sdk("openai", "chat", "streamed"), sdk("openai", "chat", "whole"),
		sdk("openai", "responses", "streamed"), sdk("openai", "responses", "whole"),
		sdk("anthropic", "messages", "streamed"), sdk("anthropic", "messages", "whole"),
	}
)

func (c client) isDSH() bool { return strings.HasPrefix(c.name, "dsh") }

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
