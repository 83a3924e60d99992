package agent

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

var codex = Agent{
	Name:             "codex",
	ReadsLastMessage: true,
	signs:            []sign{{"Originator", "codex"}},
	sessionHeader:    "Session-Id",
	chores: []chore{{
		sign:   sign{"X-Codex-Turn-Metadata", `"request_kind":"compaction"`},
		prompt: "You are performing a CONTEXT CHECKPOINT COMPACTION.",
	}},
	aliases: []string{"codex-x86_64-*", "codex-aarch64-*"},
	folder:  codexFolder,
	wiring:  codexWiring,
}

func codexFolder(l Launch) string { return l.folderOr("CODEX_HOME", ".codex") }

func codexWiring(l Launch) (Wiring, error) {
	if hasSwitch(l.Args, "--oss") {
		return Wiring{}, errors.New("--oss chooses a server whose URL cannot be overridden; declare it under model_providers in config.toml")
	}
	managed, err := readLayers(decodeTOML, l.Root+"/etc/codex/managed_config.toml")
	if err != nil {
		return Wiring{}, err
	}
	files, err := readLayers(decodeTOML, codexFiles(l)...)
	if err != nil {
		return Wiring{}, err
	}
	all := slices.Concat(managed, codexFlags(l), files)
	id, _ := all.text("model_provider")
	id = cmp.Or(id, "openai")
	path := []string{"model_providers", id, "base_url"}
	if id == "openai" {
		path = []string{"openai_base_url"}
	}
	if _, source := managed.text(path...); source != "" {
		return Wiring{}, managedError(source)
	}
	base, source := all.text(path...)
	switch {
	case base == "" && id == "openai":
		return Wiring{}, errors.New("it talks to OpenAI, over a WebSocket that loopproxy does not guard; name another model_provider in config.toml")
	case base == "":
		return Wiring{}, fmt.Errorf("its provider %q has no base_url under model_providers in config.toml", id)
	}
	key, _ := all.text("model_providers", id, "env_key")
	return Wiring{
		Keys:      []string{cmp.Or(key, "OPENAI_API_KEY"), "CODEX_API_KEY"},
		HTTPProxy: httpProxyInDotenv(filepath.Join(codexFolder(l), ".env"), true),
		Mend:      mendSetting(strings.Join(path, "."), source),
		Point: func(base, _ string) (Override, error) {
			after := lastOption(l.Args, "-c", "--config").end
			return Override{Args: spliced(l.Args, after, after, "-c", codexAssignment(path, base))}, nil
		},
	}.to(base, source)
}

// codexFiles leaves out the project's file, in which Codex ignores all that concerns providers.
func codexFiles(l Launch) []string {
	var names []string
	if profile := lastOption(l.Args, "-p", "--profile"); profile.given() {
		names = append(names, profile.value+".config.toml")
	}
	if !hasSwitch(l.Args, "--ignore-user-config") {
		names = append(names, "config.toml")
	}
	return append(within([]string{codexFolder(l)}, names...), filepath.FromSlash(l.Root+"/etc/codex/config.toml"))
}

// codexFlags reads each -c KEY=VALUE, whose value is TOML or else plain text.
func codexFlags(l Launch) layers {
	var flags layers
	for _, flag := range slices.Backward(options(l.Args, "-c", "--config")) {
		key, text, _ := strings.Cut(flag.value, "=")
		var parsed struct{ Value any }
		if toml.Unmarshal([]byte("Value="+text), &parsed) != nil {
			parsed.Value = strings.Trim(strings.TrimSpace(text), `"'`)
		}
		flags = append(flags, layer{"its -c flag", with(nil, parsed.Value, strings.Split(strings.TrimSpace(key), ".")...)})
	}
	return flags
}

func codexAssignment(path []string, base string) string {
	if len(path) > 1 && strings.Contains(path[1], ".") { // Codex splits a key at every dot, quoted or not
		return fmt.Sprintf("%s={%q={%s=%q}}", path[0], path[1], path[2], base)
	}
	return fmt.Sprintf("%s=%q", strings.Join(path, "."), base)
}

func decodeTOML(text []byte, into any) error {
	err := toml.Unmarshal(text, into)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return fmt.Errorf("line %d is not valid TOML", line)
	}
	return err
}
