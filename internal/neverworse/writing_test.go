package neverworse

import (
	"encoding/json"
	"fmt"
	"strings"

	"loopproxy/internal/mock"
)

// unit is a sentence or a line. Unless it is a fence, it occurs nowhere else, so that it can be traced.
type unit struct {
	text, after string
	kind        unitKind
}

type unitKind uint8

const (
	sentence unitKind = iota
	code
	opensFence
	closesFence
)

func (u unit) isFence() bool { return u.kind >= opensFence }

func join(units []unit) string {
	var text strings.Builder
	for _, u := range units {
		text.WriteString(u.text + u.after)
	}
	return text.String()
}

// writer makes up healthy output, full of numbers and paths that a bad join would change.
type writer struct {
	dice
	chinese bool
}

var stops = strings.NewReplacer(".", "", "。", "", "\n", "", ",", "")

func (w writer) words(language mock.Language, chars int) string {
	return strings.TrimSpace(stops.Replace(mock.Prose(language, w.Uint64(), chars)))
}

func (w writer) name() string { return strings.ReplaceAll(w.words(mock.English, 12), " ", "_") }

func (w writer) number() int { return w.between(100_000, 9_999_999) }

func (w writer) path() string { return fmt.Sprintf("/srv/%s/%d.d", w.name(), w.number()) }

func (w writer) sentence() unit {
	fact := pick(w.dice, fmt.Sprint(w.number()), fmt.Sprintf("%d.%d", w.IntN(99), w.number()), w.path())
	if w.chinese {
		return unit{text: w.words(mock.Chinese, w.between(5, 16)) + fact + w.words(mock.Chinese, 4) + "。"}
	}
	text := w.words(mock.English, w.between(12, 40)) + " " + fact + " " + w.words(mock.English, 9) + "."
	return unit{text: strings.ToUpper(text[:1]) + text[1:], after: " "}
}

func (w writer) paragraph() (units []unit) {
	for range w.between(1, 3) {
		units = append(units, w.sentence())
	}
	units[len(units)-1].after = "\n\n"
	return units
}

func (w writer) list() (units []unit) {
	for range w.between(1, 3) {
		text := pick(w.dice, "- "+w.sentence().text, fmt.Sprintf("- `rm -rf %s`", w.path()), fmt.Sprintf("| %s | %d |", w.name(), w.number()))
		units = append(units, unit{text: text, after: "\n"})
	}
	units[len(units)-1].after = "\n\n"
	return units
}

func (w writer) fence() []unit {
	marks := pick(w.dice, "```", "```", "```", "````", "~~~")
	units := []unit{{marks + pick(w.dice, "sh", "python", ""), "\n", opensFence}}
	for range w.between(1, 4) {
		line := pick(w.dice, "rm -rf "+w.path(), fmt.Sprintf("    %s = %d", w.name(), w.number()), "# "+w.sentence().text)
		units = append(units, unit{line, pick(w.dice, "\n", "\n", "\n\n"), code})
	}
	return append(units, unit{marks, "\n\n", closesFence})
}

// answer is Markdown.
func (w writer) answer() (units []unit) {
	for range w.between(1, 3) {
		units = append(units, pick(w.dice, w.paragraph, w.paragraph, w.list, w.fence, w.fence)()...)
	}
	units[len(units)-1].after = pick(w.dice, "", "", "\n")
	return units
}

func (w writer) object() []unit {
	return []unit{{text: fmt.Sprintf("{\n  %q: %d,\n  \"note\": %q\n}", w.name(), w.number(), w.sentence().text)}}
}

func (w writer) thought() string { return join(w.paragraph()) }

func (w writer) call() string {
	command := "rm -rf " + w.path()
	if w.oneIn(3) {
		command = "cat > " + w.path() + "\n" + join(w.answer())
	}
	return `{"command":` + quote(command) + "}"
}

func (w writer) calls() (calls []string) {
	switch first := w.call(); {
	case w.oneIn(8):
		return []string{first, first}
	case w.oneIn(60):
		for range 30 {
			calls = append(calls, `{"command":`+quote("stat "+w.path())+"}")
		}
	default:
		for calls = []string{first}; w.oneIn(3); {
			calls = append(calls, w.call())
		}
	}
	return calls
}

// loop is what a model repeats.
func (w writer) loop() string {
	if w.chinese {
		return pick(w.dice, "好的，执行。", "我现在就去做。\n\n", "等等，让我再检查一下。好，开始。\n")
	}
	return pick(w.dice, "Let me do it. ", "OK, I will run it now.\n\n", "Wait, let me check again. Yes. Doing it now.\n")
}

func quote(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
