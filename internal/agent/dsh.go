package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var dsh = Agent{
	Name:          "dsh",
	signs:         []sign{{"User-Agent", "deepseek-harness"}},
	sessionHeader: "X-Deepseek-Harness-Session-Id",
	chores: []chore{
		{sign: sign{"X-Deepseek-Harness-Compact", "1"}, prompt: "You are now acting as a compaction engine"},
		{system: "Create a concise title for an AI coding-assistant session"},
	},
	aliases: []string{"deepseek-harness-sdk-runtime-*"},
	folder:  dshFolder,
	wiring:  dshWiring,
	starts:  dshStarts,
}

// dshVariable is the one !!js expression that we can work out.
var dshVariable = regexp.MustCompile(`^process\.env\.(\w+)$`)

func dshFolder(l Launch) string { return l.folderOr("DSH_HOME", ".dsh") }

func dshStarts(l Launch) [][]string {
	var starts [][]string
	profiles, _ := os.ReadDir(filepath.Join(dshFolder(l), "profiles")) // there are none before its first start
	for _, profile := range profiles {
		if exists(filepath.Join(dshFolder(l), "profiles", profile.Name(), dshPatchFile)) {
			starts = append(starts, []string{"--profile", profile.Name()})
		}
	}
	if starts == nil {
		return [][]string{{"web"}}
	}
	return starts
}

func dshWiring(l Launch) (Wiring, error) {
	s, err := readDSHSettings(l)
	if err != nil {
		return Wiring{}, err
	}
	path := []string{"llm-deepseek", "baseURL"}
	provider := s.find("agent-default-model", "provider").text()
	switch declared := []string{"llm-pi-ai", "providers", provider, "baseURL"}; {
	case provider == "deepseek-account":
		return Wiring{}, errors.New("it is signed in to an account, whose token it sends to DeepSeek alone; choose the provider that takes an API key")
	case s.find(declared...).node != nil:
		path = declared
	case s.find(declared[:3]...).node != nil:
		return Wiring{}, fmt.Errorf("its provider %q has no baseURL under llm-pi-ai; set one", provider)
	}
	url := s.find(path...)
	keys := []string{cmp.Or(s.find(append(slices.Clone(path[:len(path)-1]), "apiKeyEnv")...).text(), deepSeekKey), deepSeekKey}
	httpProxy := httpProxyInDotenv(filepath.Join(dshFolder(l), ".env"), false)
	if url.node == nil {
		w, err := dshVariableWiring(l)
		w.Keys, w.HTTPProxy = keys, httpProxy
		return w, err
	}
	base := url.text()
	if url.node.Tag == "!!js" {
		variable := dshVariable.FindStringSubmatch(base)
		if variable == nil {
			return Wiring{}, fmt.Errorf("its baseURL in %s is an expression; write the URL out", url.source)
		}
		base = cmp.Or(l.Getenv(variable[1]), l.Getenv(BaseURLVariable))
	}
	return Wiring{
		Keys:      keys,
		HTTPProxy: httpProxy,
		Mend:      mendSetting(strings.Join(path, "."), url.source),
		Point:     func(base, scratch string) (Override, error) { return s.point(path[0], url, base, scratch) },
	}.to(base, url.source)
}

// dshVariableWiring also reads the .env in DSH's folder, which late releases heed unless the variable is exported.
func dshVariableWiring(l Launch) (Wiring, error) {
	w, err := deepSeekWiring(l)
	if err != nil || w.Claim != Unset {
		return w, err
	}
	return w.withDotenv(filepath.Join(dshFolder(l), ".env"))
}
