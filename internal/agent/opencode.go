package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cast"
)

var opencode = Agent{
	Name:          "opencode",
	signs:         []sign{{"User-Agent", "opencode"}},
	sessionHeader: "X-Session-Id",
	chores: []chore{
		{prompt: "Here is the conversation so far:\n\n<conversation>"},
		{system: "You are a title generator."},
	},
	aliases: []string{"opencode-ai"},
	folder:  opencodeFolder,
	wiring:  opencodeWiring,
}

// opencodeWiring moves the provider of the model that opencode starts with. The others stay as they are.
func opencodeWiring(l Launch) (Wiring, error) {
	s, err := readOpencodeSettings(l)
	if err != nil {
		return Wiring{}, err
	}
	id, err := s.provider()
	if err != nil {
		return Wiring{}, err
	}
	path := []string{"provider", id, "options", "baseURL"}
	if _, source := s.managed.text(path...); source != "" {
		return Wiring{}, managedError(source)
	}
	base, source := s.text(path...)
	file := source
	if base == "" {
		if base, source, err = s.impliedURL(id); err != nil {
			return Wiring{}, err
		}
		file = cmp.Or(file, filepath.Join(opencodeFolder(l), "opencode.json"))
	}
	return Wiring{
		Keys: append(s.variables, strings.ToUpper(strings.ReplaceAll(id, "-", "_"))+"_API_KEY"),
		Mend: mendSetting(strings.Join(path, "."), file),
		Point: func(base, _ string) (Override, error) {
			text, err := json.Marshal(with(s.content.values, base, path...))
			return Override{Args: l.Args, Environ: []string{opencodeContent + "=" + string(text)}}, err
		},
	}.to(base, source)
}

// provider follows opencode's own choice: the flag, the agent's model, the config's, the last one used.
func (s *opencodeSettings) provider() (string, error) {
	defaultAgent, _ := s.text("default_agent")
	agentModel, _ := s.text("agent", cmp.Or(lastOption(s.launch.Args, "--agent").value, defaultAgent, "build"), "model")
	configModel, _ := s.text("model")
	if model := cmp.Or(lastOption(s.launch.Args, "-m", "--model").value, agentModel, configModel); model != "" {
		id, _, _ := strings.Cut(model, "/")
		return id, nil
	}
	if recent, _ := s.state.at("recent").([]any); len(recent) > 0 {
		return cast.ToStringMapString(recent[0])["providerID"], nil
	}
	declared := map[string]any{}
	for _, l := range s.all() {
		maps.Copy(declared, l.table("provider"))
	}
	switch ids := slices.Collect(maps.Keys(declared)); {
	case len(ids) == 1:
		return ids[0], nil
	case len(ids) == 0 && (s.launch.Getenv(deepSeekKey) != "" || s.logins.at("deepseek") != nil):
		return "deepseek", nil
	}
	return "", errors.New("no model is chosen, so there is no telling which provider to guard; pass it --model PROVIDER/MODEL, or set model in opencode.json")
}

// impliedURL is that of a provider with no baseURL, where it is certain. opencode's catalogue has the rest.
func (s *opencodeSettings) impliedURL(id string) (base, source string, err error) {
	if !s.hidesURL(id) {
		if base, source = s.text("provider", id, "api"); base != "" {
			return base, source, nil
		}
		if id == "deepseek" {
			return deepSeekAPI, byDefault, nil
		}
	}
	return "", "", fmt.Errorf("the URL of its provider %q is not in its config; set provider.%s.options.baseURL in opencode.json", id, id)
}

// hidesURL reports whether an organisation's remote config, or a single model, may name a URL.
func (s *opencodeSettings) hidesURL(id string) bool {
	for login := range s.logins.values {
		if s.logins.at(login, "type") == "wellknown" {
			return true
		}
	}
	for _, l := range s.all() {
		for model := range l.table("provider", id, "models") {
			if l.at("provider", id, "models", model, "provider", "api") != nil {
				return true
			}
		}
	}
	return false
}
