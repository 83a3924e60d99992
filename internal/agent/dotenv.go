package agent

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// dotenvNames are those that Bun, Next.js, Vite and the dotenv libraries load.
var dotenvNames = []string{".env", ".env.local", ".env.development", ".env.development.local", ".env.production", ".env.production.local"}

// nearestDotenvs goes up as far as the first folder with a .env, as python-dotenv does.
func nearestDotenvs(l Launch) []string {
	files := within([]string{l.Dir}, dotenvNames...)
	above := within(l.upTo(""), ".env")
	if at := slices.IndexFunc(above, isFile); at > 0 {
		return append(files, above[at])
	}
	return files
}

// dotenvValue returns the last value that a .env file gives a variable, or "".
func dotenvValue(file, name string) (string, error) {
	text, err := readText(file)
	line := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?` + name + "[ \t]*=[ \t]*(?:[\"'`]([^\r\n\"'`]*)|([^\r\n#]*))")
	lines := line.FindAllStringSubmatch(string(text), -1)
	if lines == nil {
		return "", err
	}
	last := lines[len(lines)-1]
	return strings.TrimSpace(last[1] + last[2]), nil
}

// isFile is false for a virtual environment, which may be called .env too.
func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}
