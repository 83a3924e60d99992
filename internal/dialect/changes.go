package dialect

import (
	"slices"
	"strings"

	"loopproxy/internal/rawjson"
)

// Changes turn a request into the one that is sent. The zero value changes nothing.
type Changes struct {
	// Replace has new JSON for items, by index.
	Replace map[int]rawjson.Value
	Append  []rawjson.Value
	Model   string

	Stream      bool
	LowerEffort bool
	// CleanContext switches thinking off and removes all earlier reasoning.
	CleanContext bool
	// DropLog leaves out DSH's session log, and DropPrivate all of its fields.
	DropLog, DropPrivate bool
}

// UserMessage returns an item of history in which the user says text.
func (r *Request) UserMessage(text string) rawjson.Value {
	return r.Dialect.userMessage(rawjson.Quote(text))
}

// Build returns the changed body, in pieces that share the request's memory.
func (r *Request) Build(c Changes) [][]byte {
	f := fields{request: r}
	if c.Stream {
		r.Dialect.askForStream(&f)
	}
	if c.Model != "" {
		f.set("model", rawjson.Quote(c.Model))
	}
	if c.CleanContext {
		r.Dialect.stopThinking(&f)
	} else if c.LowerEffort && r.Thinking {
		r.Dialect.lowerEffort(&f)
	}
	for _, member := range r.members {
		if c.DropPrivate && strings.HasPrefix(member.key, "dsh_") || c.DropLog && member.key == sessionLogKey {
			f.remove(member.key)
		}
	}
	edits := r.editHistory(c, &f)
	return r.body.Pieces(append(edits, f.edits()...))
}

func (r *Request) editHistory(c Changes, f *fields) []rawjson.Edit {
	key := r.Dialect.historyKey()
	array := r.get(key)
	if !array.IsArray() {
		if len(c.Append) > 0 && array.IsString() {
			f.set(key, rawjson.Array(append([]rawjson.Value{r.Dialect.userMessage(array)}, c.Append...)...))
		} else if len(c.Append) > 0 {
			f.set(key, rawjson.Array(c.Append...))
		}
		return nil
	}
	var edits []rawjson.Edit
	kept := len(r.Items)
	if c.CleanContext {
		edits, kept = r.removeReasoning(c.Replace)
	} else {
		for i, replacement := range c.Replace {
			edits = append(edits, rawjson.Edit{Span: r.body.SpanOf(r.Items[i].Raw), With: replacement})
		}
	}
	if len(c.Append) > 0 {
		edits = append(edits, insertLast(r.body.SpanOf(array), kept, rawjson.Join(c.Append)))
	}
	return edits
}

func (r *Request) removeReasoning(replace map[int]rawjson.Value) (edits []rawjson.Edit, kept int) {
	spans, removed := make([]rawjson.Span, len(r.Items)), make([]bool, len(r.Items))
	for i, item := range r.Items {
		spans[i] = r.body.SpanOf(item.Raw)
		raw, changed := replace[i]
		if !changed {
			raw = item.Raw
		}
		if item.Role == Assistant {
			raw, changed = r.Dialect.withoutReasoning(raw), true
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

// fields collects changes to a request's top-level fields.
type fields struct {
	request *Request
	values  object
	removed map[string]bool
}

func (f *fields) set(key string, value rawjson.Value) { f.values.set(key, value) }

// setIn sets one member of an object, and keeps the others.
func (f *fields) setIn(key, member string, value any) {
	parent := f.request.get(key)
	if !parent.IsObject() {
		parent = rawjson.Object()
	}
	f.set(key, parent.Set(member, value))
}

func (f *fields) remove(key string) {
	if f.removed == nil {
		f.removed = map[string]bool{}
	}
	f.removed[key] = true
}

func (f *fields) edits() []rawjson.Edit {
	r := f.request
	spans, kept := make([]rawjson.Span, len(r.members)), 0
	var edits []rawjson.Edit
	for i, member := range r.members {
		if spans[i] = member.span; f.removed[member.key] {
			continue
		}
		kept++
		if value := f.values.get(member.key); value != nil {
			edits = append(edits, rawjson.Edit{Span: r.body.SpanOf(member.value), With: value})
		}
	}
	for _, member := range r.members {
		f.values.remove(member.key)
	}
	if len(f.values.members) > 0 {
		added := f.values.json()
		edits = append(edits, insertLast(r.body.SpanOf(rawjson.Trim(r.body)), kept, added[1:len(added)-1]))
	}
	return append(edits, rawjson.Removals(spans, func(i int) bool { return f.removed[r.members[i].key] })...)
}

// lowerThan returns the next effort down. DeepSeek has three: its other names
// are aliases, so "medium" after "high" would change nothing.
func lowerThan(effort rawjson.Value) string {
	switch name := effort.Text(); name {
	case "max", "ultra":
		return "high"
	case "minimal":
		return name
	}
	return "low"
}
