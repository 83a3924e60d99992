package agent

import (
	"slices"
	"strings"
)

// An option is one use of a flag with a value, which takes up args[start:end].
type option struct {
	value      string
	start, end int
}

// options finds the uses of a flag, as "--name value", "--name=value" or "-nvalue".
// No flag library serves, because the agent's other flags are unknown to us.
func options(args []string, names ...string) []option {
	var found []option
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case joined && slices.Contains(names, name):
			found = append(found, option{value, i, i + 1})
		case slices.Contains(names, args[i]) && i+1 < len(args):
			found = append(found, option{args[i+1], i, i + 2})
			i++
		case len(args[i]) > 2 && slices.Contains(names, args[i][:2]):
			found = append(found, option{args[i][2:], i, i + 1})
		}
	}
	return found
}

// lastOption returns the use that counts. If there is none, it takes up no room at the start.
func lastOption(args []string, names ...string) option {
	found := append([]option{{}}, options(args, names...)...)
	return found[len(found)-1]
}

func (o option) given() bool { return o.end > 0 }

// hasSwitch reports whether a flag without a value is given.
func hasSwitch(args []string, names ...string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(names, arg) })
}

// spliced returns a copy of args with words in place of args[start:end].
func spliced(args []string, start, end int, words ...string) []string {
	return slices.Concat(args[:start], words, args[end:])
}
