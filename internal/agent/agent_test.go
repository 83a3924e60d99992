package agent_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/agent"
)

func TestIdentify(t *testing.T) {
	for _, c := range []struct {
		header             http.Header
		name, conversation string
	}{
		{http.Header{"User-Agent": {"DeepSeek-Harness/0.2.1"}, "X-Deepseek-Harness-Session-Id": {"a"}}, "dsh", "a"},
		{http.Header{"User-Agent": {"claude-cli/2.1.359 (external, cli)"}, "X-Claude-Code-Session-Id": {"b"}}, "claude", "b"},
		{http.Header{"Originator": {"codex_exec"}, "Session-Id": {"c"}}, "codex", "c"},
		{http.Header{"User-Agent": {"opencode/1.19.6"}, "X-Session-Id": {"d"}}, "opencode", "d"},
		{http.Header{"User-Agent": {"OpenAI/JS 7.83.0"}}, "", ""},
	} {
		if name, id := agent.Identify(c.header).Name, agent.Conversation(c.header); name != c.name || id != c.conversation {
			t.Errorf("%v is taken for %q in the conversation %q", c.header, name, id)
		}
	}
}

func TestIsChore(t *testing.T) {
	for _, c := range []struct {
		header       http.Header
		system, user string
		want         bool
	}{
		{header: http.Header{"X-Deepseek-Harness-Compact": {"1"}}, want: true},
		{header: http.Header{"X-Codex-Turn-Metadata": {`{"request_kind":"compaction"}`}}, want: true},
		{header: http.Header{"X-Codex-Turn-Metadata": {`{"request_kind":"turn"}`}}},
		{system: "\n You are a title generator. Be brief.", want: true},
		{system: "x-anthropic-billing-header: cc\nYou are naming a coding session so that", want: true},
		{user: "A reminder.\nCRITICAL: Respond with TEXT ONLY. Do NOT call any tools.", want: true},
		{user: `What does "You are now acting as a compaction engine" mean?`},
		{user: "You are a title generator."},
		{},
	} {
		if got := agent.IsChore(c.header, []byte(c.system), []byte(c.user)); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestRecognise(t *testing.T) {
	for command, want := range map[string]string{
		"dsh web":                 "dsh",
		"/opt/bin/Claude.EXE web": "claude",
		"npx -y @anthropic-ai/claude-code@latest web":  "claude",
		"pnpm dlx @openai/codex web":                   "codex",
		"bunx opencode-ai web":                         "opencode",
		"uvx --from deepseek-harness-sdk dsh web":      "dsh",
		"deepseek-harness-sdk-runtime-linux-arm64 web": "dsh",
		"node agent.mjs web":                           "",
		"claudette web":                                "",
	} {
		a, l := agent.Recognise(strings.Fields(command), agent.Launch{})
		if a.Name != want || !slices.Equal(l.Args, []string{"web"}) {
			t.Errorf("%s is taken for %q with the arguments %q", command, a.Name, l.Args)
		}
	}
	if a, l := agent.Recognise([]string{"npx", "--package"}, agent.Launch{}); a.Name != "" || len(l.Program) != 2 {
		t.Errorf("a launcher with no operand is taken for %q, %q", a.Name, l.Program)
	}
}
