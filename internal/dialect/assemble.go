package dialect

import (
	"bytes"
	"errors"
	"slices"

	"loopproxy/internal/rawjson"
)

var errUnplaced = errors.New("an event has no known place in a non-streaming body")

// object is a JSON object that is put together from the deltas of a stream.
type object struct {
	members []*member
	byKey   map[string]*member
}

type member struct {
	key    string
	value  []byte
	nested *object
}

func (o *object) member(key []byte) *member {
	m := o.byKey[string(key)]
	if m == nil {
		if o.byKey == nil {
			o.byKey = map[string]*member{}
		}
		m = &member{key: string(key), value: []byte("null")}
		o.members, o.byKey[m.key] = append(o.members, m), m
	}
	return m
}

// put sets a member. Null and the empty string do not replace a value.
func (o *object) put(key []byte, value rawjson.Value) { o.member(key).put(value) }

func (m *member) put(value rawjson.Value) {
	if value.IsSet() && (string(value) != `""` || string(m.value) == "null") {
		m.value = append(m.value[:0], value...)
	}
}

// putAll sets every member of an object.
func (o *object) putAll(values rawjson.Value) {
	for key, value := range values.Members() {
		o.put(key, value)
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

// growth remembers the members that the last parsed event made longer, so that
// events which vary it need no parsing either.
type growth []*member

func (g *growth) extend(o *object, key []byte, more rawjson.Value) {
	m := o.member(key)
	if m.extend(more); more.HasText() || more.First() != nil {
		*g = append(*g, m)
	}
}

// TakesRun implements Assembler.
func (g *growth) TakesRun() bool { return len(*g) == 1 }

// repeat adds an event if it can be done without parsing.
func (g *growth) repeat(event *Event) bool {
	if event.varied != nil && g.TakesRun() {
		(*g)[0].extend(event.varied)
		return true
	}
	*g = (*g)[:0]
	return false
}

// child returns the object that is built under a key.
func (o *object) child(key []byte) *object {
	m := o.member(key)
	if m.nested == nil {
		m.nested = &object{}
	}
	return m.nested
}

func (o *object) get(key string) rawjson.Value {
	if m := o.byKey[key]; m != nil {
		return m.value
	}
	return nil
}

func (o *object) set(key string, value rawjson.Value) { o.member([]byte(key)).value = value }

func (o *object) remove(key string) {
	o.members = slices.DeleteFunc(o.members, func(m *member) bool { return m.key == key })
	delete(o.byKey, key)
}

func (o *object) json() rawjson.Value {
	members := make([]rawjson.Value, len(o.members))
	for i, m := range o.members {
		value := m.value
		if m.nested != nil {
			value = m.nested.json()
		}
		members[i] = slices.Concat(rawjson.Quote(m.key), rawjson.Value(":"), value)
	}
	return slices.Concat([]byte("{"), rawjson.Join(members), []byte("}"))
}

// children returns the nested objects, in order of appearance.
func (o *object) children() []rawjson.Value {
	values := make([]rawjson.Value, len(o.members))
	for i, m := range o.members {
		values[i] = m.nested.json()
	}
	return values
}
