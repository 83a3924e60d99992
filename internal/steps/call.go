package steps

import (
	"bytes"
	"slices"

	"loopproxy/internal/rawjson"
)

// call is what a tool call asks for, whatever the order of its arguments and apart from its labels.
type call struct {
	tool, exact uint64
	// shape leaves out the numbers, of which numbers has the first few.
	shape   uint64
	numbers []uint64

	waits bool
	// idle is set for a command that only prints its own words.
	idle bool
	// plans is set for a to-do list, in which "pending" is no job to wait for.
	plans bool
}

var (
	commandKeys = []string{"command", "cmd"}
	// A label says why a call is made, but only beside a subject: elsewhere a description may be the work itself.
	labelKeys   = []string{"description", "label", "explanation", "justification", "reason", "purpose", "intent", "thought", "summary"}
	subjectKeys = []string{"command", "cmd", "code", "script", "pattern", "query"}
)

func readCall(name, arguments rawjson.Value) call {
	tool := bytes.ToLower(name)
	c := call{
		tool:  hash(name),
		waits: contains(tool, "wait", "sleep", "poll", "watch", "monitor", "taskoutput", "bashoutput", "task_output", "job_output", "write_stdin"),
		plans: contains(tool, "todo", "plan"),
	}
	c.exact, c.shape = c.tool, c.tool
	if arguments.IsString() {
		arguments = rawjson.Trim(arguments.AppendText(nil))
	}
	if !arguments.IsObject() || !arguments.Valid() {
		c.add(nil, arguments)
		c.waits = c.waits || commandWaits(arguments)
		return c
	}
	hasSubject := slices.ContainsFunc(subjectKeys, func(key string) bool { return arguments.Get(key).HasContent() })
	for key, value := range arguments.Members() {
		text := []byte(value)
		if value.IsString() {
			text = value.AppendText(nil)
		}
		switch {
		case hasSubject && slices.Contains(labelKeys, string(key)):
			continue
		case slices.Contains(commandKeys, string(key)):
			text = withoutComment(text)
			c.idle = hasPrefix(text, "echo ", "printf ") && !bytes.ContainsAny(text, "<>|;&$`\n")
			fallthrough
		case string(key) == "action" || string(key) == "code":
			c.waits = c.waits || commandWaits(text)
		}
		c.add(key, text)
	}
	return c
}

func (c *call) add(key, text []byte) {
	const maxNumbers = 32
	c.exact += mix(hash(key), hash(text))
	c.shape += mix(hash(key), shapeOf(text, func(number []byte) {
		if len(c.numbers) < maxNumbers {
			c.numbers = append(c.numbers, hash(number))
		}
	}))
}

// withoutComment drops the comment lines that open a shell command, and the comment that ends a simple one.
func withoutComment(command []byte) []byte {
	for hasPrefix(command, "# ") {
		_, rest, found := bytes.Cut(command, []byte{'\n'})
		if !found {
			break
		}
		command = rest
	}
	if code, _, found := bytes.Cut(command, []byte(" # ")); found && !bytes.ContainsAny(code, `'"`) && !contains(command, "\n") {
		return code
	}
	return command
}

func commandWaits(command []byte) bool {
	const maxBytes = 2048 // a longer one writes a program, which may well have these words
	// Not a file such as watch.go, nor --watch=false.
	isVerb := func(rest []byte) bool { return len(rest) == 0 || bytes.ContainsAny(rest[:1], " (;\"\n") }
	return len(command) <= maxBytes && hasWord(bytes.ToLower(command), isVerb, "sleep", "wait", "waitfortimeout", "watch")
}
