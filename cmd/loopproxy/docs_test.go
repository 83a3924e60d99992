package main

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"loopproxy/internal/config"
	"loopproxy/internal/detect"
	"loopproxy/internal/provider"
)

func page(name string) string {
	return strings.ReplaceAll(string(must(os.ReadFile("../../docs/"+name))), "\r\n", "\n")
}

// rows returns the table rows of one section of the reference, by the name in their first cell.
func rows(section string) map[string][]string {
	_, text, _ := strings.Cut(page("configuration.md"), "\n## "+section+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	found := map[string][]string{}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "| `") {
			cells := strings.Split(strings.ReplaceAll(line, "`", ""), "|")
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
			found[cells[1]] = cells[2 : len(cells)-1]
		}
	}
	return found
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
	documented, defaults, strict := rows("Keys"), config.Default().Spelled(), config.Strict().Spelled()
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
	for _, rule := range detect.Rules() {
		expectIn(t, documented["disabled_rules.reasoning"], rule.String())
	}
	expectIn(t, documented["provider"], provider.Names()...)
	for _, remedy := range provider.Remedies {
		expectIn(t, documented["recovery.ladder"], string(remedy))
	}
}

func TestDocs_EveryCommandWithItsFlags(t *testing.T) {
	root, documented := newRootCommand(), rows("Commands")
	root.InitDefaultCompletionCmd()
	var names []string
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
		var flags []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, "--"+f.Name) })
		if cells, ok := documented[cmd.Name()]; ok {
			expectSameNames(t, "flags of "+cmd.Name(), strings.Fields(cells[1]), flags)
		}
	}
	expectSameNames(t, "commands", slices.Collect(maps.Keys(documented)), names)
}

func TestDocs_ExamplesLoadAndNameRealKeys(t *testing.T) {
	text, keys := page("configuration.md")+page("plugins.md")+page("scan.md"), config.Default().Spelled()
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1)
	mentions := regexp.MustCompile("`([a-z_]+\\.[a-z_]+)`").FindAllStringSubmatch(page("plugins.md"), -1)
	if len(examples) == 0 || len(mentions) == 0 {
		t.Fatal("nothing to check")
	}
	for _, example := range examples {
		if _, err := config.Load(config.Sources{File: tempFile(t, "example.yaml", example[1])}); err != nil {
			t.Error(err)
		}
	}
	for _, mention := range mentions {
		if _, ok := keys[mention[1]]; !ok {
			t.Errorf("plugins.md names %s, which is no key", mention[1])
		}
	}
}
