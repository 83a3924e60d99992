package scan

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"loopproxy/internal/scan/session"
)

var sessionLogName = regexp.MustCompile(`^session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$`)

// expand lists the files to scan for one argument: itself, or the known kinds of file below it.
func (s *scanner) expand(root string) []string {
	if info, err := os.Stat(root); root == Stdin || err != nil || !info.IsDir() {
		return []string{root} // a missing file is reported in its turn
	}
	var files []string
	seen := 0
	// Walking a file system enters root even if root is a link. The walk never fails, as the callback never does.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		s.file = filepath.Join(root, name)
		switch {
		case err != nil:
			s.fault(0, err)
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir():
			seen++
			if worthScanning(s.file) {
				files = append(files, s.file)
			}
		}
		return nil
	})
	files = dropMigrated(files)
	s.totals.Skipped += seen - len(files)
	if len(files) == 0 {
		s.file = root
		s.fault(0, errors.New("no .jsonl, .ndjson, .sse, .txt or .md file here; name any other file itself"))
	}
	return files
}

func worthScanning(path string) bool {
	_, known := formatOfExtension[extension(path)]
	if name := filepath.Base(path); !known && !session.Opencode.Names(name) || strings.HasPrefix(name, ".") {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular() // a pipe would block for ever
}

// dropMigrated keeps the newest format of each DSH session. DSH leaves the older ones beside it,
// and they hold the same turns.
func dropMigrated(files []string) []string {
	newest := map[string]int{}
	for _, file := range files {
		if version, ok := sessionVersion(file); ok {
			newest[filepath.Dir(file)] = max(newest[filepath.Dir(file)], version)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		version, ok := sessionVersion(file)
		return ok && version < newest[filepath.Dir(file)]
	})
}

func sessionVersion(file string) (int, bool) {
	match := sessionLogName.FindStringSubmatch(filepath.Base(file))
	if match == nil {
		return 0, false
	}
	version, _ := strconv.Atoi(match[1]) // the first format has no number
	return version, true
}
