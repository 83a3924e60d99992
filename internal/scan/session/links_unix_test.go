//go:build unix

package session

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestFiles_ReadsEachLinkedFolderOnce(t *testing.T) {
	home := t.TempDir()
	at := func(name string) string { return filepath.Join(home, name) }
	if err := errors.Join(
		os.MkdirAll(at("projects/own"), 0o700), os.Mkdir(at("synced"), 0o700),
		os.WriteFile(at("projects/own/a.jsonl"), []byte("{}"), 0o600), os.WriteFile(at("synced/b.jsonl"), []byte("{}"), 0o600),
		os.Symlink(at("synced"), at("projects/elsewhere")), os.Symlink("own", at("projects/former")), os.Symlink("..", at("projects/own/up")),
	); err != nil {
		t.Fatal(err)
	}
	got := ClaudeCode.Files(at("projects"), func(path string, err error) { t.Error(path, err) })
	if want := []string{at("projects/own/a.jsonl"), at("projects/elsewhere/b.jsonl")}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
