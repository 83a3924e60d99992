package agent

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Launch is one start of an agent, with all that decides which settings it reads.
type Launch struct {
	// Program is the command as far as the agent's name, and Args is the rest.
	Program, Args []string
	Dir, Home     string
	Getenv        func(name string) string
	// Root is put in front of the folders in which an administrator keeps settings.
	Root string
}

// Here returns a launch, as yet of nothing, in this process's folder and environment.
func Here() (Launch, error) {
	dir, err := os.Getwd()
	home, _ := os.UserHomeDir() // a service may have none, and then has no settings there
	return Launch{Dir: dir, Home: home, Getenv: os.Getenv}, err
}

var (
	// launchers run the program that their first operand names.
	launchers = []string{"npx", "bunx", "pnpx", "pnpm", "yarn", "bun", "node", "uvx", "uv", "pipx"}
	// launcherVerbs may stand before that operand, and so may launcherOptions, each with a value.
	launcherVerbs   = []string{"dlx", "exec", "run", "x"}
	launcherOptions = []string{"-p", "--package", "--from", "--spec", "--with", "--registry"}

	versionOrExtension = regexp.MustCompile(`(@[^@/]+|\.(exe|cmd|bat|ps1|[cm]?js))$`)
)

// Recognise returns the agent that a command starts, and the launch with that command in it.
func Recognise(command []string, l Launch) (Agent, Launch) {
	at := 0
	if slices.Contains(launchers, programName(command[0])) {
		at = min(operandOf(command), len(command)-1)
	}
	l.Program, l.Args = command[:at+1], command[at+1:]
	name := programName(command[at])
	for _, a := range agents {
		if name == a.Name || slices.ContainsFunc(a.aliases, func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // the patterns are ours
			return matched
		}) {
			return a, l
		}
	}
	return Agent{}, l
}

func operandOf(command []string) int {
	at := 1
	for ; at < len(command); at++ {
		if slices.Contains(launcherOptions, command[at]) {
			at++
		} else if !strings.HasPrefix(command[at], "-") && !slices.Contains(launcherVerbs, command[at]) {
			break
		}
	}
	return at
}

func programName(word string) string {
	return versionOrExtension.ReplaceAllString(strings.ToLower(filepath.Base(word)), "")
}

// Launches returns the ways in which this user starts the agent: none if there is no trace of it.
func (a Agent) Launches(l Launch) []Launch {
	if !exists(a.folder(l)) && !l.onPath(a.Name) {
		return nil
	}
	l.Program = []string{a.Name}
	if a.starts == nil {
		return []Launch{l}
	}
	var launches []Launch
	for _, l.Args = range a.starts(l) {
		launches = append(launches, l)
	}
	return launches
}

func (l Launch) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(l.Getenv("PATH")), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(l.abs(dir), program))
		return err == nil
	})
}

// folderOr returns the folder that a variable names, or else one below the home folder.
func (l Launch) folderOr(variable, belowHome string) string {
	return l.abs(cmp.Or(strings.TrimSpace(l.Getenv(variable)), filepath.Join("~", belowHome)))
}

func (l Launch) abs(name string) string {
	if name == "~" || strings.HasPrefix(filepath.ToSlash(name), "~/") {
		return filepath.Join(l.Home, name[1:])
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.Dir, name)
}

// gitPath asks git for a path of the repository around the launch. It is empty outside one.
func (l Launch) gitPath(option string) string {
	out, _ := exec.Command("git", "-C", l.Dir, "rev-parse", "--path-format=absolute", option).Output()
	return filepath.FromSlash(strings.TrimSpace(string(out)))
}

// upTo lists the launch's folder and those above it, as far as top or else the root.
func (l Launch) upTo(top string) []string {
	dir, err := filepath.EvalSymlinks(l.Dir) // as git and the agents see it
	if err != nil {
		dir = l.Dir
	}
	dirs := []string{dir}
	for dir != top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
