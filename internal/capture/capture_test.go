package capture

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"loopproxy/internal/receipt"
)

var from = origin{RequestID: "r1", Attempt: 2, Model: "../model", Dialect: "chat"}

func cutOf(reasoning string) receipt.Trip {
	return receipt.Trip{Fuse: receipt.FuseLoop, Rule: "counter-loop", Texts: [3]string{reasoning}}
}

func mustSave(t *testing.T, dir string, maxBytes int64, cut receipt.Trip) string {
	t.Helper()
	path, err := new(store).save(dir, maxBytes, from, cut)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func filesIn(t *testing.T, dir string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestSave_WritesARecordForEachChannel(t *testing.T) {
	cut := cutOf("好<1>\n好<2>")
	cut.Texts[1] = "Hello"
	content, err := os.ReadFile(mustSave(t, t.TempDir(), 1<<20, cut))
	lines := strings.Split(string(content), "\n")
	if err != nil || len(lines) != 3 ||
		!strings.HasSuffix(lines[0], `"channel":"reasoning","fuse":"degenerate-loop","rule":"counter-loop","onset":0,"text":"好<1>\n好<2>"}`) ||
		!strings.HasSuffix(lines[1], `"request_id":"r1","attempt":2,"model":"../model","dialect":"chat","channel":"text","text":"Hello"}`) {
		t.Errorf("got %s (%v)", content, err)
	}
}

func TestSave_IsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "new", "cuts")
	for _, path := range []string{mustSave(t, dir, 1<<20, cutOf("a")), dir} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others (%v)", path, err)
		}
	}
}

func TestSave_DeletesOnlyItsOwnOldestFiles(t *testing.T) {
	dir, cut := t.TempDir(), cutOf(strings.Repeat("x", 1000))
	notes := filepath.Join(dir, "cut-notes.jsonl")
	if err := os.WriteFile(notes, make([]byte, 10_000), 0o600); err != nil {
		t.Fatal(err)
	}
	var saved []string
	for range 5 {
		saved = append(saved, mustSave(t, dir, 3000, cut))
	}
	want := []string{saved[3], saved[4], notes}
	if got := filesIn(t, dir); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := new(store).save(dir, 1000, from, cut); err == nil || !slices.Equal(filesIn(t, dir), want) {
		t.Errorf("an attempt over the limit must be refused and delete nothing: %v, %v", err, filesIn(t, dir))
	}
}

func TestSave_BoundsTheNumberOfFilesUnderConcurrentCuts(t *testing.T) {
	dir := t.TempDir()
	for range maxFiles {
		file, err := create(dir, "cut-20000101T000000.000000000Z-*.jsonl")
		if err != nil {
			t.Fatal(err)
		}
		file.Close()
	}
	var shared store
	var saves sync.WaitGroup
	for range 8 {
		saves.Go(func() {
			if _, err := shared.save(dir, 1<<20, from, cutOf("a")); err != nil {
				t.Error(err)
			}
		})
	}
	saves.Wait()
	if got := len(filesIn(t, dir)); got != maxFiles {
		t.Errorf("%d files, want %d", got, maxFiles)
	}
}

func TestPrepare(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cuts")
	if err := Prepare(dir); err != nil || len(filesIn(t, dir)) > 0 {
		t.Errorf("want an empty folder: %v, %v", err, filesIn(t, dir))
	}
	if Prepare(mustSave(t, dir, 1<<20, cutOf("a"))) == nil {
		t.Error("a file was accepted as the folder")
	}
}
