package dialect

import (
	"maps"
	"slices"
	"strings"

	"loopproxy/internal/rawjson"
)

// Changes turn a request into the one that is sent. The zero value changes nothing.
type Changes struct {
	// Replace has new JSON for items, by index. Nil removes the item.
	Replace map[int]rawjson.Value
	// Append goes after the history, but ahead of a prefill.
	Append []rawjson.Value
	Model  string
	Effort string
	// Fields are JSON values to set last, by their dotted path.
	Fields map[string]string

	Stream       bool
	StopThinking bool
	// DropReasoning removes all earlier reasoning.
	DropReasoning bool
	// DropLog leaves out DSH's session log, and DropPrivate all of its fields.
	DropLog, DropPrivate bool
}

// UserMessage returns an item of history in which the user says text.
func (d *Dialect) UserMessage(text string) rawjson.Value {
	return d.History.UserMessage(rawjson.Quote(text))
}

// Build returns the changed body, in pieces that share the request's memory.
func (r *Request) Build(c Changes) [][]byte {
	p, history := Patch{Request: r}, r.Dialect.History
	if c.Stream {
		history.AskForStream(&p)
	}
	if c.Model != "" {
		p.Set("model", c.Model)
	}
	if c.StopThinking {
		p.turnSwitchesOff()
		history.StopThinking(&p)
	} else if c.Effort != "" {
		history.SetEffort(&p, c.Effort)
	}
	for _, path := range slices.Sorted(maps.Keys(c.Fields)) {
		p.Set(path, rawjson.Value(c.Fields[path]))
	}
	for _, member := range r.members {
		if c.DropPrivate && strings.HasPrefix(member.key, "dsh_") || c.DropLog && member.key == sessionLogKey {
			p.Remove(member.key)
		}
	}
	edits := r.editHistory(c, &p)
	return r.body.Pieces(append(edits, p.edits()...))
}

func (r *Request) editHistory(c Changes, p *Patch) []rawjson.Edit {
	history := r.Dialect.History
	array := r.Get(history.Key())
	if !array.IsArray() {
		if len(c.Append) > 0 && array.IsString() {
			p.Set(history.Key(), rawjson.Array(append([]rawjson.Value{history.UserMessage(array)}, c.Append...)...))
		} else if len(c.Append) > 0 {
			p.Set(history.Key(), rawjson.Array(c.Append...))
		}
		return nil
	}
	if r.Prefilled && len(c.Append) > 0 {
		last := len(r.Items) - 1
		c.Replace = maps.Collect(maps.All(c.Replace))
		c.Replace[last], c.Append = nil, append(slices.Clone(c.Append), r.Items[last].Raw)
	}
	edits, kept := r.editItems(c)
	if len(c.Append) > 0 {
		edits = append(edits, insertLast(r.body.SpanOf(array), kept, rawjson.Join(c.Append)))
	}
	return edits
}

func (r *Request) editItems(c Changes) (edits []rawjson.Edit, kept int) {
	if len(c.Replace) == 0 && !c.DropReasoning {
		return nil, len(r.Items)
	}
	spans, removed := make([]rawjson.Span, len(r.Items)), make([]bool, len(r.Items))
	for i, item := range r.Items {
		spans[i] = r.body.SpanOf(item.Raw)
		raw, changed := c.Replace[i]
		if !changed {
			raw = item.Raw
		}
		if c.DropReasoning && item.Role == Assistant && raw != nil {
			raw, changed = r.Dialect.History.WithoutReasoning(raw), true
		}
		if removed[i] = raw == nil; removed[i] {
			continue
		}
		if kept++; changed {
			edits = append(edits, rawjson.Edit{Span: spans[i], With: raw})
		}
	}
	return append(edits, rawjson.Removals(spans, func(i int) bool { return removed[i] })...), kept
}

// insertLast adds children to an object or array that has some number already.
func insertLast(parent rawjson.Span, existing int, children []byte) rawjson.Edit {
	if existing > 0 {
		children = slices.Concat([]byte(","), children)
	}
	return rawjson.Edit{Span: rawjson.Span{Start: parent.End - 1, End: parent.End - 1}, With: children}
}
