package dialect

import (
	"strings"

	"loopproxy/internal/rawjson"
)

// Patch collects changes to the top-level fields of a request.
type Patch struct {
	Request *Request
	values  Object
	removed map[string]bool
}

// Set sets a field, or with a dotted path one member of it, in the manner of rawjson.Value.Set.
func (p *Patch) Set(path string, value any) {
	key, member, nested := strings.Cut(path, ".")
	delete(p.removed, key)
	if !nested {
		p.values.Set(key, rawjson.Object("v", value).Get("v"))
		return
	}
	parent := p.values.Get(key)
	if parent == nil {
		parent = p.Request.Get(key)
	}
	if !parent.IsObject() {
		parent = rawjson.Object()
	}
	p.values.Set(key, parent.Set(member, value))
}

// Remove leaves a field out.
func (p *Patch) Remove(key string) {
	if p.removed == nil {
		p.removed = map[string]bool{}
	}
	p.removed[key] = true
}

func (p *Patch) edits() []rawjson.Edit {
	r := p.Request
	spans, kept := make([]rawjson.Span, len(r.members)), 0
	var edits []rawjson.Edit
	for i, member := range r.members {
		if spans[i] = member.span; p.removed[member.key] {
			continue
		}
		kept++
		if value := p.values.Get(member.key); value != nil {
			edits = append(edits, rawjson.Edit{Span: r.body.SpanOf(member.value), With: value})
		}
	}
	for _, member := range r.members {
		p.values.Remove(member.key)
	}
	if len(p.values.members) > 0 {
		added := p.values.JSON()
		edits = append(edits, insertLast(r.body.SpanOf(rawjson.Trim(r.body)), kept, added[1:len(added)-1]))
	}
	return append(edits, rawjson.Removals(spans, func(i int) bool { return p.removed[r.members[i].key] })...)
}
