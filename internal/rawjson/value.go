// Package rawjson finds and patches parts of a JSON text where they lie.
// It adds to gjson what a relay needs: byte positions, a nesting limit, and
// stepping over megabytes of strings at memory speed.
package rawjson

import (
	"bytes"
	"iter"
	"strconv"
	"unsafe"

	"github.com/tidwall/gjson"
)

// MaxDepth is the deepest nesting that is read.
const MaxDepth = 10_000

// Value is the text of one JSON value, or nil for a missing one. The values
// found in it share its memory.
type Value []byte

// Valid reports whether v is JSON within MaxDepth.
func (v Value) Valid() bool {
	// gjson recurses, so the depth is checked first wherever it could be too great.
	return (len(v) <= MaxDepth || end(v, skipSpace(v, 0)) >= 0) && gjson.Valid(view(v))
}

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return len(v) > 0 && v[0] == '{' }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return len(v) > 0 && v[0] == '[' }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return len(v) > 1 && v[0] == '"' }

// HasText reports whether v is a string that is not empty.
func (v Value) HasText() bool { return len(v) > 2 && v[0] == '"' }

// HasContent reports whether v is a string, an array or an object with something in it.
func (v Value) HasContent() bool {
	return v.HasText() || (v.IsArray() || v.IsObject()) && skipSpace(v, 1) < len(v)-1
}

// IsSet reports whether v is present and not null.
func (v Value) IsSet() bool { return len(v) > 0 && v[0] != 'n' }

// IsTrue reports whether v is true.
func (v Value) IsTrue() bool { return string(v) == "true" }

// Is reports whether v is the given string.
func (v Value) Is(text string) bool { return v.IsString() && string(v.plain()) == text }

// Int returns v as a whole number, or 0.
func (v Value) Int() int { return int(v.Float()) }

// Float returns v as a number, or 0.
func (v Value) Float() float64 {
	if !v.IsSet() {
		return 0
	}
	n, _ := strconv.ParseFloat(view(v), 64)
	return n
}

// Get returns the value under a path of keys.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		var found Value
		for name, value := range v.Members() {
			if string(name) == key {
				found = value
				break
			}
		}
		v = found
	}
	return v
}

// First returns the first element of an array.
func (v Value) First() Value {
	for element := range v.Elements() {
		return element
	}
	return nil
}

// Members yields the keys and values of an object.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if v.IsObject() {
			v.Walk(func(key, value Value) bool { return yield(key.plain(), value) })
		}
	}
}

// Elements yields the values of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.IsArray() {
			v.Walk(func(_, value Value) bool { return yield(value) })
		}
	}
}

// Walk visits each child of an object or array; key is nil in an array. It
// reports whether it reached the end and all between the children was well
// formed. The children themselves are not validated.
func (v Value) Walk(visit func(key, value Value) bool) bool {
	whole := Split(v, func(key Value, rest []byte) Value {
		if value := Leading(rest); len(value) > 0 && visit(key, value) {
			return value
		}
		return nil
	})
	return whole != nil && len(whole) == len(v)
}

// Split is Walk for a caller that has its own way to find where a child ends. Given the text from
// the child on, take returns the child, or nil to stop. Split returns the object or array with which
// text begins, or nil if it did not reach its end.
func Split(text []byte, take func(key Value, rest []byte) Value) Value {
	v, closer := Value(text), byte(']')
	if v.IsObject() {
		closer = '}'
	}
	at := skipSpace(v, 1)
	for more := !v.has(at, closer); more; {
		var key Value
		if at >= len(v) {
			return nil
		}
		if closer == '}' {
			key = Leading(v[at:])
			if at = skipSpace(v, at+len(key)); !key.IsString() || !v.has(at, ':') {
				return nil
			}
			at = skipSpace(v, at+1)
		}
		value := take(key, v[at:])
		if len(value) == 0 {
			return nil
		}
		at = skipSpace(v, at+len(value))
		if more = v.has(at, ','); more {
			at = skipSpace(v, at+1)
		}
	}
	if !v.has(at, closer) {
		return nil
	}
	return v[:at+1]
}

// Leading returns the value with which text begins. It is empty if there is none.
func Leading(text []byte) Value { return text[:max(0, end(text, 0))] }

// SpanOf returns where in v a value found in it lies.
func (v Value) SpanOf(part []byte) Span {
	start := int(uintptr(unsafe.Pointer(unsafe.SliceData(part))) - uintptr(unsafe.Pointer(unsafe.SliceData(v))))
	return Span{start, start + len(part)}
}

// At returns the value that lies at a span of v.
func (v Value) At(span Span) Value { return v[span.Start:span.End] }

// Trim returns the value in text without the white space around it.
func Trim(text []byte) Value { return bytes.Trim(text, " \t\r\n") }

func (v Value) has(at int, c byte) bool { return at < len(v) && v[at] == c }

func skipSpace(b []byte, at int) int {
	for at < len(b) && (b[at] == ' ' || b[at] == '\n' || b[at] == '\r' || b[at] == '\t') {
		at++
	}
	return at
}

// end returns where the value that begins at b[at] ends, or -1.
func end(b []byte, at int) int {
	depth := 0
	for ; at < len(b); at++ {
		switch b[at] {
		case '"':
			if at = StringEnd(b, at); at < 0 || depth == 0 {
				return at
			}
			at--
		case '{', '[':
			if depth++; depth > MaxDepth {
				return -1
			}
		case '}', ']':
			if depth == 0 {
				return at
			}
			if depth--; depth == 0 {
				return at + 1
			}
		case ',', ' ', '\n', '\r', '\t':
			if depth == 0 {
				return at
			}
		}
	}
	if depth > 0 {
		return -1
	}
	return at
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
