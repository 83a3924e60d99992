package session

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An Agent is a client whose sessions we can read.
type Agent struct {
	Name string
	// KeepsInterrupted is set if a response that the user stopped stays in its session.
	KeepsInterrupted bool

	// variable may name its folder, which is otherwise belowHome.
	variable, belowHome string
	// stores are the folders in that which hold sessions, and files the names that they may have in any format.
	stores []string
	files  *regexp.Regexp
	// flat is set if the folders below a store hold something else.
	flat bool
	// retired is where in its store it once kept sessions, in a format that we do not read.
	retired string
}

// The agents.
var (
	DSH = &Agent{
		Name: "DSH", KeepsInterrupted: true, variable: "DSH_HOME", belowHome: ".dsh",
		stores: []string{"sessions"}, files: regexp.MustCompile(`^sessions?\.|\.(db|sqlite3?)$`),
	}
	ClaudeCode = &Agent{
		Name: "Claude Code", variable: "CLAUDE_CONFIG_DIR", belowHome: ".claude",
		stores: []string{"projects"}, files: regexp.MustCompile(`\.jsonl(\.\w+)?$|\.(db|sqlite3?)$`),
	}
	Codex = &Agent{
		Name: "Codex", variable: "CODEX_HOME", belowHome: ".codex",
		stores: []string{"sessions", "archived_sessions"}, files: regexp.MustCompile(`^rollout-|\.(db|sqlite3?)$`),
	}
	Opencode = &Agent{
		Name: "opencode", variable: "XDG_DATA_HOME", belowHome: ".local/share",
		stores: []string{"opencode"}, files: regexp.MustCompile(`^opencode.*\.db$`), flat: true, retired: "storage/message",
	}

	Agents = []*Agent{DSH, ClaudeCode, Codex, Opencode}
)

// Folder returns where the agent keeps its sessions.
func (a *Agent) Folder(home string, getenv func(string) string) string {
	folder := cmp.Or(strings.TrimSpace(getenv(a.variable)), filepath.Join(home, a.belowHome))
	if below, ok := strings.CutPrefix(filepath.ToSlash(folder), "~/"); ok {
		folder = filepath.Join(home, below)
	}
	return filepath.Join(folder, a.stores[0])
}

// Files lists what may be sessions in the agent's Folder and beside it, and reports each folder that it cannot read.
func (a *Agent) Files(folder string, fault func(path string, err error)) (files []string) {
	var roots []string
	for _, store := range a.stores {
		roots = append(roots, filepath.Join(filepath.Dir(folder), store))
	}
	entered := map[string]bool{} // by real path, since a link may lead to a folder that has been read
	for ; len(roots) > 0; roots = roots[1:] {
		root := roots[0]
		// Walking a file system enters root even if root is a link. The walk never fails, as the callback never does.
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			switch path := filepath.Join(root, name); {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				fault(path, err)
			case entry.IsDir():
				target, _ := filepath.EvalSymlinks(path)
				if target = cmp.Or(target, path); a.flat && name != "." || entered[target] {
					return fs.SkipDir
				}
				entered[target] = true
			case !a.flat && isLinkToFolder(path, entry):
				roots = append(roots, path)
			case a.Names(entry.Name()):
				if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() && info.Size() > 0 {
					files = append(files, path)
				}
			}
			return nil
		})
	}
	return files
}

func isLinkToFolder(path string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Retired returns the place in the agent's Folder that has sessions in a format it no longer writes, or "".
func (a *Agent) Retired(folder string) string {
	path := filepath.Join(folder, a.retired)
	if _, err := os.Stat(path); a.retired == "" || err != nil {
		return ""
	}
	return path
}

// Names reports whether the agent may keep sessions in a file of this name.
func (a *Agent) Names(file string) bool {
	return a.files.MatchString(file) && !strings.HasPrefix(file, ".") && !slices.Contains([]string{".lock", ".tmp"}, filepath.Ext(file))
}

// Recognise returns the agent that has written a line of JSON, or nil.
func Recognise(record gjson.Result) *Agent {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return record.Get(key).Exists() })
	}
	switch kind := record.Get("type").Str; {
	case kind == "" || has("text", "messages"):
		return nil
	case kind == "session" && !has("timestamp") || has("seq", "seq0"): // pi's logs open with a "session" too
		return DSH
	case has("sessionId", "parentUuid", "leafUuid", "messageId"):
		return ClaudeCode
	case has("payload") && slices.Contains([]string{"session_meta", "response_item", "event_msg", "turn_context"}, kind):
		return Codex
	}
	return nil
}
