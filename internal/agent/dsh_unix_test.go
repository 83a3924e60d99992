//go:build unix

package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"loopproxy/internal/agent"
)

const savedSettings = "# Mine.\nllm-deepseek:\n  baseURL: " + right + "\n"

// pointSavedSettings starts a run of a DSH that reads settings.yaml, and returns that file and the run's copy.
func pointSavedSettings(t *testing.T) (o agent.Override, original, copied string) {
	a, l := setUp{"dsh web", texts{".dsh/settings.yaml": savedSettings, "dsh.sh": "echo dsh-settings-file"}, nil}.launch(t, plainly)
	l.Program = []string{"/bin/sh", filepath.Join(l.Home, "dsh.sh")}
	scratch := t.TempDir()
	o = must(must(a.Wiring(l)).Point(proxy, scratch))
	if pointed := must(a.Wiring(overridden(l, o))); pointed.Base.String() != proxy {
		t.Fatalf("it would use %s", pointed.Base)
	}
	return o, filepath.Join(l.Home, ".dsh/settings.yaml"), filepath.Join(scratch, "settings.yaml")
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func TestDSH_SettingsSavedDuringARunAreKept(t *testing.T) {
	for _, change := range []string{"", "theme: dark\n"} {
		o, original, copied := pointSavedSettings(t)
		write(t, copied, read(copied)+change)
		if err := o.Finish(); err != nil || read(original) != savedSettings+change {
			t.Errorf("got %q (error: %v)", read(original), err)
		}
	}
}

func TestDSH_SettingsChangedOnBothSidesAreBothKept(t *testing.T) {
	o, original, copied := pointSavedSettings(t)
	write(t, copied, read(copied)+"theme: dark\n")
	write(t, original, savedSettings+"language: zh\n")
	err := o.Finish()

	beside := must(filepath.Glob(original + ".saved-*"))
	if len(beside) != 1 || err == nil || !strings.Contains(err.Error(), beside[0]) {
		t.Fatalf("want an error that names one file, got %q and %v", beside, err)
	}
	if read(original) != savedSettings+"language: zh\n" || read(beside[0]) != savedSettings+"theme: dark\n" {
		t.Errorf("got %q and %q", read(original), read(beside[0]))
	}
}
