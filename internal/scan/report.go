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

func (r result) asJSON() string {
	line, _ := json.Marshal(r) // cannot fail: the id was validated with its record
	return terminal.Harmless(string(line))
}

func (r result) asText() string {
	heading := fmt.Sprintf("%s: %s in %s", place(r.File, r.Line), cmp.Or(r.Rule, r.Fuse), r.Channel)
	if id := gjson.ParseBytes(r.ID).String(); id != "" {
		heading += " (" + id + ")"
	}
	figures := fmt.Sprintf("cut at character %s of %s", number(r.Trip), number(r.Chars))
	if r.Rule != "" {
		figures = fmt.Sprintf("starts at character %s and wastes %s; %s", number(r.Onset), number(r.Wasted), figures)
	}
	return fmt.Sprintf("%s\n    %s\n    > %s\n", terminal.Harmless(heading), figures, terminal.Harmless(r.Excerpt))
}

func summary(t Totals) string {
	text := fmt.Sprintf("Scanned %s in %s of %s.",
		terminal.Count(t.Chars, "character"), terminal.Count(t.Passages, "passage"), terminal.Count(t.Files, "file"))
	if t.Skipped > 0 {
		text += fmt.Sprintf(" Skipped %s.", terminal.Count(t.Skipped, "other file"))
	}
	if t.Cuts > 0 {
		text += fmt.Sprintf("\nLoops wasted %s. loopproxy would have cut %s, leaving %s unwritten.",
			terminal.Count(t.Wasted, "character"), terminal.Count(t.Cuts, "passage"), terminal.Count(t.AfterCuts, "character"))
	} else if t.Passages > 0 {
		text += "\nNo loops found."
	}
	if t.Faults > 0 {
		text += fmt.Sprintf("\nSome input could not be read: %s.", terminal.Count(t.Faults, "error"))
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
