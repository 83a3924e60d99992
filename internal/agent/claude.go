package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

var claude = Agent{
	Name: "claude",
	// With --print it does, but at a terminal it shows the error and waits.
	NeverAsksAgain: true,
	signs:          []sign{{"User-Agent", "claude-cli"}},
	sessionHeader:  "X-Claude-Code-Session-Id",
	chores: []chore{
		{sign: sign{"X-Claude-Code-Compaction", ""}, prompt: "CRITICAL: Respond with TEXT ONLY. Do NOT call any tools."},
		{system: "You are naming a coding session"},
		{system: "Generate a short kebab-case name"},
	},
	aliases: []string{"claude-code"},
	folder:  claudeFolder,
	wiring:  claudeWiring,
}

const claudeVariable = "ANTHROPIC_BASE_URL"

// claudeClouds each switch to another protocol and another URL.
var claudeClouds = []string{
	"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE",
	"CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
}

func claudeFolder(l Launch) string { return l.folderOr("CLAUDE_CONFIG_DIR", ".claude") }

// claudeSettings are Claude Code's sources, the strongest first.
type claudeSettings struct {
	launch                               Launch
	managed, flag, project, user, global layers
}

func claudeWiring(l Launch) (Wiring, error) {
	s, err := readClaudeSettings(l)
	if err != nil {
		return Wiring{}, err
	}
	if err := s.obstacle(); err != nil {
		return Wiring{}, err
	}
	w := variableWiring(l, claudeVariable, "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
	w.HTTPProxy = s.httpProxy()
	base, source := s.variable(claudeVariable)
	if _, file := s.all().text("env", claudeVariable); file != "" {
		w.Mend, w.Point = mendSetting("env."+claudeVariable, file), s.point
	}
	if base == "" {
		return w.to("https://api.anthropic.com", byDefault)
	}
	return w.to(base, source)
}

func readClaudeSettings(l Launch) (s claudeSettings, err error) {
	read := func(paths ...string) (found layers) {
		if err == nil {
			found, err = readLayers(json.Unmarshal, paths...)
		}
		return found
	}
	s = claudeSettings{launch: l, managed: read(claudeManagedFiles(l)...)}
	if claudeReads(l, "local") {
		dirs := []string{l.Dir}
		if common := l.gitPath("--git-common-dir"); filepath.Base(common) == ".git" {
			dirs = []string{filepath.Dir(common), l.Dir} // the main checkout's file wins, even in a worktree
		}
		s.project = read(within(dirs, ".claude/settings.local.json")...)
	}
	userFile := filepath.Join(claudeFolder(l), "settings.json")
	if file := l.abs(".claude/settings.json"); claudeReads(l, "project") && file != userFile {
		s.project = append(s.project, read(file)...)
	}
	if claudeReads(l, "user") {
		s.user = read(userFile)
	}
	s.global = read(filepath.Join(l.folderOr("CLAUDE_CONFIG_DIR", ""), ".claude.json"))
	if err == nil {
		s.flag, err = claudeFlagSettings(l)
	}
	return s, err
}

func claudeReads(l Launch, source string) bool {
	chosen := lastOption(l.Args, "--setting-sources")
	return !hasSwitch(l.Args, "--restricted") && (!chosen.given() || strings.Contains(chosen.value, source))
}

func claudeManagedFiles(l Launch) []string {
	dir := l.Root + cmp.Or(map[string]string{
		"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`,
	}[runtime.GOOS], "/etc/claude-code")
	dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json")) // the pattern is ours
	return append(dropIns, filepath.Join(dir, "managed-settings.json"))
}

// claudeFlagSettings reads the last --settings, the only one that counts. The result has exactly one layer.
func claudeFlagSettings(l Launch) (layers, error) {
	value := strings.TrimSpace(lastOption(l.Args, "--settings").value)
	if value == "" || strings.HasPrefix(value, "{") {
		inline, err := decodeLayer(json.Unmarshal, "its --settings flag", []byte(value))
		return layers{inline}, err
	}
	if !exists(l.abs(value)) {
		return nil, errors.New("its --settings flag names neither a file that exists nor a JSON object")
	}
	return readLayers(json.Unmarshal, l.abs(value))
}

func (s claudeSettings) all() layers {
	return slices.Concat(s.managed, s.flag, s.project, s.user, s.global)
}

// variable returns one as Claude Code sees it: any file beats the environment.
func (s claudeSettings) variable(name string) (value, source string) {
	if value, source = s.all().text("env", name); source != "" {
		return value, source
	}
	return strings.TrimSpace(s.launch.Getenv(name)), "variable " + name
}

// httpProxy leaves out a project that is not trusted, whose file could otherwise choose our route.
func (s claudeSettings) httpProxy() []Variable {
	if !s.trustsProject() {
		s.project = nil
	}
	return httpProxyVariables(func(name string) Variable {
		value, source := s.all().text("env", name)
		return Variable{name, value, source, true}
	})
}

func (s claudeSettings) obstacle() error {
	for _, name := range claudeClouds {
		if value, source := s.variable(name); slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value)) {
			return fmt.Errorf("%s (from %s) has it use a cloud's own protocol, which loopproxy does not guard", name, source)
		}
	}
	if _, source := s.managed.text("env", claudeVariable); source != "" {
		return managedError(source)
	}
	// A project's file comes with a clone, and Claude Code heeds it only once the user has agreed.
	_, source := s.variable(claudeVariable)
	if _, file := s.project.text("env", claudeVariable); file == source && !s.trustsProject() {
		return fmt.Errorf("its URL is set by %s, in a folder that it does not trust yet; start it there once by itself", file)
	}
	return nil
}

func (s claudeSettings) trustsProject() bool {
	l := s.launch
	dirs := append(l.upTo(""), filepath.Dir(l.gitPath("--git-common-dir")))
	return hasSwitch(l.Args, "-p", "--print") || slices.ContainsFunc(dirs, func(dir string) bool {
		accepted, _ := s.global.text("projects", filepath.ToSlash(dir), "hasTrustDialogAccepted")
		return accepted == "true"
	})
}

// point passes the user's own --settings again with the URL added, in a file because they may hold a key.
func (s claudeSettings) point(base, scratch string) (Override, error) {
	text, err := json.Marshal(with(s.flag[0].values, base, "env", claudeVariable))
	if err != nil {
		return Override{}, err
	}
	path, err := writeScratch(scratch, "settings.json", text)
	theirs := lastOption(s.launch.Args, "--settings")
	return Override{Args: spliced(s.launch.Args, theirs.start, theirs.end, "--settings", path)}, err
}
