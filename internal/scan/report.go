package scan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"loopproxy/internal/terminal"
)

func asJSON(value any) string {
	line, _ := json.Marshal(value) // cannot fail: an id was validated with its record
	return terminal.Harmless(string(line))
}

func (r result) asText() string {
	return entry(place(r.File, r.Line)+": "+r.what(), gjson.ParseBytes(r.ID).String(), r.details()...)
}

func (r result) what() string { return cmp.Or(r.Rule, r.Fuse) + " in " + r.Channel }

func (r result) details() []string {
	figures := fmt.Sprintf("cut at character %s of %s", number(r.Trip), number(r.Chars))
	if r.Rule != "" {
		figures = fmt.Sprintf("starts at character %s and wastes %s; %s", number(r.Onset), number(r.Wasted), figures)
	}
	return []string{figures, "> " + r.Excerpt}
}

// entry words one finding: a heading with the id, if there is one, and indented lines.
func entry(heading, id string, lines ...string) string {
	if id != "" {
		heading += " (" + id + ")"
	}
	text := terminal.Harmless(heading) + "\n"
	for _, line := range lines {
		text += "    " + terminal.Harmless(line) + "\n"
	}
	return text
}

func describeFault(file string, line int, err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the path is said once, in front
	}
	return terminal.Harmless(fmt.Sprintf("%s: %v", place(file, line), err))
}

func place(file string, line int) string {
	if file == Stdin {
		file = "stdin"
	}
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func number(n int) string { return humanize.Comma(int64(n)) }
