package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cast"
	"github.com/tidwall/jsonc"
)

const opencodeContent = "OPENCODE_CONFIG_CONTENT"

var (
	opencodeNames     = []string{"opencode.jsonc", "opencode.json"}
	opencodeReference = regexp.MustCompile(`\{(env|file):([^}]+)\}`)
)

func opencodeFolder(l Launch) string {
	return filepath.Join(l.folderOr("XDG_CONFIG_HOME", ".config"), "opencode")
}

// opencodeSettings are opencode's sources, with their references to variables and files left as written.
type opencodeSettings struct {
	launch         Launch
	managed, files layers
	content        layer
	// state has the models last used, and logins the providers that the user has signed in to.
	state, logins layer
	// variables are those that the sources refer to.
	variables []string
}

func readOpencodeSettings(l Launch) (*opencodeSettings, error) {
	l.Dir = opencodeProject(l)
	s := &opencodeSettings{launch: l}
	managed := l.Root + cmp.Or(map[string]string{
		"darwin": "/Library/Application Support/opencode", "windows": filepath.Join(l.Getenv("ProgramData"), "opencode"),
	}[runtime.GOOS], "/etc/opencode")
	var err error
	if s.managed, err = readLayers(s.decode, within([]string{managed}, opencodeNames...)...); err != nil {
		return nil, err
	}
	if s.content, err = decodeLayer(s.decode, "variable "+opencodeContent, []byte(l.Getenv(opencodeContent))); err != nil {
		return nil, err
	}
	if s.files, err = readLayers(s.decode, opencodeFiles(l)...); err != nil {
		return nil, err
	}
	kept, err := readLayers(json.Unmarshal,
		filepath.Join(l.folderOr("XDG_STATE_HOME", ".local/state"), "opencode", "model.json"),
		filepath.Join(l.folderOr("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json"))
	if err != nil {
		return nil, err
	}
	s.state, s.logins = kept[0], kept[1]
	return s, nil
}

// opencodeProject is the folder of `opencode run --dir FOLDER` or `opencode FOLDER`, or else the launch's.
func opencodeProject(l Launch) string {
	if dir := lastOption(l.Args, "--dir"); dir.given() {
		return l.abs(dir.value)
	}
	for i, arg := range l.Args {
		if slices.Contains([]string{"run", "serve", "web", "acp", "attach"}, arg) {
			break
		}
		isValue := i > 0 && slices.Contains([]string{"-m", "--model", "--agent", "--prompt", "-s", "--session"}, l.Args[i-1])
		if info, err := os.Stat(l.abs(arg)); err == nil && info.IsDir() && !isValue {
			return l.abs(arg)
		}
	}
	return l.Dir
}

func opencodeFiles(l Launch) []string {
	var project, dotted []string
	if !cast.ToBool(l.Getenv("OPENCODE_DISABLE_PROJECT_CONFIG")) {
		project = l.upTo(l.gitPath("--show-toplevel"))
	}
	// Of the .opencode folders the outermost wins, and of the plain files the innermost.
	dotted = within(append(slices.Clone(project), l.Home), ".opencode")
	if dir := l.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		dotted = append(dotted, l.abs(dir))
	}
	slices.Reverse(dotted)
	files := within(append(dotted, project...), opencodeNames...)
	if file := l.Getenv("OPENCODE_CONFIG"); file != "" {
		files = append(files, l.abs(file))
	}
	return append(files, within([]string{opencodeFolder(l)}, "opencode.jsonc", "opencode.json", "config.json")...)
}

func (s *opencodeSettings) decode(text []byte, into any) error {
	for _, reference := range opencodeReference.FindAllSubmatch(text, -1) {
		if string(reference[1]) == "env" {
			s.variables = append(s.variables, string(reference[2]))
		}
	}
	return json.Unmarshal(jsonc.ToJSON(text), into)
}

func (s *opencodeSettings) all() layers { return slices.Concat(s.managed, layers{s.content}, s.files) }

// text returns the strongest value at a path, with its references filled in.
func (s *opencodeSettings) text(path ...string) (value, source string) {
	value, source = s.all().text(path...)
	beside := s.launch
	if filepath.IsAbs(source) {
		beside.Dir = filepath.Dir(source)
	}
	return opencodeReference.ReplaceAllStringFunc(value, func(reference string) string {
		parts := opencodeReference.FindStringSubmatch(reference)
		if parts[1] == "env" {
			return s.launch.Getenv(parts[2])
		}
		text, _ := readText(beside.abs(parts[2])) // opencode then refuses to start, and says why
		return strings.TrimSpace(string(text))
	}), source
}
