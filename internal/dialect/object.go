package dialect

import (
	"bytes"
	"errors"
	"slices"

	"loopproxy/internal/rawjson"
)

// ErrUnplaced is what an assembler says of an event that it does not know.
var ErrUnplaced = errors.New("an event has no known place in a body")

// Object is a JSON object that is put together from the deltas of a stream.
type Object struct {
	members []*member
	byKey   map[string]*member
}

type member struct {
	key    string
	value  []byte
	nested *Object
}

func (o *Object) member(key string) *member {
	m := o.byKey[key]
	if m == nil {
		if o.byKey == nil {
			o.byKey = map[string]*member{}
		}
		m = &member{key: key, value: []byte("null")}
		o.members, o.byKey[key] = append(o.members, m), m
	}
	return m
}

// Put sets a member to a copy of value. Null and the empty string do not replace a value.
func (o *Object) Put(key string, value rawjson.Value) { o.member(key).put(value) }

func (m *member) put(value rawjson.Value) {
	if value.IsSet() && (string(value) != `""` || string(m.value) == "null") {
		m.value = append(m.value[:0], value...)
	}
}

// PutAll puts every member of an object.
func (o *Object) PutAll(values rawjson.Value) {
	for key, value := range values.Members() {
		o.Put(string(key), value)
	}
}

// extend adds to a string or an array. Strings are joined still escaped, which
// keeps a surrogate pair that two deltas share.
func (m *member) extend(more rawjson.Value) {
	switch {
	case !more.IsString() && !more.IsArray() || m.value[0] != more[0]:
		m.put(more)
	case more.IsString():
		m.value = append(m.value[:len(m.value)-1], more[1:]...)
	case more.First() == nil:
	case len(bytes.TrimSpace(m.value[1:])) == 1:
		m.value = append(m.value[:0], more...)
	default:
		m.value = append(append(m.value[:len(m.value)-1], ','), more[1:]...)
	}
}

// Growth remembers the members that the last parsed event made longer, so that
// events which vary it need no parsing either.
type Growth []*member

// Extend adds to a member that is a string or an array.
func (g *Growth) Extend(o *Object, key string, more rawjson.Value) {
	m := o.member(key)
	if m.extend(more); more.HasText() || more.First() != nil {
		*g = append(*g, m)
	}
}

// Repeat adds an event if that can be done without parsing.
func (g *Growth) Repeat(event *Event) bool {
	if event.Varied != nil && len(*g) == 1 {
		(*g)[0].extend(event.Varied)
		return true
	}
	*g = (*g)[:0]
	return false
}

// Child returns the object that is built under a key.
func (o *Object) Child(key string) *Object {
	m := o.member(key)
	if m.nested == nil {
		m.nested = &Object{}
	}
	return m.nested
}

// Children returns the objects made by Child, in order of appearance.
func (o *Object) Children() []rawjson.Value {
	values := make([]rawjson.Value, len(o.members))
	for i, m := range o.members {
		values[i] = m.nested.JSON()
	}
	return values
}

// Get returns a member, or nil.
func (o *Object) Get(key string) rawjson.Value {
	if m := o.byKey[key]; m != nil {
		return m.value
	}
	return nil
}

// Set replaces a member.
func (o *Object) Set(key string, value rawjson.Value) { o.member(key).value = value }

// Remove deletes a member.
func (o *Object) Remove(key string) {
	o.members = slices.DeleteFunc(o.members, func(m *member) bool { return m.key == key })
	delete(o.byKey, key)
}

// JSON returns the object as it is now.
func (o *Object) JSON() rawjson.Value {
	members := make([]rawjson.Value, len(o.members))
	for i, m := range o.members {
		value := m.value
		if m.nested != nil {
			value = m.nested.JSON()
		}
		members[i] = slices.Concat(rawjson.Quote(m.key), rawjson.Value(":"), value)
	}
	return slices.Concat([]byte("{"), rawjson.Join(members), []byte("}"))
}
