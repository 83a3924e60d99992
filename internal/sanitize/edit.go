package sanitize

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"slices"

	"github.com/zeebo/xxh3"

	"loopproxy/internal/dialect"
	"loopproxy/internal/marker"
	"loopproxy/internal/rawjson"
)

// Reasoning this short may be the same by chance.
const minCopiedBytes = 200

// editor scrubs one passage.
type editor struct {
	*scrubber
	history dialect.History
	items   []dialect.Item
	isCopy  bool

	fields         []field
	reasoningBytes int
	finding        finding
}

// field is a string in a passage, and what becomes of it.
type field struct {
	item int
	dialect.Part
	with    rawjson.Value // nil if it stays as it is
	dropped bool
	// signed is set on reasoning that cannot be edited, and spare if it had better go.
	signed, spare bool
}

// edit also reports whether the finding depends on the prompt.
func (h *history) edit(p *passage) (f *finding, readPrompt bool) {
	e := editor{scrubber: borrow(&h.options, p.prompt.text), history: h.Dialect.History, items: h.Items[p.first:p.end], isCopy: p.isCopy}
	defer e.giveBack()
	if !p.scrub {
		return &finding{cuts: e.countCuts()}, false
	}
	e.finding.hasReasoning = slices.ContainsFunc(e.items[0].Parts, func(part dialect.Part) bool { return part.Channel == dialect.Reasoning })
	for i, item := range e.items {
		for _, part := range item.Parts {
			e.scrubPart(i, part)
		}
		for _, call := range item.Calls {
			if text, changed := e.scrubArguments(item.Raw.At(call.Arguments)); changed {
				e.fields = append(e.fields, field{item: i, Span: call.Arguments, Channel: dialect.ToolArgs, with: e.quote(text)})
			}
		}
	}
	e.dropSignedLoops()
	e.keepSomeReasoning()
	result := e.finding
	if result.scrubs = e.scrubs; e.reasoningBytes < minCopiedBytes {
		result.reasoning = 0
	}
	result.changes = e.changes()
	return &result, e.readPrompt
}

func (e *editor) countCuts() (cuts int) {
	for _, item := range e.items {
		for _, part := range item.Parts {
			if !part.Echo {
				cuts += countMarkers(findOurs(e.decode(item.Raw.At(part.Span)), part.Channel))
			}
		}
	}
	return cuts
}

func (e *editor) scrubPart(i int, part dialect.Part) {
	item, before := e.items[i], e.scrubs
	text := e.decode(item.Raw.At(part.Span))
	ours := findOurs(text, part.Channel)
	text, changed := e.scrub(text, ours, part.Channel, e.finding.hasReasoning)
	f := field{item: i, Part: part}
	switch isReasoning := part.Channel == dialect.Reasoning; {
	case isReasoning && e.options.Signed && e.history.Signing(item.Raw) != dialect.Editable:
		// The host never signed a block with our words in it, and would refuse it.
		f.signed, f.dropped = true, len(ours) > 0
		f.spare = e.scrubs.Loops > before.Loops && e.history.Signing(item.Raw) == dialect.Droppable
		if !f.dropped {
			e.scrubs = before
		}
	case isReasoning && e.isCopy:
		f.dropped, e.scrubs.Copies = true, 1
	case changed:
		if f.dropped = isBlank(text); !f.dropped {
			f.with = e.quote(text)
		}
	}
	e.fields = append(e.fields, f)
	if part.Echo {
		e.scrubs = before
		return
	}
	if e.finding.cuts += countMarkers(ours); part.Channel == dialect.Reasoning {
		e.finding.reasoning = xxh3.HashSeed(text, e.finding.reasoning)
		e.reasoningBytes += len(text)
	}
}

func (e *editor) keeps(channel dialect.Channel) bool {
	return slices.ContainsFunc(e.fields, func(f field) bool { return f.Channel == channel && !f.dropped && !f.Echo })
}

func (e *editor) hasCall() bool { return len(e.items[len(e.items)-1].Calls) > 0 }

// dropSignedLoops leaves out signed reasoning that loops, where an answer ends its turn.
// Such a host also refuses a message that has come down to its reasoning.
func (e *editor) dropSignedLoops() {
	if e.hasCall() {
		return
	}
	hasText := e.keeps(dialect.Text)
	lostText := !hasText && slices.ContainsFunc(e.fields, func(f field) bool { return f.Channel == dialect.Text })
	for i, f := range e.fields {
		if f.signed && !f.dropped && (f.spare || lostText) {
			if e.fields[i].dropped = true; f.spare {
				e.scrubs.Loops++
			}
		}
	}
}

// keepSomeReasoning gives a sentence of its own to a passage that would lose all its reasoning.
// DeepSeek refuses a step without any, or puts back what it remembers.
func (e *editor) keepSomeReasoning() {
	first := slices.IndexFunc(e.fields, func(f field) bool { return f.Channel == dialect.Reasoning && !f.signed })
	if first < 0 || e.keeps(dialect.Reasoning) {
		return
	}
	sentence := e.ownSentence()
	if len(sentence) == 0 {
		return
	}
	with := e.quote(sentence)
	for i, f := range e.fields {
		if i == first || f.Echo && f.dropped && f.item == e.fields[first].item {
			e.fields[i].with, e.fields[i].dropped = with, false
		}
	}
}

// ownSentence returns the first that the model wrote in the passage, be it a stub or the start of a call.
func (e *editor) ownSentence() []byte {
	for _, f := range slices.SortedStableFunc(slices.Values(e.fields), func(a, b field) int { return cmp.Compare(a.Channel, b.Channel) }) {
		if f.Channel == dialect.ToolArgs {
			break
		}
		text := e.decode(e.items[f.item].Raw.At(f.Span))
		at := 0
		for _, ours := range append(findOurs(text, f.Channel), marker.Found{Words: len(text)}) {
			if own := bytes.Trim(text[at:ours.Words], "`~ \t\r\n"); !isBlank(own) {
				return firstSentence(own)
			}
			at = ours.End
		}
	}
	if !e.hasCall() {
		return nil
	}
	item := e.items[len(e.items)-1]
	arguments := item.Raw.At(item.Calls[0].Arguments)
	if arguments.IsString() {
		arguments = e.decode(arguments)
	}
	return clip(append(append(item.Raw.At(item.Calls[0].Name).AppendText(nil), ' '), clip(arguments)...))
}

func (e *editor) changes() (changes []change) {
	for fields := e.fields; len(fields) > 0; {
		i := fields[0].item
		var edits []rawjson.Edit
		var dropped []rawjson.Span
		for ; len(fields) > 0 && fields[0].item == i; fields = fields[1:] {
			if f := fields[0]; f.dropped {
				dropped = append(dropped, f.Span)
			} else if f.with != nil {
				edits = append(edits, rawjson.Edit{Span: f.Span, With: f.with})
			}
		}
		left := dialect.Something
		if len(dropped) > 0 {
			var removals []rawjson.Edit
			slices.SortFunc(dropped, func(a, b rawjson.Span) int { return cmp.Compare(a.Start, b.Start) })
			removals, left = e.history.DropParts(e.items[i].Raw, dropped)
			edits = append(edits, removals...)
		}
		if left == dialect.Nothing {
			changes = append(changes, change{item: i})
		} else if len(edits) > 0 {
			changes = append(changes, change{i, e.items[i].Raw.Apply(edits), left == dialect.EmptyMessage})
		}
	}
	return changes
}

// quote returns text as a JSON string, which is valid until the scrubber is given back.
func (s *scrubber) quote(text []byte) rawjson.Value {
	start := len(s.quoted)
	s.quoted, _ = jsontext.AppendQuote(s.quoted, text) // invalid UTF-8 is replaced, as any host would
	return s.quoted[start:]
}

func findOurs(text []byte, channel dialect.Channel) []marker.Found {
	if channel == dialect.Reasoning {
		return marker.FindInReasoning(text)
	}
	return marker.Find(text)
}

func countMarkers(ours []marker.Found) (markers int) {
	for _, found := range ours {
		if found.IsMarker {
			markers++
		}
	}
	return markers
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }
