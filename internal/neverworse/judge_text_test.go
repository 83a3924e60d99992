package neverworse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

func (h *hearing) judgeText() {
	r, delivered := h.reading, h.delivered()
	switch {
	case h.isData() && !h.require(!strings.Contains(r.text+r.stored, ours), "our words are in data"):
	case h.isData() || !h.stream:
		h.judgeWhole(delivered)
	default:
		first := h.takes[0]
		h.require(strings.HasPrefix(r.text, strings.TrimSpace(first.text())) || h.record.resumed && r.ending == failed, "the first attempt's healthy text is lost")
		h.require(strings.HasPrefix(r.reasoning, strings.TrimSpace(first.reasoning)) || h.record.resumed, "the first attempt's healthy reasoning is lost")
		h.judgeProse("the text", r.text)
		if r.ending == done && r.stored != r.text {
			h.judgeProse("the stored text", r.stored)
		}
		if h.client.name == codex.name && h.last().trouble == answers && len(r.calls) == 0 && !slices.ContainsFunc(h.takes, h.closesText) {
			h.require(r.lastMessage == r.stored, "Codex takes only %q for the answer", r.lastMessage)
		}
	}
}

// closesText reports whether the model went on from its text before the trouble showed.
func (h *hearing) closesText(t *take) bool {
	return t.text() != "" && t.trouble != answers && (t.place == inCall || t.trouble.isFinished())
}

// judgeWhole is for text to which nothing may be joined: it is one attempt's, or the request fails.
func (h *hearing) judgeWhole(delivered *take) {
	if delivered == nil || delivered.trouble == loops {
		return
	}
	want := delivered.text()
	if delivered.place == inText {
		want += delivered.markup
	}
	if delivered.trouble == refuses && !h.stream {
		want = ""
	}
	h.require(strings.TrimSpace(h.reading.stored) == strings.TrimSpace(want), "the text is not attempt %d's alone", delivered.n)
}

var (
	fenceLine = regexp.MustCompile("(?m)^(```+|~~~+)([a-z]*)$")
	ourLine   = regexp.MustCompile(`^\[loopproxy(: [^\[\]]+\]|\] .+)$`)
)

// judgeProse reads a spliced answer line by line, and traces each part to the model or to us.
func (h *hearing) judgeProse(what, text string) {
	var seen []string
	fence, lines := "", strings.Split(text, "\n")
	for i, line := range lines {
		switch marks := fenceLine.FindStringSubmatch(line); {
		case marks != nil && fence == "":
			fence = marks[1]
		case marks != nil && marks[2] == "" && strings.HasPrefix(marks[1], fence):
			fence = ""
		case strings.Contains(line, ours):
			isParagraph := ourLine.MatchString(line) && (i == 0 || lines[i-1] == "") && (i+1 == len(lines) || lines[i+1] == "")
			h.require(isParagraph && fence == "", "in %s, our words are not a paragraph outside all code: %q", what, line)
			h.require(strings.ContainsFunc(line, func(r rune) bool { return unicode.Is(unicode.Han, r) }) == h.chinese, "our words are in another language")
		case marks == nil:
			seen = append(seen, h.trace(what, line, fence != "")...)
		}
	}
	h.require(fence == "" || h.reading.ending != done, "in %s, a fence is left open", what)
	h.judgeUnits(what, seen)
}

// trace returns the units that a line consists of. It may end in what a cut broke off.
func (h *hearing) trace(what, line string, inFence bool) (seen []string) {
	rest := line
	for found := true; found; {
		found = false
		for _, t := range h.takes {
			for _, u := range t.units {
				if after, ok := strings.CutPrefix(rest, u.text); ok && !u.isFence() {
					h.require(inFence == (u.kind == code), "in %s, %q is on the wrong side of a fence", what, u.text)
					seen, rest, found = append(seen, u.text), strings.TrimPrefix(after, " "), true
				}
			}
		}
	}
	h.require(strings.TrimSpace(rest) == "" || slices.ContainsFunc(h.takes, func(t *take) bool { return h.endsIn(t, rest) }),
		"in %s, the model never wrote %q", what, rest)
	return seen
}

// endsIn reports whether a piece of a line is from where an attempt's text went wrong.
func (h *hearing) endsIn(t *take, piece string) bool {
	if t.place != inText {
		return false
	}
	if t.markup != "" {
		return t == h.delivered() && strings.Contains(t.markup, piece)
	}
	piece = strings.TrimRight(piece, " ")
	loop := strings.TrimPrefix(piece, t.fragment)
	return strings.HasPrefix(t.fragment, piece) || t.loop != "" && strings.Contains(strings.Repeat(t.loop, 2+len(loop)/len(t.loop)), loop)
}

// judgeUnits requires each healthy unit once, and those of the last attempt in order.
func (h *hearing) judgeUnits(what string, seen []string) {
	for _, t := range h.takes {
		at := 0
		for _, u := range t.units {
			if u.isFence() {
				continue
			}
			times := len(slices.DeleteFunc(slices.Clone(seen), func(text string) bool { return text != u.text }))
			next := slices.Index(seen[at:], u.text)
			if !h.require(times <= 1+h.excuses(u), "in %s, %q is doubled", what, u.text) ||
				h.reading.ending != failed && !h.require(next >= 0, "in %s, %q is %s", what, u.text, cmp.Or(map[int]string{0: "lost"}[times], "out of order")) {
				return
			}
			at += max(0, next)
		}
	}
}

// excuses counts the attempts that give reason to say a unit again.
func (h *hearing) excuses(u unit) (n int) {
	hasStrayed := false
	for i, t := range h.takes {
		// Nothing showed that the unit had ended.
		if t.place == inText && strings.HasPrefix(t.fragment, u.text) {
			n++
		}
		// It started over and then went its own way, as a second, similar passage would: a duplicate is better than a loss.
		// What follows goes on from there.
		isSaidAgain := func(u unit) bool {
			return !u.isFence() && slices.ContainsFunc(h.takes[:i], func(earlier *take) bool { return slices.Contains(earlier.units, u) })
		}
		hasStrayed = hasStrayed || t.trouble == loops && t.place == inText && slices.ContainsFunc(t.units, isSaidAgain)
		if hasStrayed && slices.Contains(t.units, u) && isSaidAgain(u) {
			n++
		}
	}
	return n
}
