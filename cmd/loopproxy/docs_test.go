package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/provider"
)

func page(name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile("../../docs/"+name))), "\r\n", "\n")
}

// rows returns the table rows of one section of a page, by the name in their first cell.
func rows(name, section string) map[string][]string {
	_, text, _ := strings.Cut(page(name), "\n## "+section+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	table := map[string][]string{}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "| `") {
			cells := strings.Split(strings.ReplaceAll(line, "`", ""), "|")
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			table[cells[1]] = cells[2 : len(cells)-1]
		}
	}
	return table
}

func expectSameNames(t *testing.T, what string, documented, actual []string) {
	t.Helper()
	slices.Sort(documented)
	slices.Sort(actual)
	if !slices.Equal(documented, actual) {
		t.Errorf("%s:\ndocumented %v\nactual     %v", what, documented, actual)
	}
}

func TestDocs_EveryKeyWithItsDefault(t *testing.T) {
	documented, defaults, strict := rows("configuration.md", "Keys"), config.Default().Spelled(), config.Strict().Spelled()
	expectSameNames(t, "keys", slices.Collect(maps.Keys(documented)), slices.Collect(maps.Keys(defaults)))
	for key, cells := range documented {
		if cells[0] != defaults[key] {
			t.Errorf("%s: the default is %s, not %s", key, defaults[key], cells[0])
		}
		// The last value of a row is the strict one if the table has that column, and else the default.
		if value := cells[len(cells)-2]; key != "preset" && value != strict[key] {
			t.Errorf("%s: under the strict preset it is %s, not %s", key, strict[key], value)
		}
		if strings.HasSuffix(cells[len(cells)-1], "*Restart.*") != config.NeedsRestart(key) {
			t.Errorf("%s: wrongly marked as to restarts", key)
		}
	}
	expectIn(t, documented["provider"], provider.Names()...)
}

func TestDocs_EveryRuleAndRemedy(t *testing.T) {
	var rules, remedies []string
	for _, rule := range detect.Rules() {
		rules = append(rules, rule.String())
	}
	for _, remedy := range provider.Remedies {
		remedies = append(remedies, string(remedy))
	}
	expectSameNames(t, "rules", slices.Collect(maps.Keys(rows("detection.md", "Rules"))), rules)
	expectSameNames(t, "remedies", slices.Collect(maps.Keys(rows("recovery.md", "Remedies"))), remedies)
}

func TestDocs_EveryCommandAndOnlyRealFlags(t *testing.T) {
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		expectIn(t, page("configuration.md"), "`"+cmd.Name()+"`")
	}
	for _, use := range found(t, "(?m)(?:^|`)loopproxy((?: [a-z]+)?(?: --[a-z-]+(?: [^-\\s`]\\S*)?)+)") {
		words := strings.Fields(use)
		cmd, _, err := root.Find(words)
		if err != nil {
			t.Fatalf("loopproxy%s: %v", use, err)
		}
		for _, word := range words {
			if name, isFlag := strings.CutPrefix(word, "--"); isFlag && name != "help" && cmd.Flags().Lookup(name) == nil {
				t.Errorf("loopproxy%s: there is no flag %s", use, word)
			}
		}
	}
}

func TestDocs_ExamplesLoadAndNameRealKeys(t *testing.T) {
	for _, example := range found(t, "(?s)```yaml\n(.*?)```") {
		if _, err := config.Load(config.Sources{File: tempFile(t, "example.yaml", example)}); err != nil {
			t.Error(err)
		}
	}
	keys, sections := config.Default().Spelled(), map[string]bool{}
	for key := range keys {
		section, _, _ := strings.Cut(key, ".")
		sections[section] = true
	}
	for _, mention := range found(t, "`([a-z_]+\\.[a-z_]+)[`:]") {
		section, _, _ := strings.Cut(mention, ".")
		if _, isKey := keys[mention]; sections[section] && !isKey {
			t.Errorf("the manual names %s, which is no key", mention)
		}
	}
}

// found returns a pattern's group wherever it matches in the manual.
func found(t *testing.T, pattern string) (groups []string) {
	t.Helper()
	for _, path := range append(must(filepath.Glob("../../docs/*.md")), "../README.md", "../README.zh.md") {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page(strings.TrimPrefix(path, "../../docs/")), -1) {
			groups = append(groups, match[1])
		}
	}
	if len(groups) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return groups
}
