package dialect

import (
	"cmp"
	"slices"

	"loopproxy/internal/rawjson"
)

// Remains is what is left of an item without some of its parts.
type Remains uint8

// An item with Nothing left must be removed. An EmptyMessage may stay where the order of roles needs it.
const (
	Something Remains = iota
	EmptyMessage
	Nothing
)

// Signing is how a signature binds reasoning.
type Signing uint8

// Droppable reasoning cannot be edited, but may be left out of an answer that has no call.
const (
	Editable Signing = iota
	Droppable
	Required
)

// DropBlocks returns the edits that remove from a field of an item each block that holds one of the parts,
// which are in order. It reports whether that empties the field, as it does one that is itself such a part.
func DropBlocks(item, field rawjson.Value, parts []rawjson.Span) (edits []rawjson.Edit, emptied bool) {
	holdsPart := func(block rawjson.Span) bool {
		i, _ := slices.BinarySearchFunc(parts, block.Start, func(part rawjson.Span, at int) int { return cmp.Compare(part.Start, at) })
		return i < len(parts) && parts[i].End <= block.End
	}
	if !field.IsArray() {
		return nil, field.IsString() && holdsPart(item.SpanOf(field))
	}
	var blocks []rawjson.Span
	for block := range field.Elements() {
		blocks = append(blocks, item.SpanOf(block))
	}
	edits = rawjson.Removals(blocks, func(i int) bool { return holdsPart(blocks[i]) })
	return edits, len(blocks) > 0 && len(edits) == len(blocks)
}
