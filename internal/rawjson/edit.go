package rawjson

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tidwall/sjson"
)

// Span is a range of bytes.
type Span struct{ Start, End int }

// Edit replaces a span.
type Edit struct {
	Span
	With []byte
}

// Pieces returns v with the edits made, as pieces that share v's memory. The
// edits must not overlap.
func (v Value) Pieces(edits []Edit) [][]byte {
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	pieces := make([][]byte, 0, 2*len(edits)+1)
	at := 0
	for _, edit := range edits {
		pieces = append(pieces, v[at:edit.Start], edit.With)
		at = edit.End
	}
	return append(pieces, v[at:])
}

// Apply returns a copy of v with the edits made.
func (v Value) Apply(edits []Edit) Value { return slices.Concat(v.Pieces(edits)...) }

// Removals returns the edits that remove some children of an object or array,
// with their commas.
func Removals(children []Span, remove func(i int) bool) []Edit {
	var edits []Edit
	kept := false
	for i, child := range children {
		switch {
		case !remove(i):
			kept = true
		case kept:
			edits = append(edits, Edit{Span: Span{children[i-1].End, child.End}})
		case i+1 < len(children):
			edits = append(edits, Edit{Span: Span{child.Start, children[i+1].Start}})
		default:
			edits = append(edits, Edit{Span: child})
		}
	}
	return edits
}

// Set returns a copy of v with a value at an sjson path. A Value is set as it
// is, and anything else is encoded. A v that cannot hold the path is unchanged.
func (v Value) Set(path string, value any) Value {
	var result []byte
	var err error
	switch value := value.(type) {
	case Value:
		result, err = sjson.SetRawBytes(v, path, value)
	case string:
		result, err = sjson.SetRawBytes(v, path, Quote(value))
	default:
		result, err = sjson.SetBytes(v, path, value)
	}
	if err != nil {
		return v
	}
	return result
}

// SetFrom returns v with those of the keys that source has set to its values.
func (v Value) SetFrom(source Value, keys ...string) Value {
	for _, key := range keys {
		if value := source.Get(key); value != nil {
			v = v.Set(key, value)
		}
	}
	return v
}

// Delete returns v without the value at an sjson path.
func (v Value) Delete(path string) Value {
	result, err := sjson.DeleteBytes(v, path)
	if err != nil {
		return v
	}
	return result
}

// Object builds an object from keys and values in turn, in the manner of Set.
func Object(pairs ...any) Value {
	object := Value("{}")
	for i := 0; i < len(pairs); i += 2 {
		object = object.Set(pairs[i].(string), pairs[i+1])
	}
	return object
}

// Array builds an array.
func Array(elements ...Value) Value {
	return slices.Concat([]byte("["), Join(elements), []byte("]"))
}

// Join puts commas between values.
func Join(values []Value) []byte {
	var joined bytes.Buffer
	for i, value := range values {
		if i > 0 {
			joined.WriteByte(',')
		}
		joined.Write(value)
	}
	return joined.Bytes()
}
